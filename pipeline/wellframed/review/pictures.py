"""The page's pictures, made from bare pixels so that no metadata slips through.

This runs in the job's isolated process, so a photo that kills a decoder costs only its preview.
"""

from dataclasses import replace

import cv2
import numpy as np
import simplejpeg

from wellframed.boxes import Pixels, Size
from wellframed.models.base import ModelSpec
from wellframed.photos import Photo
from wellframed.settings import Limits

PREVIEW_SIDE, THUMBNAIL_SIDE = 1280, 720
_QUALITY = 88


class Painter:
    """All results are JPEG files."""

    def __init__(self, limits: Limits, spec: ModelSpec | None) -> None:
        cv2.setNumThreads(1)
        self._limits, self._spec = limits, spec
        self._model = spec.load(threads=1) if spec else None

    def preview(self, key: str, data: bytes, with_heatmap: bool) -> tuple[bytes, bytes | None]:
        photo = Photo(data, limits=self._limits)
        preview = _jpeg(photo.view(_within(photo.size, PREVIEW_SIDE)).pixels)
        if not (with_heatmap and self._spec and self._model):
            return preview, None
        view = replace(photo.view(self._spec.view_size(photo.size)), key=key)
        [decision] = self._model.decide([view], [])
        grey = decision.saliency if decision.heatmap is None else decision.heatmap
        return preview, _in_colour(np.rint(grey.clip(0, 1) * 255).astype(np.uint8))

    def thumbnail(self, data: bytes) -> bytes:
        photo = Photo(data)
        return _jpeg(photo.view(_within(photo.size, THUMBNAIL_SIDE)).pixels)

    def stored_map(self, data: bytes) -> bytes:
        photo = Photo(data)
        return _in_colour(photo.view(photo.size).pixels)


def _within(size: Size, side: int) -> Size:
    scale = min(side / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def _in_colour(grey: Pixels) -> bytes:
    return _jpeg(np.asarray(cv2.applyColorMap(grey, cv2.COLORMAP_INFERNO), np.uint8)[..., ::-1])


def _jpeg(pixels: Pixels) -> bytes:
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), _QUALITY))
