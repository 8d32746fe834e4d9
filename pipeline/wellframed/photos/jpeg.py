"""Decode a JPEG at reduced scale, and tell a harmless warning from missing pixels."""

import io
import re

import numpy as np
import simplejpeg
from PIL.JpegImagePlugin import JpegImageFile

from wellframed.boxes import Pixels
from wellframed.errors import PhotoError
from wellframed.photos.resample import halve

_MISSING_PIXELS = "truncated or damaged JPEG: some of its pixels are missing"
_SCAN, _END = b"\xff\xda", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")  # any that ends a scan
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}  # the start-of-frame markers
# libjpeg's warnings that it made pixels up. The rest are about stray bytes and odd headers.
_LOSS_WARNINGS = ("premature end of data", "bad Huffman code", "bad arithmetic", "instead of RST")
# Bytes that read as image data wherever a scan stops short, even just before a restart marker.
_FILLER = b"".join(b"\xa5\x5a\x3c" * 40 + bytes([0xFF, marker]) for marker in range(0xD0, 0xD8))
_PADDING = 256  # this many zeros at the end of a file are an unfinished download's


def decode_jpeg(data: bytes, header: JpegImageFile, reduction: int) -> Pixels:
    """Grey, RGB or CMYK pixels at 1/`reduction` (1, 2, 4 or 8) of the stored size."""
    width, height = header.size
    if reduction > 1 and _is_lossless(data):
        # libjpeg cannot scale these, and would write the full size into the smaller buffer.
        return halve(decode_jpeg(data, header, reduction // 2))
    try:
        pixels = _decode_strictly(data, header, reduction)
    except ValueError:
        pixels = _decode_leniently(data, header, reduction)
    # A last row or column that the photo fills in part is mixed with the encoder's padding.
    return pixels[: height // reduction, : width // reduction]


def _is_lossless(data: bytes) -> bool:
    """Whether the first frame marker, found as libjpeg finds it, is a lossless one."""
    position = 2
    while marker := _MARKER.search(data, position):
        if marker[0][1] in _FRAMES:
            return marker[0][1] % 4 == 3
        length = int.from_bytes(data[marker.end() : marker.end() + 2])
        position = marker.end() + (0 if marker[0] == b"\xff\x01" else length)
    return False


def _decode_strictly(data: bytes, header: JpegImageFile, reduction: int) -> Pixels:
    """Raises ValueError on the first warning."""
    width, height = (-(-side // reduction) if reduction > 1 else 0 for side in header.size)
    space = "GRAY" if header.mode == "L" else header.mode
    pixels: Pixels = simplejpeg.decode_jpeg(data, space, min_width=width, min_height=height)
    if header.mode == "CMYK":
        np.invert(pixels, out=pixels)  # stored inverted, after Adobe
    return pixels[..., 0] if header.mode == "L" else pixels


def _decode_leniently(data: bytes, header: JpegImageFile, reduction: int) -> Pixels:
    scans = _up_to_last_scan(data)
    try:
        return _decode_strictly(scans + _END, header, reduction)
    except ValueError as warning:
        lost = any(words in str(warning) for words in _LOSS_WARNINGS)
    # Only the first warning is told, and a harmless one hides the rest. But a whole image looks
    # the same whatever follows its data, and one that was cut short does not.
    if not lost:
        pixels = _decode_with_pillow(scans + _END, reduction)
        if np.array_equal(pixels, _decode_with_pillow(scans + _FILLER + _END, reduction)):
            return pixels
    raise PhotoError(_MISSING_PIXELS)


def _up_to_last_scan(data: bytes) -> bytes:
    """The file without its end marker, or whatever stands in that marker's place."""
    file = io.BytesIO(data)
    header = JpegImageFile(file)  # stops within the first scan, past any embedded preview
    position = data.rindex(_SCAN, 0, file.tell())
    awaited = 64 * header.layers  # coefficients of a block that no scan has finished yet
    while marker := _MARKER.search(data, position):
        if awaited <= 0 or marker[0] == _END:
            return data[: marker.start()]
        position = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        if marker[0] == _SCAN and position < len(data):
            channels = data[marker.end() + 2]
            first, last, bits = data[position - 3 : position]
            if not header.info.get("progressive"):
                awaited -= channels * 64
            elif bits & 0x0F == 0:  # the scan reaches the lowest bit
                awaited -= channels * (last - first + 1)
    if awaited > 0:
        raise PhotoError(_MISSING_PIXELS)
    return data.rstrip(b"\0") if data.endswith(bytes(_PADDING)) else data


def _decode_with_pillow(data: bytes, reduction: int) -> Pixels:
    """Slower, but it ignores warnings and takes any chroma subsampling."""
    image = JpegImageFile(io.BytesIO(data))
    image.draft(None, (image.width // reduction, image.height // reduction))
    return np.asarray(image)
