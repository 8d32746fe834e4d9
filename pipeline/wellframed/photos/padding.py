"""Spot an unfinished download that was filled with zeros to its full length, and the readers of
BMP and WebP, which add little else to their decoders."""

import struct
from contextlib import suppress
from typing import Any, cast

import cv2
import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, WebPImagePlugin

from wellframed.photos.bitmap import Bitmap, PillowBitmap
from wellframed.photos.resample import Rows, rows_of

MISSING_PIXELS = "some of its pixels are missing"
MIN_ZEROS = 32  # compressed data ends in an end code or a set bit, so never in this many zeros
_DARK = 4  # bytes of a lower mean are black


def check_raw_rows(data: bytes, start: int, end: int, row_bytes: int) -> bool:
    """Whether uncompressed rows may have lost their end. Raises where they surely have."""
    zeros = len(data) - len(data.rstrip(b"\0")) - max(len(data) - end, 0)
    if zeros < max(row_bytes, MIN_ZEROS):
        return False
    cut, missing = end - zeros, zeros % row_bytes  # missing: of the last row that holds anything
    if cut - start < 2 * row_bytes:
        return True
    last = np.frombuffer(data, np.uint8, row_bytes, cut - row_bytes)
    above = last[:missing]  # what lies over the missing part
    # No photo breaks off within a row while the row before it runs on to the edge.
    if missing >= 16 and min(above.mean(), above[-16:].mean()) > _DARK:
        raise ValueError(MISSING_PIXELS)
    fades_out = last.mean() < _DARK
    margin = max(zeros - 2 * row_bytes, row_bytes)
    return not (fades_out or data.startswith(bytes(margin), start))  # or has even margins


def refuse_unneeded_zeros(bitmap: Bitmap, end: int) -> None:
    """A whole WebP or JPEG XL on a plain background may end in zeros too, but it needs them all.
    A padded one shows the same whatever its last bytes are."""
    data, reader = bitmap.data, cast(Any, type(bitmap))
    if data.endswith(bytes(MIN_ZEROS), 0, end):
        with suppress(OSError, RuntimeError):
            one, other = (
                reader(data[: end - 16] + fill * 16 + data[end:]) for fill in (b"\x55", b"\xc3")
            )
            if np.array_equal(one.decode(1), other.decode(1)):
                raise ValueError(MISSING_PIXELS)


class Bmp(PillowBitmap):
    plugin = BmpImagePlugin.BmpImageFile

    def rows(self) -> Rows:
        codec, _, start, layout = self.header.tile[0]
        if codec == "raw" and isinstance(layout, tuple):
            end = start + layout[1] * self.size[1]
            self.possibly_truncated = check_raw_rows(self.data, start, end, layout[1])
            if layout[0] == "BGR" and end <= len(self.data):  # the usual kind needs no decoder
                shape, strides = (self.size[1], self.size[0], 3), (layout[1], 3, 1)
                pixels = np.ndarray(shape, np.uint8, self.data, start, strides)[:: layout[2]]
                return lambda top, bottom: cv2.cvtColor(pixels[top:bottom], cv2.COLOR_BGR2RGB)
        elif self.data.endswith(bytes(MIN_ZEROS), 0, int.from_bytes(self.data[2:6], "little")):
            raise ValueError(MISSING_PIXELS)
        return super().rows()


class WebP(PillowBitmap):
    plugin = WebPImagePlugin.WebPImageFile

    def rows(self) -> Rows:
        kind, end = b"", 12
        while kind not in (b"VP8 ", b"VP8L", b"ANMF"):  # the first frame
            kind, length = struct.unpack_from("<4sI", self.data, end)
            end += 8 + length + length % 2
        refuse_unneeded_zeros(self, end)
        # Pillow takes every file for an animation, which costs three more copies of the pixels.
        return super().rows() if kind == b"ANMF" else rows_of(imagecodecs.webp_decode(self.data))
