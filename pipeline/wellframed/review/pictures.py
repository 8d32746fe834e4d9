"""The page's pictures, made from bare pixels so that no metadata slips through.

This runs in an isolated process, so a photo that kills a decoder costs only its preview.
"""

import io
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from wellframed.boxes import Box, Pixels
from wellframed.models.base import ModelSpec
from wellframed.photos import Photo
from wellframed.records import Backdrop
from wellframed.settings import Limits
from wellframed.stages.infer import infer

PREVIEW_SIDE, THUMBNAIL_SIDE = 1280, 720
_QUALITY = 88


class Picture(NamedTuple):
    data: bytes
    suffix: str


class Preview(NamedTuple):
    picture: Picture
    heatmap: Picture | None
    backdrop: Backdrop | None


class PictureRenderer:
    def __init__(self, limits: Limits, spec: ModelSpec | None) -> None:
        cv2.setNumThreads(1)
        self._limits, self._spec = limits, spec
        self._model = spec.load(threads=1) if spec else None

    def preview(self, key: str, data: bytes, with_heatmap: bool) -> Preview:
        photo = Photo(data, limits=self._limits)
        preview = Preview(_scaled_down(photo, PREVIEW_SIDE), None, photo.surround.backdrop)
        if not (with_heatmap and self._spec and self._model):
            return preview
        view = replace(photo.view(self._spec.view_size(photo.size)), key=key)
        decision = infer(self._model, view)
        grey = decision.saliency if decision.heatmap is None else decision.heatmap
        return preview._replace(heatmap=_in_colour(np.rint(grey.clip(0, 1) * 255).astype(np.uint8)))

    def thumbnail(self, data: bytes) -> Picture:
        return _scaled_down(Photo(data), THUMBNAIL_SIDE)

    def stored_map(self, data: bytes) -> Picture:
        photo = Photo(data)
        return _in_colour(photo.view(photo.size).pixels)


def _scaled_down(photo: Photo, longest_side: int) -> Picture:
    scale = min(longest_side / max(photo.size), 1)
    width, height = (max(round(side * scale), 1) for side in photo.size)
    return _encode(photo.cut(Box(0, 0, *photo.size), (width, height)))


def _in_colour(grey: Pixels) -> Picture:
    return _encode(np.asarray(cv2.applyColorMap(grey, cv2.COLORMAP_INFERNO), np.uint8)[..., ::-1])


def _encode(pixels: Pixels) -> Picture:
    """Transparency is kept, so that the page can show each size's own background under it."""
    if pixels.shape[2] == 3:
        return Picture(simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), _QUALITY), ".jpg")
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "webp", quality=_QUALITY, method=0)
    return Picture(encoded.getvalue(), ".webp")
