"""Open a photo and decode no more of it than is needed."""

import io
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from wellframed.backdrops import find_surround, may_be_surrounded
from wellframed.boxes import Box, Pixels, Size
from wellframed.errors import PhotoError
from wellframed.photos.bitmap import Bitmap, InMemory
from wellframed.photos.colour import Conversion, conversion, flatten, to_srgb
from wellframed.photos.formats import decoder_errors, open_bitmap
from wellframed.photos.metadata import Credit, read_credit
from wellframed.photos.orientation import Orientation
from wellframed.photos.profiles import hdr_to_linear, read_profile, tone_map
from wellframed.photos.resample import Samples, resample
from wellframed.records import Flag, Surround, View
from wellframed.settings import Limits

PhotoSource = str | os.PathLike[str] | bytes | BinaryIO | Image.Image | Pixels

# The first decode keeps at least this short side. Thumbnails up to this size then change neither
# the decode nor the view, and the default ones can zoom in 1.5 times without a second decode.
_SHORT_SIDE = 960
_SURROUND_PIXELS = 1_200_000  # a backdrop is measured on one to four times as many
_DEEPEST_DECODE = 8  # JPEG decodes at 1/2, 1/4 and 1/8


class Photo:
    """An opened photo. `sizes` are the thumbnails to come, so that one decode serves them all.

    Opening parses only the header, so missing pixels raise PhotoError later, on first use.
    Threads may share a photo.
    """

    size: Size
    """Of the upright, full-size photo."""

    def __init__(
        self, source: PhotoSource, sizes: Sequence[Size] = (), limits: Limits | None = None
    ) -> None:
        limits = limits or Limits()
        self._lock = threading.RLock()
        self._levels: dict[int, Samples] = {}  # stored pixels, by how many times they are reduced
        self._format, self._bitmap = _open(source, limits)
        self._orientation = Orientation.of_tag(self._bitmap.orientation())
        self.size = self._orientation.turn_size(self._bitmap.size)
        if self.size[0] * self.size[1] > limits.max_pixels:
            raise PhotoError(
                f"{self.size[0]}x{self.size[1]} pixels is over the limit of "
                f"{limits.max_pixels:,} (limits.max_pixels)"
            )
        spare = (min(self.size[0] / width, self.size[1] / height) for width, height in sizes)
        deepest = min(_DEEPEST_DECODE, min(self.size) / _SHORT_SIDE, *spare)
        self._first_reduction = _power_of_two_within(deepest)

    @cached_property
    def credit(self) -> Credit:
        """Creator and copyright: all the metadata that thumbnails keep."""
        return read_credit(self._bitmap.exif, self._bitmap.info)

    @property
    def flags(self) -> tuple[Flag, ...]:
        """Doubts about the file, known once any pixels have been asked for."""
        return (Flag.POSSIBLY_TRUNCATED,) if self._bitmap.possibly_truncated else ()

    @property
    def nbytes(self) -> int:
        """The memory that the file and its decoded pixels take."""
        return len(self._bitmap.data) + sum(level.nbytes for level in self._levels.values())

    @cached_property
    def surround(self) -> Surround:
        width, height = self.size
        decoded = min(_DEEPEST_DECODE, min(self.size) / _SHORT_SIDE)
        enough = min((width * height / _SURROUND_PIXELS) ** 0.5, width, height)
        reduction = _power_of_two_within(max(decoded, enough))
        stored = np.atleast_3d(self._level(reduction))
        if not may_be_surrounded(stored, stored.shape[2] > len(self._bitmap.channels)):
            return Surround()
        pixels = self.cut(Box(0, 0, *self.size), (width // reduction, height // reduction))
        return find_surround(pixels, self.size, self._format not in ("PNG", "GIF", "TIFF", "array"))

    def view(self, size: Size) -> View:
        """The whole photo, upright and in sRGB, scaled to `size`, on a colour where it shows."""
        pixels, backdrop = self.cut(Box(0, 0, *self.size), size), self.surround.backdrop
        pixels = flatten(pixels, backdrop.colour if backdrop else "white")
        return View(pixels, self.size, surround=self.surround)

    def cut(self, box: Box, size: Size) -> Pixels:
        """`box` scaled to `size`, upright and in sRGB: RGB, or RGBA where any is transparent."""
        x1, y1, x2, y2 = box
        if not (0 <= x1 < x2 <= self.size[0] and 0 <= y1 < y2 <= self.size[1]):
            raise ValueError(f"{tuple(box)} is no box inside {self.size[0]}x{self.size[1]} pixels")
        stored = self._orientation.stored_box(box, self.size)
        size = self._orientation.turn_size(size)
        reduction = _power_of_two_within(min(stored.width / size[0], stored.height / size[1]))
        pixels = resample(self._level(reduction), tuple(e / reduction for e in stored), size)
        upright = np.ascontiguousarray(self._orientation.upright(pixels))
        with decoder_errors(self._format):
            return to_srgb(upright, self._bitmap.channels, self._convert)

    @cached_property
    def _convert(self) -> Conversion:
        """From the stored colours to sRGB. It is applied after scaling, to few pixels."""
        channels, (profile, hdr) = self._bitmap.channels, read_profile(self._bitmap.info)
        if not hdr:
            return conversion(channels, profile)
        # All crops share the whole photo's peak, which a few glints do not set.
        sample = np.atleast_3d(self._level(self._first_reduction))[::4, ::4, : len(channels)]
        peak = float(np.percentile(hdr_to_linear(sample, hdr).max(axis=2), 99.9))
        return lambda pixels: conversion("RGB", profile)(tone_map(pixels, hdr, peak))

    def _level(self, reduction: int) -> Samples:
        """How a level is made depends on no earlier call, so neither do its pixels."""
        with self._lock, decoder_errors(self._format):
            if reduction not in self._levels and reduction > self._first_reduction:
                self._levels[reduction] = self._bitmap.reduce(self._level(reduction // 2), 2)
            elif reduction not in self._levels:
                self._levels[reduction] = self._bitmap.decode(reduction)
            return self._levels[reduction]


def _power_of_two_within(limit: float) -> int:
    """At least 1."""
    return 1 << max(int(limit).bit_length() - 1, 0)


def _open(source: object, limits: Limits) -> tuple[str, Bitmap]:
    if isinstance(source, np.ndarray):
        return "array", _Array(source)
    if isinstance(source, Image.Image):
        return "image", InMemory(source)
    if hasattr(source, "read"):
        source = _read(source, limits)
    if isinstance(source, bytes | bytearray | memoryview):
        check_bytes(len(source), limits)
        return open_bitmap(bytes(source))
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise PhotoError(
            f"a photo is a path, bytes, a binary file, a Pillow image or an RGB array, not {kind}"
        )
    path = Path(source)
    try:
        check_bytes(path.stat().st_size, limits)
        return open_bitmap(path.read_bytes())
    except OSError as error:
        raise PhotoError(f"cannot read {path}: {error.strerror}") from error


def _read(file: Any, limits: Limits) -> bytes:
    """From its start, as Pillow does, so that an upload can be used twice."""
    if isinstance(file, io.TextIOBase):
        raise PhotoError("the file is open as text: open it with mode 'rb'")
    data = bytearray()
    try:
        with suppress(AttributeError, io.UnsupportedOperation):  # a stream has no start
            file.seek(0)
        while len(data) <= limits.max_bytes and (part := file.read(2**20)):
            data += part
    except (OSError, ValueError) as error:
        raise PhotoError(f"cannot read the file: {error}") from error
    return bytes(data)


def check_bytes(count: int, limits: Limits) -> None:
    if count > limits.max_bytes:
        raise PhotoError(
            f"{count:,} bytes is over the limit of {limits.max_bytes:,} (limits.max_bytes)"
        )


class _Array(Bitmap):
    def __init__(self, array: Pixels) -> None:
        if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
            raise PhotoError(
                "an array must be RGB: uint8, of shape (height, width, 3) and not empty; "
                f"this one is {array.dtype} of shape {array.shape}"
            )
        self._array, self.size, self.info = array, (array.shape[1], array.shape[0]), {}

    def decode(self, reduction: int) -> Samples:
        return self.reduce(np.ascontiguousarray(self._array), reduction)
