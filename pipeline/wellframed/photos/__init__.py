"""Photos in, pixels and thumbnails out: the one decode path."""

from wellframed.photos.decode import Photo, PhotoSource, check_bytes
from wellframed.photos.render import CONTENT_TYPES, EXTENSIONS, render

__all__ = ["CONTENT_TYPES", "EXTENSIONS", "Photo", "PhotoSource", "check_bytes", "render"]
