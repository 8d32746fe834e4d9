"""HEIC and AVIF. Their container crops and turns them; EXIF does not."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pillow_heif
from PIL.AvifImagePlugin import AvifImageFile

from wellframed.photos.bitmap import Bitmap, PillowBitmap, vips_rows
from wellframed.photos.metadata import read_exif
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
    """Pillow reads animations, but only libvips gives more than 8 bits and obeys the crop box."""

    plugin = AvifImageFile
    _by_vips = False

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.exif = read_exif(self.info)
        # libheif reads no bare animation, and without a crop box it is not needed.
        with suppress(*() if b"clap" in data else (ValueError, SyntaxError, RuntimeError)):
            still = Heic(data)
            self.info = self.info | still.info
            deep = still.info["bit_depth"] > 8 and not getattr(self.header, "is_animated", False)
            if deep or sorted(still.size) != sorted(self.size):
                self._by_vips, self.size, self.premultiplied = True, still.size, still.premultiplied

    def orientation(self) -> object:
        """libvips turns the pixels. Pillow puts the container's turn in the place of EXIF's."""
        return None if self._by_vips else super().orientation()

    def rows(self) -> Rows:
        _check_whole(self.data, self.info)
        return vips_rows("heifload", self.data, unlimited=True) if self._by_vips else super().rows()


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
