"""Open a PNG as leniently as viewers do, with all its metadata at hand before decoding."""

import io
import math
import struct
import zlib
from collections.abc import Iterator

from PIL.PngImagePlugin import MAX_TEXT_CHUNK, PngImageFile

_SIGNATURE_BYTES = 8
_METADATA = (b"eXIf", b"iTXt", b"tEXt", b"zTXt")
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type


class _CheckedPng(PngImageFile):
    """Pillow ignores the pixels' checksums, and leaves black the rows that the data lacks."""

    def __init__(self, data: bytes) -> None:
        super().__init__(io.BytesIO(data))
        self._data = data

    def load_end(self) -> None:
        parts = [chunk for kind, chunk in _chunks(self._data) if kind == b"IDAT"]
        uncut = (part for part in parts if len(part) == int.from_bytes(part[:4]) + 12)
        if not all(map(_checksum_holds, uncut)):
            raise OSError("its pixels fail their checksum")
        last_row = self.crop((0, self.height - 1, self.width, self.height))
        if not any(last_row.tobytes()) and _inflated_size(parts) < self._least_size():
            raise OSError("some of its rows are missing")

    def _least_size(self) -> int:
        depth, colour_type = self._data[24:26]
        return self.height * (1 + math.ceil(self.width * depth * _CHANNELS[colour_type] / 8))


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
    return _CheckedPng(data)


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each chunk's type, and the chunk with its length, type and checksum."""
    start, kind = _SIGNATURE_BYTES, b""
    while start + 8 <= len(data) and kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, start)
        yield kind, memoryview(data)[start : start + length + 12]
        start += length + 12


def _inflated_size(parts: list[memoryview]) -> int:
    stream = zlib.decompressobj()
    bodies = (part[8 : 8 + int.from_bytes(part[:4])] for part in parts)
    # Deflate packs at most about 1,000 to 1, so no piece swells past 16 MB.
    pieces = (body[at : at + 2**14] for body in bodies for at in range(0, len(body), 2**14))
    return sum(len(stream.decompress(piece)) for piece in pieces)


def _checksum_holds(chunk: memoryview) -> bool:
    return zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])


def _readable(kind: bytes, chunk: memoryview) -> bool:
    if not _checksum_holds(chunk):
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
