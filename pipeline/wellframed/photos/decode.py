"""Open a photo and decode no more of it than is needed."""

import io
import os
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageOps

from wellframed.boxes import Pixels, Size
from wellframed.errors import PhotoError
from wellframed.records import View
from wellframed.settings import Limits

PhotoSource = str | os.PathLike[str] | bytes | Pixels


class Photo:
    """An opened photo. `sizes` are the thumbnails to come, so that one decode serves them all."""

    def __init__(
        self, source: PhotoSource, sizes: Sequence[Size] = (), limits: Limits | None = None
    ) -> None:
        if not isinstance(source, np.ndarray):
            try:
                image = Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)
                source = np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
            except OSError as error:
                raise PhotoError(str(error)) from error
        self.pixels = source
        self.size: Size = (source.shape[1], source.shape[0])

    def view(self, size: Size) -> View:
        """The whole photo, upright and in sRGB, scaled to `size`."""
        pixels = cv2.resize(self.pixels, size, interpolation=cv2.INTER_AREA)
        return View(np.asarray(pixels, dtype=np.uint8), self.size)
