"""The paper's protocol: the best-scored of a fixed set of candidates, with no rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from wellframed.boxes import Floats
from wellframed.framing.protocols import dense_windows, grid_anchors
from wellframed.framing.windows import snap
from wellframed.models.base import Model
from wellframed.records import Crop, Decision, Target, View


@dataclass(frozen=True)
class TopOne:
    """A `Model`. Anchors come in no set ratio, so a target that has one gets dense windows."""

    model: Model
    anchors: bool

    def score(self, view: View, boxes: Floats) -> Floats:
        return self.model.score(view, boxes)

    def decide(self, views: Sequence[View], targets: Sequence[Target]) -> list[Decision]:
        return [
            replace(decision, crops=tuple(self._best(view, target) for target in targets))
            for view, decision in zip(views, self.model.decide(views, []), strict=True)
        ]

    def _best(self, view: View, target: Target) -> Crop:
        windows = grid_anchors(view.size)
        if not (self.anchors and target.aspect is None and len(windows)):
            windows = dense_windows(view.size, target.aspect)
        scores = self.score(view, windows)
        return Crop(snap(windows[scores.argmax()], view.size, target), float(scores.max()))
