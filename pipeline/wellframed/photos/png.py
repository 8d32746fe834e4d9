"""PNG, opened as leniently as viewers open it. Pillow reads only its metadata."""

import io
import struct
from contextlib import suppress
from typing import cast

from imagecodecs import SpngError, deflate_crc32, png_decode, spng_decode
from PIL.PngImagePlugin import PngImageFile, PngStream

from wellframed.photos.bitmap import PillowBitmap
from wellframed.photos.resample import Rows, rows_of


class Png(PillowBitmap):
    plugin = PngImageFile

    def __init__(self, data: bytes) -> None:
        """Chunk by chunk, as `PngImageFile` refuses a file over one bad optional chunk, and sees
        metadata that follows the pixels only by decoding them."""
        stream, start, kind = PngStream(io.BytesIO(data)), 8, b""
        self.data, self.info, self._damaged = data, stream.im_info, False
        while start + 8 <= len(data) and kind != b"IEND":
            length, kind = struct.unpack_from(">I4s", data, start)
            body, start = memoryview(data)[start + 8 : start + 8 + length], start + length + 12
            checksum = deflate_crc32(cast(bytes, body), deflate_crc32(kind))
            if checksum != int.from_bytes(data[start - 4 : start]):
                self._damaged |= kind == b"IDAT" and start <= len(data)
            elif kind == b"cICP" and length == 4:
                self.info["cicp"] = bytes(body)
            elif kind not in (b"IDAT", b"fdAT"):
                stream.fp = io.BytesIO(body)
                with suppress(Exception):
                    stream.call(kind, 0, length)
        self.size, self.channels = stream.im_size, "RGB" if data[25] & 2 else "L"
        self._animated = (stream.im_n_frames or 1) > 1 and stream.im_mode != "I;16"

    def rows(self) -> Rows:
        if self._damaged:
            raise ValueError("its pixels fail their checksum")
        if self._animated:
            return super().rows()
        # libspng takes a fifth less time, but expands no colour key and minds odd optional chunks.
        if self.data[24:26] in (b"\x08\x02", b"\x08\x06") and "transparency" not in self.info:
            with suppress(SpngError):
                return rows_of(spng_decode(self.data))
        return rows_of(png_decode(self.data))
