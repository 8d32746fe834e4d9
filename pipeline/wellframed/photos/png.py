"""Open a PNG as leniently as viewers do, with all its metadata at hand before decoding."""

import io
import struct
import zlib
from collections.abc import Iterator

from PIL.PngImagePlugin import MAX_TEXT_CHUNK, PngImageFile

_SIGNATURE_BYTES = 8
_METADATA = (b"eXIf", b"iTXt", b"tEXt", b"zTXt")


def open_png(data: bytes) -> PngImageFile:
    """Pillow refuses a whole file over one bad optional chunk, and sees metadata that follows the
    pixels only by decoding them. So drop the former and move the latter ahead."""
    head: list[memoryview] = []
    body: list[memoryview] = []
    changed = False
    for kind, chunk in _chunks(data):
        if kind[:1].islower() and not _readable(kind, chunk):
            changed = True
        elif body and kind in _METADATA:
            head.append(chunk)
            changed = True
        else:
            (body if body or kind == b"IDAT" else head).append(chunk)
    if changed:
        data = b"".join([data[:_SIGNATURE_BYTES], *head, *body])
    return PngImageFile(io.BytesIO(data))


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each chunk's type, and the chunk with its length, type and checksum."""
    start, kind = _SIGNATURE_BYTES, b""
    while start + 8 <= len(data) and kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, start)
        yield kind, memoryview(data)[start : start + length + 12]
        start += length + 12


def _readable(kind: bytes, chunk: memoryview) -> bool:
    if zlib.crc32(chunk[4:-4]) != int.from_bytes(chunk[-4:]):
        return False
    if kind not in (b"zTXt", b"iTXt"):
        return True
    # Photoshop's edit history can outgrow the most that Pillow will inflate.
    rest = bytes(chunk[8:-4]).partition(b"\0")[2]
    packed = rest[1:] if kind == b"zTXt" else rest[2:].split(b"\0", 2)[-1]
    try:
        return len(zlib.decompressobj().decompress(packed, MAX_TEXT_CHUNK)) < MAX_TEXT_CHUNK
    except zlib.error:  # plain text
        return True
