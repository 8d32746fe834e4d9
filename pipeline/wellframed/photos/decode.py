"""Open a photo and decode no more of it than is needed."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile

from wellframed.boxes import Box, Pixels, Size
from wellframed.errors import PhotoError
from wellframed.photos.bitmap import reduce_bitmap, working_mode
from wellframed.photos.colour import Profile, flatten, to_srgb
from wellframed.photos.formats import decoder_errors, identify, read_header
from wellframed.photos.jpeg import decode_jpeg
from wellframed.photos.metadata import Credit, read_credit, read_orientation, read_profile
from wellframed.photos.orientation import Orientation
from wellframed.photos.padding import refuse_zero_padding
from wellframed.photos.resample import halve, resample
from wellframed.records import Flag, View
from wellframed.settings import Limits

PhotoSource = str | os.PathLike[str] | bytes | Pixels

# The first decode keeps at least this short side. Thumbnails up to this size then change neither
# the decode nor the view, and the default ones can zoom in 1.5 times without a second decode.
_SHORT_SIDE = 960
_DEEPEST_DECODE = 8  # JPEG decodes at 1/2, 1/4 and 1/8


class Photo:
    """An opened photo. `sizes` are the thumbnails to come, so that one decode serves them all.

    Opening parses only the header, so missing pixels raise PhotoError later, on first use.
    Threads may share a photo.
    """

    size: Size
    """Of the upright, full-size photo."""
    flags: tuple[Flag, ...] = ()
    """Doubts about the file, known once any pixels have been asked for."""

    def __init__(
        self, source: PhotoSource, sizes: Sequence[Size] = (), limits: Limits | None = None
    ) -> None:
        limits = limits or Limits()
        self._lock = threading.RLock()
        self._levels: dict[int, Pixels] = {}  # stored pixels, by how many times they are reduced
        self._image: ImageFile | None = None
        self._credit: Credit | None = None
        self._orientation = Orientation()
        self._profile: Profile = None
        self._mode = "RGB"
        if isinstance(source, np.ndarray):
            self._levels[1] = _checked_array(source)
            self.size = source.shape[1], source.shape[0]
        else:
            self._open(_read(source, limits))
        if self.size[0] * self.size[1] > limits.max_pixels:
            raise PhotoError(
                f"{self.size[0]}x{self.size[1]} pixels is over the limit of "
                f"{limits.max_pixels:,} (limits.max_pixels)"
            )
        self._first_reduction = 1 if self._image is None else _first_reduction(self.size, sizes)

    def _open(self, data: bytes) -> None:
        self._data = data
        self._format = identify(data)
        with decoder_errors(self._format):
            self._image = image = read_header(data, self._format)
            self._orientation = read_orientation(image)
            self._profile = read_profile(image, data)
            self._mode = working_mode(image)
        self.size = self._orientation.turn_size(image.size)

    @property
    def credit(self) -> Credit:
        """Creator and copyright: all the metadata that thumbnails keep."""
        with self._lock:
            if self._credit is None:
                self._credit = Credit() if self._image is None else read_credit(self._image)
            return self._credit

    def view(self, size: Size) -> View:
        """The whole photo, upright and in sRGB, scaled to `size`. Transparency lies on white."""
        return View(flatten(self.cut(Box(0, 0, *self.size), size), "white"), self.size)

    def cut(self, box: Box, size: Size) -> Pixels:
        """`box` scaled to `size`, upright and in sRGB: RGB, or RGBA where any is transparent."""
        x1, y1, x2, y2 = box
        if not (0 <= x1 < x2 <= self.size[0] and 0 <= y1 < y2 <= self.size[1]):
            raise ValueError(f"{tuple(box)} is no box inside {self.size[0]}x{self.size[1]} pixels")
        stored = self._orientation.stored_box(box, self.size)
        size = self._orientation.turn_size(size)
        reduction = _power_of_two_within(min(stored.width / size[0], stored.height / size[1]))
        left, top, right, bottom = (edge / reduction for edge in stored)
        pixels = resample(self._level(reduction), (left, top, right, bottom), size)
        return to_srgb(self._orientation.upright(pixels), self._mode, self._profile)

    def _level(self, reduction: int) -> Pixels:
        """How a level is made depends on no earlier call, so neither do its pixels."""
        with self._lock:
            if reduction not in self._levels:
                if reduction > self._first_reduction:
                    self._levels[reduction] = halve(self._level(reduction // 2))
                else:
                    self._levels[reduction] = self._decode(reduction)
            return self._levels[reduction]

    def _decode(self, reduction: int) -> Pixels:
        assert self._image is not None
        with decoder_errors(self._format):
            if isinstance(self._image, JpegImageFile):
                return decode_jpeg(self._data, self._image, reduction)
            refuse_zero_padding(self._data, self._format, self._image)
            # A fresh image each time: the full-size pixels are freed, and a failure repeats.
            return reduce_bitmap(read_header(self._data, self._format), self._mode, reduction)


def _first_reduction(size: Size, sizes: Sequence[Size]) -> int:
    spare = (min(size[0] / width, size[1] / height) for width, height in sizes)
    return _power_of_two_within(min(_DEEPEST_DECODE, min(size) / _SHORT_SIDE, *spare))


def _power_of_two_within(limit: float) -> int:
    """At least 1."""
    return 1 << max(int(limit).bit_length() - 1, 0)


def _read(source: object, limits: Limits) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        check_bytes(len(source), limits)
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise PhotoError(f"a photo is a path, bytes or an RGB array, not {type(source).__name__}")
    path = Path(source)
    try:
        check_bytes(path.stat().st_size, limits)
        return path.read_bytes()
    except OSError as error:
        raise PhotoError(f"cannot read {path}: {error.strerror}") from error


def check_bytes(count: int, limits: Limits) -> None:
    if count > limits.max_bytes:
        raise PhotoError(
            f"{count:,} bytes is over the limit of {limits.max_bytes:,} (limits.max_bytes)"
        )


def _checked_array(array: Pixels) -> Pixels:
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise PhotoError(
            "an array must be RGB: uint8, of shape (height, width, 3) and not empty; "
            f"this one is {array.dtype} of shape {array.shape}"
        )
    return np.ascontiguousarray(array)
