"""Tell a file's format by its content and parse its header, or say why it is no photo."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.WebPImagePlugin import WebPImageFile

from wellframed.errors import PhotoError
from wellframed.photos.png import open_png
from wellframed.photos.tiff import RAW_MESSAGE, open_tiff

# The first match wins. AVIF may name its brand anywhere in the file type box.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WebP": rb"RIFF....WEBP",
    "RAW": rb"II\*\x00....CR|IIR[OS]|MMOR|IIU\x00|FUJIFILMCCD-RAW|....ftypcrx |FOVb",
    "AVIF": rb"....ftyp(?:....){0,10}avi[fs]",
    "HEIC": rb"....ftyp(?:he[iv][cxms]|m[is]f1)",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{13}\x00\x00\x00",
}
_PLUGINS: dict[str, type[ImageFile]] = {
    "JPEG": JpegImageFile,
    "WebP": WebPImageFile,
    "AVIF": AvifImageFile,
    "GIF": GifImageFile,
    "BMP": BmpImageFile,
}
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]")


def identify(data: bytes) -> str:
    """The name of the file's format."""
    if not data:
        raise PhotoError("the file is empty")
    name = next((name for name, sign in _SIGNATURES.items() if re.match(sign, data, re.S)), None)
    if name == "RAW":
        raise PhotoError(RAW_MESSAGE)
    if name:
        return name
    if _MARKUP.match(data):
        raise PhotoError("not an image: the file holds HTML or XML")
    known = ", ".join(name for name in _SIGNATURES if name != "RAW")
    raise PhotoError(f"not an image of a supported format ({known}): it starts with {data[:12]!r}")


def read_header(data: bytes, name: str) -> ImageFile:
    """The image, not yet decoded.

    The plugins are called directly. `Image.open` would apply Pillow's process-wide pixel limit
    in place of ours, and would need HEIC registered for the whole process.
    """
    if name == "PNG":
        return open_png(data)
    if name == "TIFF":
        return open_tiff(data)
    plugin = _heic_plugin() if name == "HEIC" else _PLUGINS[name]
    return plugin(io.BytesIO(data))


def _heic_plugin() -> type[ImageFile]:
    from pillow_heif import HeifImageFile  # loads libheif, which most workers never need

    return HeifImageFile


@contextmanager
def decoder_errors(name: str) -> Iterator[None]:
    """Turn what a decoder raises on a bad file, which may be nearly anything, into a PhotoError."""
    try:
        yield
    except (PhotoError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise PhotoError(f"too many pixels for the {name} decoder: {error}") from error
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise PhotoError(f"truncated, damaged or unsupported {name}: {cause}") from error
