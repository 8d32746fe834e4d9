"""Cut, scale and encode a thumbnail."""

import io
from typing import Any

import numpy as np
import simplejpeg
from PIL import Image, ImageFilter, ImageOps
from PIL.PngImagePlugin import PngInfo

from wellframed.boxes import Box, Pixels, Size
from wellframed.photos.colour import flatten
from wellframed.photos.decode import Photo
from wellframed.photos.metadata import Credit
from wellframed.settings import Rendition

EXTENSIONS = {"jpeg": "jpg", "webp": "webp", "avif": "avif", "png": "png"}
CONTENT_TYPES = {name: f"image/{name}" for name in EXTENSIONS}

_XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"
_BLUR_SIDE, _BLUR_RADIUS = 64, 2.5  # blurred bars are made this small, then enlarged


def render(photo: Photo, box: Box, rendition: Rendition) -> bytes:
    """The thumbnail's file. It is made from bare pixels, so no metadata can slip through."""
    pixels = photo.cut(box, rendition.picture_size(box))
    if rendition.pads(box):
        pixels = _with_bars(pixels, rendition)
    if rendition.format == "jpeg":
        return _jpeg(flatten(pixels, rendition.background), rendition.quality, photo.credit)
    options = {"quality": rendition.quality, **_credit_options(photo.credit, rendition.format)}
    if rendition.format == "avif":  # the job runs one worker a core, so it gets one thread
        options.update(speed=8, max_threads=1, subsampling=_subsampling(pixels, rendition.quality))
    data = _encode(pixels, rendition.format, **options)
    if rendition.format == "webp" and (rendition.quality == 100 or _is_graphic(pixels)):
        # Lossy WebP always subsamples chroma. Lossless WebP is small where colours are few.
        exact = _encode(pixels, "webp", **options | {"lossless": True, "quality": 50, "method": 3})
        return exact if rendition.quality == 100 or len(exact) <= 3 * len(data) else data
    return data


def _jpeg(pixels: Pixels, quality: int, credit: Credit) -> bytes:
    subsampling = _subsampling(pixels, quality).replace(":", "")
    data: bytes = simplejpeg.encode_jpeg(pixels, quality, "RGB", subsampling)
    bodies = (credit.exif(), _XMP_SEGMENT + credit.xmp()) if credit != Credit() else ()
    segments = b"".join(b"\xff\xe1" + (len(body) + 2).to_bytes(2) + body for body in bodies)
    return data[:20] + segments + data[20:]  # after the start marker and the JFIF segment


def _subsampling(pixels: Pixels, quality: int) -> str:
    return "4:4:4" if quality >= 90 or _is_graphic(pixels) else "4:2:0"


def _encode(pixels: Pixels, file_format: str, **options: Any) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, file_format, **options)
    return encoded.getvalue()


def _is_graphic(pixels: Pixels) -> bool:
    """Whether most pixels equal their neighbour, as in a logo, or many differ sharply in hue."""
    steps = np.subtract(pixels[:-1:24, :-1], pixels[1::24, 1:], dtype=np.int16)
    hue_steps = np.abs(steps[..., 0] - steps[..., 1]) + np.abs(steps[..., 2] - steps[..., 1])
    flat = np.count_nonzero(steps) < 0.3 * steps.size
    return bool(flat or np.count_nonzero(hue_steps > 96) > 0.05 * hue_steps.size)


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
    if credit == Credit():
        return {}
    if file_format != "png":
        return {"exif": credit.exif(), "xmp": credit.xmp()}
    chunks = PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", credit.xmp())
    return {"exif": credit.exif(), "pnginfo": chunks}
