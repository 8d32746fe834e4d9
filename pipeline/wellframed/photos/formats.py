"""Tell a file's format by its content, or say why it is no photo."""

import pkgutil
import re
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

from wellframed.errors import PhotoError
from wellframed.photos.bitmap import Bitmap

RAW_MESSAGE = "camera RAW files are unsupported: export the photo as JPEG or TIFF"
_RAW = rb"II\*\x00....CR|IIR[OS]|MMOR|IIU\x00|FUJIFILMCCD-RAW|....ftypcrx |FOVb"
_MARKUP = rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]"
# Each format's signature and reader. The first match wins. A reader's module, with its
# libraries, is imported only when a file needs it.
_FORMATS = {
    "JPEG": (rb"\xff\xd8\xff", "jpeg:Jpeg"),
    "PNG": (rb"\x89PNG\r\n\x1a\n", "png:Png"),
    "WebP": (rb"RIFF....WEBP", "padding:WebP"),
    "AVIF": (rb"....ftyp(?:....){0,10}avi[fs]", "heif:Avif"),
    "HEIC": (rb"....ftyp(?:he[iv][cxms]|m[is]f1)", "heif:Heic"),
    "TIFF": (rb"II[*+]\x00|MM\x00[*+]", "tiff:Tiff"),
    "GIF": (rb"GIF8[79]a", "bitmap:Gif"),
    "BMP": (rb"BM.{13}\x00\x00\x00", "padding:Bmp"),
    "JPEG XL": (rb"\xff\x0a|\x00\x00\x00\x0cJXL ", "jxl:JpegXl"),
}


def open_bitmap(data: bytes) -> tuple[str, Bitmap]:
    """The name of the file's format, and the file with its header parsed."""
    if not data:
        raise PhotoError("the file is empty")
    if re.match(_RAW, data, re.S):
        raise PhotoError(RAW_MESSAGE)
    for name, (signature, reader) in _FORMATS.items():
        if re.match(signature, data, re.S):
            with decoder_errors(name):
                bitmap: Bitmap = pkgutil.resolve_name(f"{__package__}.{reader}")(data)
                if min(bitmap.size) < 1:
                    raise ValueError("it states no size")
                return name, bitmap
    if re.match(_MARKUP, data):
        raise PhotoError("not an image: the file holds HTML or XML")
    known = ", ".join(_FORMATS)
    raise PhotoError(f"not an image of a supported format ({known}): it starts with {data[:12]!r}")


@contextmanager
def decoder_errors(name: str) -> Iterator[None]:
    """Turn what a decoder raises on a bad file, which may be nearly anything, into a PhotoError."""
    try:
        yield
    except (PhotoError, MemoryError, ImportError):
        raise
    except Image.DecompressionBombError as error:
        raise PhotoError(f"too many pixels for the {name} decoder: {error}") from error
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise PhotoError(f"truncated, damaged or unsupported {name}: {cause}") from error
