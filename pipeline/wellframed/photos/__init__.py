"""Photos in, pixels and thumbnails out: the one decode path."""

from wellframed.photos.decode import Photo, PhotoSource, check_bytes
from wellframed.photos.render import CONTENT_TYPES, EXTENSIONS, render, render_all

# Raise this when files that were refused may now decode. The next run then tries them again.
DECODER_REVISION = 2

__all__ = [
    "CONTENT_TYPES",
    "DECODER_REVISION",
    "EXTENSIONS",
    "Photo",
    "PhotoSource",
    "check_bytes",
    "render",
    "render_all",
]
