"""The model with no weights: crops and subjects from GBVS saliency alone."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wellframed.boxes import Floats, Indices, Size, area, clip, frame, mass_fraction
from wellframed.errors import WellframedError
from wellframed.framing.choice import choose, is_distinct
from wellframed.framing.constraints import smallest_zoom
from wellframed.framing.regions import Detections
from wellframed.framing.windows import resolution_flags, snap
from wellframed.models.remote import Device
from wellframed.records import Crop, Decision, Framing, Target, View
from wellframed.saliency.channels import PHOTO_SIDE
from wellframed.saliency.maps import map_size
from wellframed.saliency.method import SaliencySettings, find_subjects, saliency_map
from wellframed.saliency.thumbnail import fixed_window, free_window

REVISION = 1  # raise it when a change to the code moves boxes, so that catalogues are redone


@dataclass(frozen=True)
class GbvsSpec:
    settings: SaliencySettings = field(default_factory=SaliencySettings)

    @classmethod
    def named(cls, name: str) -> "GbvsSpec":
        """`gbvs`, or like `gbvs:0.9` with the fraction of the saliency that a crop holds."""
        if ":" not in name:
            return cls()
        try:
            return cls(SaliencySettings(thumbnail_share=float(name.partition(":")[2])))
        except ValueError:
            raise WellframedError(f"{name!r} needs a fraction from 0 to 1, like gbvs:0.9") from None

    @property
    def identity(self) -> str:
        digest = hashlib.sha256(self.settings.model_dump_json().encode()).hexdigest()
        return f"gbvs-{REVISION}-{digest[:12]}"

    def view_size(self, size: Size) -> Size:
        return map_size(size, PHOTO_SIDE)

    def load(self, device: Device = None, threads: int | None = None) -> "GbvsModel":
        """It runs on the CPU whatever the device."""
        return GbvsModel(self.settings)


@dataclass(frozen=True)
class GbvsModel:
    settings: SaliencySettings

    def decide(self, views: Sequence[View], targets: Sequence[Target]) -> list[Decision]:
        return [self._decide(view, targets) for view in views]

    def score(self, view: View, boxes: Floats) -> Floats:
        """A box's fraction of the saliency less its fraction of the photo, from -1 to 1."""
        return _excess_saliency(saliency_map(view.pixels, self.settings), view.size, boxes)

    def _decide(self, view: View, targets: Sequence[Target]) -> Decision:
        saliency = saliency_map(view.pixels, self.settings)
        subjects = find_subjects(saliency, view.size, self.settings)
        photo = Detections(view.size, subjects=subjects, surround=view.surround)
        ranked = [self._crops(saliency, photo, target) for target in targets]
        return Decision(
            crops=tuple(crops[0] for crops in ranked),
            people=(),
            subjects=tuple(photo.subjects),
            saliency=saliency,
            heatmap=None,
            runners_up=tuple(crops[1:] for crops in ranked),
        )

    def _crops(self, saliency: Floats, photo: Detections, target: Target) -> tuple[Crop, ...]:
        """The paper's search has no framing, backdrop, box to keep or second best: `choose` has."""

        def scorer(_: Indices, windows: Floats) -> Floats:
            return _excess_saliency(saliency, photo.size, windows)[:, None].repeat(2, axis=1)

        if target.framing != Framing.AUTO or target.keep is not None or any(photo.surround):
            return choose([photo], [target], scorer)[0][0]
        best = self._searched(saliency, photo.size, target)
        if target.count == 1:
            return (best,)
        # Twice as many are asked for, since some may be like the search's own.
        others = choose([photo], [replace(target, count=2 * target.count)], scorer)[0][0]
        return (best, *(one for one in others if is_distinct(one.box, [best])))[: target.count]

    def _searched(self, saliency: Floats, size: Size, target: Target) -> Crop:
        fraction = self.settings.thumbnail_share
        if target.aspect is None:
            window = free_window(saliency, size, fraction, target.size or (1, 1))
        else:
            min_zoom = min(smallest_zoom(size, target.aspect, target.least_size), 1)
            window = fixed_window(saliency, size, fraction, target.aspect, min_zoom)
        box = snap(window, size, target)
        score = _excess_saliency(saliency, size, np.array([box], dtype=np.float64))[0]
        return Crop(box, float(score), resolution_flags(box, target))


def _excess_saliency(saliency: Floats, size: Size, boxes: Floats) -> Floats:
    windows = clip(boxes, size) / frame(size)
    # The tiny constant makes a flat photo score 0 everywhere.
    return mass_fraction(saliency + 1e-9, windows) - area(windows)
