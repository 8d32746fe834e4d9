"""The describe stage: the model's decision and the editors' boxes, as the manifest's columns."""

from typing import Any

import cv2
import numpy as np

from wellframed.boxes import Box, Floats
from wellframed.records import Bars, Decision, Flag
from wellframed.settings import CropSettings
from wellframed.stages.base import Stage, WorkItem
from wellframed.stages.page_fields import page_fields


class Describe(Stage):
    name = "describe"

    def __init__(self, settings: CropSettings) -> None:
        self._settings = settings

    def is_needed(self, item: WorkItem) -> bool:
        return item.decision is not None

    def process(self, item: WorkItem) -> None:
        decision, view, needs = item.decision, item.view, item.needs
        assert decision is not None and view is not None
        item.details = {
            "people": [vars(person) for person in decision.people],
            "subjects": [vars(subject) for subject in decision.subjects],
            "regions": [vars(region) for region in decision.regions],
        }
        if needs.maps:
            maps = {"saliency_map": decision.saliency, "heatmap": decision.heatmap}
            item.maps = {name: _png(grey) for name, grey in maps.items() if grey is not None}
        for name in needs.due:
            rendition, columns = self._settings.outputs[name], dict[str, Any]()
            box, bars = needs.kept_boxes.get(name), needs.kept_bars.get(name)
            if box is None:
                box, score, flags, bars = self._crop(item, decision, needs.crop_of[name])
                columns = {**box._asdict(), "score": score, "flags": [*flags, *item.photo_flags]}
                columns["bars"] = bars and list(bars)
            item.crops[name] = columns | page_fields(
                view, decision, box, rendition, bars, with_placeholder=self._settings.placeholder
            )
        item.view = item.decision = None

    def _crop(
        self, item: WorkItem, decision: Decision, name: str
    ) -> tuple[Box, float | None, tuple[Flag, ...], Bars | None]:
        """An editor's own box goes before the model's, and has no score."""
        size, rendition = item.photo_size, self._settings.outputs[name]
        assert size is not None
        if (override := item.needs.overrides.get(name)) and override.fixes(rendition, size):
            box = override.region(size)
            return box, None, (Flag.PADDED,) if rendition.pads(box) else (), None
        crop = decision.crops[item.needs.decide.index(name)]
        return crop.box, crop.score, crop.flags, crop.bars


def _png(grey: Floats) -> bytes:
    return cv2.imencode(".png", np.rint(grey.clip(0, 1) * 255).astype(np.uint8))[1].tobytes()
