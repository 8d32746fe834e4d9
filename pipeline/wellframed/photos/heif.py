"""HEIC and AVIF. Their container crops and turns them; EXIF does not."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import imagecodecs
import numpy as np
import pillow_heif
from PIL.AvifImagePlugin import AvifImageFile

from wellframed.boxes import Size
from wellframed.photos.bitmap import Bitmap, PillowBitmap, as_integers
from wellframed.photos.metadata import read_exif
from wellframed.photos.orientation import Orientation
from wellframed.photos.padding import MIN_ZEROS, MISSING_PIXELS
from wellframed.photos.resample import Rows, rows_of


class Heic(Bitmap):
    def __init__(self, data: bytes) -> None:
        header = pillow_heif.open_heif(data)
        self.data, self.size, self.info = data, header.size, header.info
        self.premultiplied = header.premultiplied_alpha

    def orientation(self) -> object:
        return None  # libheif turns the pixels

    def rows(self) -> Rows:
        _check_whole(self.data, self.info)
        pixels = np.asarray(pillow_heif.open_heif(self.data, convert_hdr_to_8bit=False))
        self.channels = "L" if np.atleast_3d(pixels).shape[2] < 3 else "RGB"
        return rows_of(pixels)


class Avif(PillowBitmap):
    """Pillow gives the turn and animations, but stops at 8 bits and ignores the crop box."""

    plugin = AvifImageFile

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.exif, self._left, self._top = read_exif(self.info), 0, 0
        # libheif reads no bare animation, and without a crop box it is not needed.
        with suppress(*() if b"clap" in data else (ValueError, SyntaxError, RuntimeError)):
            still = Heic(data)
            self.info = self.info | still.info
            self._crop_to(Orientation.of_tag(self.orientation()).turn_size(still.size))

    def _crop_to(self, size: Size) -> None:
        """libheif tells the primary image's cropped size, and so which crop box is its own."""
        for box in re.findall(rb"\0\0\0\x28clap(.{32})", self.data, re.S) * (size != self.size):
            width, height, x, y = np.divide(*np.frombuffer(box, ">i4").reshape(4, 2).T)
            if abs(width - size[0]) <= 1 and abs(height - size[1]) <= 1:
                spare = np.subtract(self.size, size)
                self._left, self._top = (spare / 2 + (x, y)).clip(0, spare).astype(int).tolist()
                self.size = size
                break

    def rows(self) -> Rows:
        _check_whole(self.data, self.info)
        if "bit_depth" not in self.info or getattr(self.header, "is_animated", False):
            rows, white = super().rows(), 255
        else:
            pixels = np.atleast_3d(imagecodecs.avif_decode(self.data, 0, numthreads=1))
            rows, white = rows_of(pixels), 2 ** self.info["bit_depth"] - 1
            self.channels = "L" if pixels.shape[2] < 3 else "RGB"
        top, columns = self._top, slice(self._left, self._left + self.size[0])
        return lambda y1, y2: as_integers(rows(top + y1, top + y2)[:, columns], white)


def boxes(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    """The type of each top-level box, and where its content starts and ends."""
    start = 0
    while start + 8 <= len(data):
        length, head = int.from_bytes(data[start : start + 4]) or len(data) - start, 8
        if length == 1:
            length, head = int.from_bytes(data[start + 8 : start + 16]), 16
        yield data[start + 4 : start + 8], start + head, start + length
        start += max(length, head)


def _check_whole(data: bytes, info: dict[str, Any]) -> None:
    # Metadata, which may end in zeros of its own, can follow the pixels within their box.
    items = [info.get("exif"), info.get("xmp"), *(m["data"] for m in info.get("metadata", ()))]
    own = max((len(i) - len(i.rstrip(b"\0")) for i in items if i and any(i)), default=0)
    for kind, _, end in boxes(data):
        # libheif also passes over the tiles that a file cut short lacks.
        if kind == b"mdat" and (end > len(data) or data.endswith(bytes(own + MIN_ZEROS), 0, end)):
            raise ValueError(MISSING_PIXELS)
