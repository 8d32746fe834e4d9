"""Cut, scale and encode a thumbnail."""

import io
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import simplejpeg
from PIL import Image, ImageFilter, ImageOps
from PIL.PngImagePlugin import PngInfo

from wellframed.boxes import Box, Pixels, Size
from wellframed.photos.colour import flatten
from wellframed.photos.decode import Photo
from wellframed.photos.metadata import Credit
from wellframed.records import Bars
from wellframed.settings import WHITE, Layout, Rendition

EXTENSIONS = {"jpeg": "jpg", "webp": "webp", "avif": "avif", "png": "png"}
CONTENT_TYPES = {name: f"image/{name}" for name in EXTENSIONS}

_XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"
_CLEAR = "#00000000"  # a cut-out's bars are as clear as what lies around it
_BLUR_SIDE, _BLUR_RADIUS = 64, 2.5  # blurred bars are made this small, then enlarged


def render(photo: Photo, box: Box, rendition: Rendition, bars: Bars | None = None) -> bytes:
    """The thumbnail's file. It is made from bare pixels, so no metadata can slip through."""
    return render_all(photo, [(box, rendition, bars)])[0]


def render_all(photo: Photo, crops: Sequence[tuple[Box, Rendition, Bars | None]]) -> list[bytes]:
    """Thumbnails that differ only in their encoding share one resampling."""
    layouts = [rendition.layout(box, bars) for box, rendition, bars in crops]
    cut, files = lru_cache(maxsize=1)(photo.cut), {}
    for index in sorted(range(len(crops)), key=lambda index: (crops[index][0], layouts[index])):
        (box, rendition, _), layout = crops[index], layouts[index]
        pixels = cut(box, (layout.picture.width, layout.picture.height))
        backdrop = photo.surround.backdrop
        colour = rendition.background_for(backdrop, layout)
        if layout.has_bars:
            is_clear = pixels.shape[2] == 4 or (backdrop and backdrop.is_transparent)
            pixels = _with_bars(pixels, layout, _CLEAR if is_clear else colour)
        if rendition.format == "jpeg":
            pixels = flatten(pixels, colour or rendition.background.replace("auto", WHITE))
        files[index] = encode(pixels, rendition, photo.credit)
    return [files[index] for index in range(len(crops))]


def encode(pixels: Pixels, rendition: Rendition, credit: Credit) -> bytes:
    if rendition.format == "jpeg":
        return _jpeg(pixels, rendition.quality, credit)
    options = {"quality": rendition.quality, **_credit_options(credit, rendition.format)}
    if rendition.format == "avif":  # the job runs one worker a core, so it gets one thread
        options.update(speed=9, max_threads=1, subsampling=_subsampling(pixels, rendition.quality))
    if rendition.format == "png":  # on a photograph, level 6 takes a quarter longer to save 1%
        options.update(compress_level=6 if _is_graphic(pixels) else 3)
    data = _save(pixels, rendition.format, **options)
    if rendition.format == "webp" and (rendition.quality == 100 or _is_graphic(pixels)):
        # Lossy WebP always subsamples chroma. Lossless WebP is small where colours are few.
        exact = _save(pixels, "webp", **options | {"lossless": True, "quality": 50, "method": 3})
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


def _save(pixels: Pixels, file_format: str, **options: Any) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, file_format, **options)
    return encoded.getvalue()


def _is_graphic(pixels: Pixels) -> bool:
    """Whether most pixels equal their neighbour, as in a logo, or many differ sharply in hue."""
    steps = np.subtract(pixels[:-1:24, :-1], pixels[1::24, 1:], dtype=np.int16)
    hue_steps = np.abs(steps[..., 0] - steps[..., 1]) + np.abs(steps[..., 2] - steps[..., 1])
    flat = np.count_nonzero(steps) < 0.3 * steps.size
    return bool(flat or np.count_nonzero(hue_steps > 96) > 0.05 * hue_steps.size)


def _with_bars(pixels: Pixels, layout: Layout, colour: str | None) -> Pixels:
    """With no colour they are a blur of the picture."""
    picture = Image.fromarray(pixels)
    if colour is None:
        canvas = _blurred(picture, layout.size)
    else:
        canvas = Image.new("RGBA" if colour == _CLEAR else "RGB", layout.size, colour)
    canvas.paste(picture, layout.picture[:2])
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
