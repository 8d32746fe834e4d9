"""All that is done to one photo's pixels. It runs in the isolated process, and imports little."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from wellframed.boxes import Box, Floats, Size
from wellframed.models.base import ModelSpec
from wellframed.overrides.override import Override
from wellframed.photos import Photo, render
from wellframed.records import Decision, Target, View
from wellframed.settings import CropSettings


@dataclass
class Order:
    """What a photo still needs."""

    decide: bool = False
    boxes: dict[str, Box] = field(default_factory=dict)  # stored crops that stand, by rendition
    overrides: dict[str, Override] = field(default_factory=dict)  # those in force, by rendition
    render: list[str] = field(default_factory=list)
    maps: bool = False


@dataclass
class Made:
    size: Size | None = None
    decision: Decision | None = None  # with a crop for every rendition, in the settings' order
    thumbnails: dict[str, bytes] = field(default_factory=dict)  # by rendition
    maps: dict[str, bytes] = field(default_factory=dict)  # by manifest column


def targets_of(
    settings: CropSettings, overrides: Mapping[str, Override], size: Size
) -> tuple[Target, ...]:
    """What to ask of the model for a photo of this size: one target for each rendition."""
    return tuple(
        replace(rendition.target, keep=overrides[name].region(size))
        if name in overrides and not overrides[name].fixes(rendition, size)
        else rendition.target
        for name, rendition in settings.renditions.items()
    )


def fixed_boxes(
    settings: CropSettings, overrides: Mapping[str, Override], size: Size
) -> dict[str, Box]:
    """The editors' own crops, by rendition. They go before the model's."""
    return {
        name: override.region(size)
        for name, override in overrides.items()
        if override.fixes(settings.renditions[name], size)
    }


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
            targets = targets_of(self._settings, order.overrides, photo.size)
            [decision] = self._model.decide([self._view(key, photo)], targets)
        made = Made(photo.size, decision)
        boxes = order.boxes
        if decision is not None:
            crops = zip(renditions, decision.crops, strict=True)
            fixed = fixed_boxes(self._settings, order.overrides, photo.size)
            boxes = {name: crop.box for name, crop in crops} | fixed | boxes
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
