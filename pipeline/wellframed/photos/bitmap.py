"""What every format's reader offers, and the reader of the formats that Pillow decodes."""

import io
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile

from wellframed.boxes import Size
from wellframed.errors import PhotoError
from wellframed.photos.metadata import read_exif
from wellframed.photos.resample import STRIP, Rows, Samples, halve, rows_of

_BLANK = 16  # a frame whose levels span no more than this shows nothing
_SEARCHED_FRAMES, _SEARCHED_PIXELS = 100, 100_000_000


class Bitmap:
    """An image file. Making one parses its header; the last three fields follow a decode."""

    data: bytes
    size: Size  # as stored
    info: dict[Any, Any]  # metadata, under Pillow's keys
    blurs = 2  # before each halving
    channels = "RGB"  # or L or CMYK; one more channel in the pixels is alpha
    premultiplied = False
    possibly_truncated = False

    @cached_property
    def exif(self) -> dict[int, Any]:
        return read_exif(self.info)

    def orientation(self) -> object:
        """As an EXIF value."""
        return self.exif.get(Tag.Orientation)

    def rows(self) -> Rows:
        """Decode the file."""
        raise NotImplementedError

    def decode(self, reduction: int) -> Samples:
        """Pixels at 1/`reduction`, made in strips so that no second full copy exists. They are
        multiplied by alpha, so that hidden colour is gone before anything is scaled."""
        stored, height = self.rows(), self.size[1]

        def rows(top: int, bottom: int) -> Samples:
            strip = np.atleast_3d(stored(top, bottom))
            if self.premultiplied or strip.shape[2] == len(self.channels):
                return strip
            white = np.iinfo(strip.dtype).max
            alpha = cv2.merge([strip[..., -1]] * len(self.channels) + [strip[..., -1] | white])
            return cv2.multiply(strip, alpha, scale=1 / white)

        if reduction > 1:
            return self.reduce(halve(rows, height, self.blurs), reduction // 2)
        for top in range(0, height, STRIP):
            strip = rows(top, min(top + STRIP, height))
            if top == 0:
                pixels = np.empty((height, self.size[0], strip.shape[2]), strip.dtype)
            pixels[top : top + STRIP] = strip
        return pixels

    def reduce(self, pixels: Samples, reduction: int) -> Samples:
        for _ in range(reduction.bit_length() - 1):
            pixels = halve(rows_of(pixels), len(pixels), self.blurs)
        return pixels


class PillowBitmap(Bitmap):
    """Plugins are called directly, as `Image.open` applies Pillow's process-wide pixel limit."""

    plugin: type[ImageFile]

    def __init__(self, data: bytes) -> None:
        self.data, self.header = data, self.plugin(io.BytesIO(data))
        self.size, self.info = self.header.size, self.header.info

    def rows(self) -> Rows:
        image = self.plugin(io.BytesIO(self.data))  # a fresh one, so that its pixels are freed
        if getattr(image, "is_animated", False):
            image.seek(_first_visible_frame(image))
        return self._rows_of(image)

    def _rows_of(self, image: Image.Image) -> Rows:
        image.load()
        self.channels = "L" if Image.getmodebase(image.mode) == "L" else "RGB"
        mode = self.channels + "A" * image.has_transparency_data

        def rows(top: int, bottom: int) -> Samples:
            strip = image.crop((0, top, image.width, bottom))
            if (image.mode, mode) == ("P", "RGB"):  # in a third of Pillow's time
                palette = np.frombuffer(bytes(image.getpalette() or []).ljust(768, b"\0"), np.uint8)
                return cv2.applyColorMap(np.asarray(strip), palette.reshape(256, 1, 3))
            return np.asarray(strip if image.mode == mode else strip.convert(mode))

        return rows


class InMemory(PillowBitmap):
    """A caller's Pillow image, with the colour profile and orientation that its `info` gives."""

    def __init__(self, image: Image.Image) -> None:
        try:
            image.load()  # a TIFF is turned upright only now
        except (OSError, ValueError) as error:
            raise PhotoError(f"cannot load the image: {error}") from error
        self._image, self.size, self.info = image, image.size, dict(image.info)
        if not (image.width and image.height):
            raise PhotoError("the image has no pixels")

    def rows(self) -> Rows:
        mode = self._image.mode
        if mode != "CMYK" and mode[0] not in "IF":
            return self._rows_of(self._image)
        self.channels, samples = "CMYK" if mode == "CMYK" else "L", np.asarray(self._image)
        white = None if samples.itemsize < 4 else 255 if samples.max() <= 255 else 65535
        return rows_of(as_integers(samples, 65535 if "16" in mode else white))


class Gif(PillowBitmap):
    plugin = GifImageFile


def _first_visible_frame(image: Any) -> int:
    """Frame 0, unless it is blank: then the first with nearly full contrast, as a fade-in ends."""
    contrasts = []
    count = min(image.n_frames, _SEARCHED_FRAMES, 2 + _SEARCHED_PIXELS // np.prod(image.size))
    for frame in range(count):
        image.seek(frame)
        contrasts.append(max(np.ptp(image.convert("RGBA").convert("RGBa").getextrema(), axis=1)))
        if contrasts[0] > _BLANK:
            break
    return int(np.argmax(np.array(contrasts) >= 0.95 * max(contrasts)))


def as_integers(samples: Samples, white: float | None = None) -> Samples:
    """8 or 16 bits at their full range. By default, white is 1.0 or the type's largest value."""
    if samples.dtype in (np.uint8, np.uint16) and white in (None, np.iinfo(samples.dtype).max):
        return np.ascontiguousarray(samples)
    fractions = np.nan_to_num(samples.astype(np.float32) / (white or 1)).clip(0, 1)
    return np.asarray(np.rint(fractions * 65535), np.uint16)
