"""JPEG XL. imagecodecs gives all its bits and frames; only the extra gives its colour space."""

import importlib.util

import imagecodecs
import numpy as np

from wellframed.errors import PhotoError
from wellframed.photos.bitmap import Bitmap, as_integers
from wellframed.photos.heif import boxes
from wellframed.photos.padding import refuse_unneeded_zeros
from wellframed.photos.resample import Rows

_RATIOS = (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1)


class JpegXl(Bitmap):
    def __init__(self, data: bytes) -> None:
        if not importlib.util.find_spec("pillow_jxl"):
            raise PhotoError("JPEG XL needs the jxl extra: install wellframed[jxl]")
        self.data, self.info, self._end = data, {}, len(data)
        starts = [0] if data[0] else []  # a bare codestream, or a container
        for kind, start, end in () if starts else boxes(data):
            body = data[start:end]
            if kind == b"brob" and body[:4] in (b"Exif", b"xml "):
                kind, body = body[:4], bytes(imagecodecs.brotli_decode(body[4:]))
            if kind in (b"jxlc", b"jxlp"):
                starts.append(start + 4 * (kind == b"jxlp"))
                self._end = end
            elif kind in (b"Exif", b"xml "):
                self.info.update({"exif": body[4:]} if kind == b"Exif" else {"xmp": body})
        self._read_header(data[starts[0] + 2 : starts[0] + 14])

    def _read_header(self, header: bytes) -> None:
        """Neither library tells the size without decoding, which the limits must precede."""
        bits = iter(np.unpackbits(np.frombuffer(header, np.uint8), bitorder="little").tolist())

        def take(count: int) -> int:
            return sum([next(bits) << place for place in range(count)])

        def side() -> int:
            return 8 * (take(5) + 1) if small else take((9, 13, 18, 30)[take(2)]) + 1

        small = take(1)
        height, ratio = side(), take(3)
        width = height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side()
        self.size, self._tag = (width, height), take(3) + 1 if not take(1) and take(1) else 1

    def orientation(self) -> object:
        return self._tag

    def rows(self) -> Rows:
        from pillow_jxl import Decoder

        refuse_unneeded_zeros(self, self._end)
        self.info["icc_profile"] = bytes(Decoder(num_threads=0)(self.data)[3])
        pixels = np.atleast_3d(imagecodecs.jpegxl_decode(self.data, 0, keeporientation=True))
        self.channels = "L" if pixels.shape[2] < 3 else "RGB"
        return lambda y1, y2: as_integers(pixels[y1:y2, :, : len(self.channels) + 1])
