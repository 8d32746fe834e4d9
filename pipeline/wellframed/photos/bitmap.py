"""Bring a fully decoded image of any mode to 8-bit pixels at reduced scale."""

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from wellframed.boxes import Pixels
from wellframed.photos.resample import halve

_STRIP_PIXELS = 2**20
_DEEP_GREY = ("I", "F", "I;16", "I;16B", "I;16L", "I;16N")


def working_mode(image: Image.Image) -> str:
    """L, RGB, CMYK or RGBa. The last has colour multiplied by alpha, so that the colour hidden
    under transparent pixels is gone before anything is scaled."""
    if image.has_transparency_data:
        return "RGBa"
    if image.mode in ("1", "L", *_DEEP_GREY):
        return "L"
    return "CMYK" if image.mode == "CMYK" else "RGB"


def reduce_bitmap(image: Image.Image, mode: str, reduction: int) -> Pixels:
    """Pixels in `mode` at 1/`reduction`, made in strips so that no second full copy exists."""
    image.load()
    levels = _black_and_white(image) if image.mode in _DEEP_GREY else None
    height = image.height // reduction
    channels = () if mode == "L" else (len(mode),)
    pixels = np.empty((height, image.width // reduction, *channels), np.uint8)
    step = max(_STRIP_PIXELS // (image.width * reduction), 1)
    for top in range(0, height, step):
        bottom = min(top + step, height)
        part = image.crop((0, top * reduction, image.width, bottom * reduction))
        strip = _convert(_to_8_bits(part, *levels) if levels else part, mode)
        for _ in range(reduction.bit_length() - 1):
            strip = halve(strip)
        pixels[top:bottom] = strip
    return pixels


def _convert(image: Image.Image, mode: str) -> Pixels:
    if mode == "RGBa":
        straight = np.asarray(image.convert("RGBA"))
        return np.asarray(cv2.cvtColor(straight, cv2.COLOR_RGBA2mRGBA), np.uint8)
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _black_and_white(image: Image.Image) -> tuple[float, float]:
    """The values that stand for black and for white in grey of more than 8 bits."""
    tags = getattr(image, "tag_v2", {})
    if image.mode in ("I", "F"):  # these state no range: take the least usual one that fits
        brightest = float(np.max(image.getextrema()))
        white = next((top for top in (1, 255, 65535) if brightest < 2 * top), brightest)
    else:
        white = 2 ** tags.get(Tag.BitsPerSample, (16,))[0] - 1
    white_is_zero = tags.get(Tag.PhotometricInterpretation) == 0
    return (white, 0) if white_is_zero else (0, white)


def _to_8_bits(image: Image.Image, black: float, white: float) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit ramp white."""
    values = np.asarray(image)
    shares = (np.nan_to_num(values.astype(np.float32)) - black) / (white - black)
    grey = Image.fromarray(np.rint(shares.clip(0, 1) * 255).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey
