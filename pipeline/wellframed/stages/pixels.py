"""All that is done to one photo's pixels. It runs in the isolated process, and imports little."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from wellframed.boxes import Box, Floats, Size
from wellframed.models.base import ModelSpec
from wellframed.photos import Photo, render
from wellframed.records import Decision, Target, View
from wellframed.settings import CropSettings


@dataclass
class Order:
    """What a photo still needs."""

    decide: bool = False
    boxes: dict[str, Box] = field(default_factory=dict)  # stored crops that stand, by rendition
    render: list[str] = field(default_factory=list)
    maps: bool = False


@dataclass
class Made:
    size: Size | None = None
    decision: Decision | None = None  # with a crop for every rendition, in the settings' order
    thumbnails: dict[str, bytes] = field(default_factory=dict)  # by rendition
    maps: dict[str, bytes] = field(default_factory=dict)  # by manifest column


def targets_of(settings: CropSettings) -> list[Target]:
    return [Target.of_size(rendition.size) for rendition in settings.renditions.values()]


class PixelWorker:
    def __init__(self, spec: ModelSpec, settings: CropSettings, *, decides: bool) -> None:
        cv2.setNumThreads(1)
        self._spec, self._settings = spec, settings
        self._model = spec.load(threads=1) if decides else None

    def view(self, key: str, data: bytes) -> View:
        return self._view(key, self._open(data))

    def make(self, key: str, data: bytes, order: Order, decision: Decision | None) -> Made:
        """Decode once, decide unless a GPU already has, and render."""
        photo = self._open(data)
        renditions = self._settings.renditions
        if order.decide and self._model is not None:
            [decision] = self._model.decide([self._view(key, photo)], targets_of(self._settings))
        made = Made(photo.size, decision)
        boxes = order.boxes
        if decision is not None:
            crops = zip(renditions, decision.crops, strict=True)
            boxes = {name: crop.box for name, crop in crops} | boxes
            if order.maps:
                maps = {"saliency_map": decision.saliency, "heatmap": decision.heatmap}
                made.maps = {name: _png(grey) for name, grey in maps.items() if grey is not None}
        for name in order.render:
            made.thumbnails[name] = render(photo, boxes[name], renditions[name])
        return made

    def _open(self, data: bytes) -> Photo:
        sizes = [rendition.size for rendition in self._settings.renditions.values()]
        return Photo(data, sizes, self._settings.limits)

    def _view(self, key: str, photo: Photo) -> View:
        return replace(photo.view(self._spec.view_size(photo.size)), key=key)


def _png(grey: Floats) -> bytes:
    return cv2.imencode(".png", np.rint(grey.clip(0, 1) * 255).astype(np.uint8))[1].tobytes()
