"""Cut, scale and encode a thumbnail."""

import io

from PIL import Image

from wellframed.boxes import Box
from wellframed.photos.decode import Photo
from wellframed.settings import Rendition

EXTENSIONS = {"jpeg": "jpg", "webp": "webp", "avif": "avif", "png": "png"}
CONTENT_TYPES = {name: f"image/{name}" for name in EXTENSIONS}


def render(photo: Photo, box: Box, rendition: Rendition) -> bytes:
    image = Image.fromarray(photo.pixels).resize(rendition.size, Image.Resampling.LANCZOS, box)
    encoded = io.BytesIO()
    image.save(encoded, rendition.format, quality=rendition.quality)
    return encoded.getvalue()
