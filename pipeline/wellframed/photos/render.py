"""Cut, scale and encode a thumbnail."""

import io
from typing import Any

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from PIL.PngImagePlugin import PngInfo

from wellframed.boxes import Box, Pixels, Size
from wellframed.photos.colour import flatten
from wellframed.photos.decode import Photo
from wellframed.photos.metadata import Credit
from wellframed.settings import Rendition

EXTENSIONS = {"jpeg": "jpg", "webp": "webp", "avif": "avif", "png": "png"}
CONTENT_TYPES = {name: f"image/{name}" for name in EXTENSIONS}

# The job runs one worker a core, so AVIF gets one thread.
_ENCODER_OPTIONS: dict[str, dict[str, Any]] = {"avif": {"speed": 8, "max_threads": 1}}
_BLUR_SIDE, _BLUR_RADIUS = 64, 2.5  # blurred bars are made this small, then enlarged


def render(photo: Photo, box: Box, rendition: Rendition) -> bytes:
    """The thumbnail's file. It is made from bare pixels, so no metadata can slip through."""
    pixels = photo.cut(box, rendition.picture_size(box))
    if rendition.pads(box):
        pixels = _with_bars(pixels, rendition)
    if rendition.format == "jpeg":
        pixels = flatten(pixels, rendition.background)
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(
        encoded,
        rendition.format,
        quality=rendition.quality,
        **_ENCODER_OPTIONS.get(rendition.format, {}),
        **_credit_options(photo.credit, rendition.format),
    )
    return encoded.getvalue()


def _with_bars(pixels: Pixels, rendition: Rendition) -> Pixels:
    picture = Image.fromarray(pixels)
    if picture.mode == "RGBA":  # a cut-out's bars are as clear as what lies around it
        canvas = Image.new("RGBA", rendition.size)
    elif rendition.pad == "blur":
        canvas = _blurred(picture, rendition.size)
    else:
        canvas = Image.new("RGB", rendition.size, rendition.background)
    left, top = (canvas.width - picture.width) // 2, (canvas.height - picture.height) // 2
    canvas.paste(picture, (left, top))
    return np.asarray(canvas)


def _blurred(picture: Image.Image, size: Size) -> Image.Image:
    width, height = (max(side * _BLUR_SIDE // max(size), 1) for side in size)
    small = ImageOps.fit(picture, (width, height), Image.Resampling.BILINEAR)
    return small.filter(ImageFilter.GaussianBlur(_BLUR_RADIUS)).resize(size)


def _credit_options(credit: Credit, file_format: str) -> dict[str, Any]:
    if not credit:
        return {}
    if file_format != "png":
        return {"exif": credit.exif(), "xmp": credit.xmp()}
    chunks = PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", credit.xmp())
    return {"exif": credit.exif(), "pnginfo": chunks}
