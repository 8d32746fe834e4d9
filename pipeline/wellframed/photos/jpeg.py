"""Decode a JPEG at reduced scale, and tell a harmless warning from missing pixels."""

import io
import re
from typing import Any, cast

import numpy as np
import simplejpeg
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from wellframed.boxes import Pixels
from wellframed.photos.bitmap import PillowBitmap
from wellframed.photos.padding import MISSING_PIXELS
from wellframed.photos.resample import Samples

_SCAN, _END = b"\xff\xda", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")  # any that ends a scan
_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}  # the markers that state the size
_LOSSLESS_FRAME = re.compile(rb"\xff[\xc3\xc7\xcb\xcf]\0[\x0b\x0e\x11\x14]")
# libjpeg's warnings that it made pixels up. The rest are about stray bytes and odd headers.
_LOSS_WARNINGS = ("premature end of data", "bad Huffman code", "bad arithmetic", "instead of RST")
# Bytes that read as image data wherever a scan stops short, even just before a restart marker.
_FILLER = b"".join(b"\xa5\x5a\x3c" * 40 + bytes([0xFF, marker]) for marker in range(0xD0, 0xD8))
_PADDING = 256  # this many zeros at the end of a file are an unfinished download's


class _AnySize(JpegImageFile):
    """Pillow 13.1 warns of 108 MP and refuses 200 MP as it parses the header, by a process-wide
    limit. `limits.max_pixels` is the one that counts here, so Pillow is shown a smaller size."""

    def _open(self) -> None:
        file, position = cast(io.BytesIO, self.fp), 2
        data = file.getvalue()
        while (marker := _MARKER.search(data, position)) and marker[0][1] not in _FRAMES:
            position = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        at = marker.end() + 3 if marker else len(data)
        height, width = (int.from_bytes(data[start : start + 2]) for start in (at, at + 2))
        if width * height <= (Image.MAX_IMAGE_PIXELS or width * height):
            return super()._open()
        self.fp = io.BytesIO(b"\0\1\0\1".join([data[:at], memoryview(data)[at + 4 :]]))
        super()._open()
        file.seek(self.fp.tell())
        self.fp, self._size = file, (width, height)
        self.tile = [one._replace(extents=one.extents and (0, 0, *self.size)) for one in self.tile]
        return None


class Jpeg(PillowBitmap):
    plugin = _AnySize
    header: Any
    blurs = 1  # for speed; libjpeg's own scaling has none

    def decode(self, reduction: int) -> Samples:
        """libjpeg scales by 1/2, 1/4 or 1/8 as it decodes."""
        self.channels = self.header.mode
        if reduction > 1 and _LOSSLESS_FRAME.search(self.data, 0, self.header.fp.tell()):
            # It cannot scale these, and would write the full size into the smaller buffer.
            return self.reduce(self.decode(1), reduction)
        try:
            pixels = _decode_strictly(self.data, self.header, reduction)
        except ValueError:
            pixels = _decode_leniently(self.data, self.header, reduction)
        # A last row or column that the photo fills in part is mixed with the encoder's padding.
        return pixels[: self.size[1] // reduction, : self.size[0] // reduction]


def _decode_strictly(data: bytes, header: JpegImageFile, reduction: int) -> Pixels:
    """Raises ValueError on the first warning."""
    width, height = (-(-side // reduction) if reduction > 1 else 0 for side in header.size)
    space = "GRAY" if header.mode == "L" else header.mode
    pixels: Pixels = simplejpeg.decode_jpeg(data, space, min_width=width, min_height=height)
    return np.invert(pixels, out=pixels) if header.mode == "CMYK" else pixels  # as Adobe stores it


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
    raise ValueError(MISSING_PIXELS)


def _up_to_last_scan(data: bytes) -> bytes:
    """The file without its end marker, or whatever stands in that marker's place."""
    file = io.BytesIO(data)
    header = _AnySize(file)  # stops within the first scan, past any embedded preview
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
        raise ValueError(MISSING_PIXELS)
    return data.rstrip(b"\0") if data.endswith(bytes(_PADDING)) else data


def _decode_with_pillow(data: bytes, reduction: int) -> Pixels:
    """Slower, but it ignores warnings and takes any chroma subsampling."""
    image = _AnySize(io.BytesIO(data))
    image.draft(None, (image.width // reduction, image.height // reduction))
    return np.asarray(image)
