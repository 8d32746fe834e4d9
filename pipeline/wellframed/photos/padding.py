"""Spot an unfinished download of AVIF or HEIC, whose decoders take zeros for pixels.

WebP's does too, but a whole WebP on a plain background may end in any number of zeros.
"""

from PIL.ImageFile import ImageFile

from wellframed.errors import PhotoError

_ZEROS = 2048  # both codecs end their data with a set bit


def refuse_zero_padding(data: bytes, name: str, header: ImageFile) -> None:
    if name not in ("AVIF", "HEIC"):
        return
    # EXIF, which may end in zeros of its own, can follow the pixels within their box.
    zeros = bytes(_ZEROS + len(header.info.get("exif") or b""))
    start = 0
    while length := int.from_bytes(data[start : start + 4]):
        if length == 1:  # a long box
            length = max(int.from_bytes(data[start + 8 : start + 16]), 16)
        if data[start + 4 : start + 8] == b"mdat" and data.endswith(zeros, 0, start + length):
            raise PhotoError(f"truncated or damaged {name}: some of its pixels are missing")
        start += length
