"""Cut, scale and encode a thumbnail."""

import io
from typing import Any

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from wellframed.boxes import Box
from wellframed.photos.colour import flatten
from wellframed.photos.decode import Photo
from wellframed.photos.metadata import Credit
from wellframed.settings import Rendition

EXTENSIONS = {"jpeg": "jpg", "webp": "webp", "avif": "avif", "png": "png"}
CONTENT_TYPES = {name: f"image/{name}" for name in EXTENSIONS}

# The job runs one worker a core, so AVIF gets one thread.
_ENCODER_OPTIONS: dict[str, dict[str, Any]] = {"avif": {"speed": 8, "max_threads": 1}}


def render(photo: Photo, box: Box, rendition: Rendition) -> bytes:
    """The thumbnail's file. It is made from bare pixels, so no metadata can slip through."""
    pixels = photo.cut(box, rendition.size)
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


def _credit_options(credit: Credit, file_format: str) -> dict[str, Any]:
    if not credit:
        return {}
    if file_format != "png":
        return {"exif": credit.exif(), "xmp": credit.xmp()}
    chunks = PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", credit.xmp())
    return {"exif": credit.exif(), "pnginfo": chunks}
