"""The windows worth scoring for one target, each with its cost in points of score."""

from dataclasses import dataclass

import numpy as np

from wellframed.boxes import Floats, Size, area, frame, mass_share, share_inside
from wellframed.candidates.heads import WHOLE, Cast, heads_to_hold
from wellframed.candidates.windows import (
    aspects_for,
    resolution_flags,
    smallest_zoom,
    snap,
    windows_holding,
)
from wellframed.records import Crop, Flag, Target

SLICED_HEAD = 4.0
LOST_HEAD = 0.3
LOST_SUBJECT = 4.0  # for all of it
OUT_OF_REACH = 1.0  # no score makes up for costing this much more than the cheapest window
SALIENT = 0.3  # fainter parts of the subject map count for nothing
NOTICEABLE_HEAD = 0.1  # of the window's side: slicing a smaller head matters less
MOST_AVOIDED = 3


@dataclass(frozen=True)
class Shortlist:
    size: Size
    target: Target
    windows: Floats  # [N, 4]
    costs: Floats  # [N]
    flags: tuple[Flag, ...]

    def best(self, scores: Floats) -> Crop:
        index = int((scores - self.costs).argmax())
        box = snap(self.windows[index], self.size, self.target)
        return Crop(box, float(scores[index]), self.flags + resolution_flags(box, self.target))


def shortlist(cast: Cast, subject_map: Floats, size: Size, target: Target) -> Shortlist:
    aspects = aspects_for(size, target.aspect)
    holds = [heads_to_hold(cast, size, aspect) for aspect in aspects]
    # A free shape has no reason to lose a head: the photo's own, which comes first, holds all.
    first = holds[0]
    avoid = cast.heads[~first.kept][:MOST_AVOIDED]
    windows = np.concatenate(
        [
            windows_holding(hold, avoid, size, aspect, smallest_zoom(size, target))
            for aspect, hold in zip(aspects, holds, strict=True)
            if hold.flags == first.flags and (hold.kept == first.kept).all()
        ]
    )
    costs = _bystander_costs(windows, cast, ~first.kept)
    # People go first, so that no subject can buy a sliced face.
    fair = costs <= costs.min() + OUT_OF_REACH
    windows = windows[fair]
    costs = costs[fair] + LOST_SUBJECT * _subject_lost(windows / frame(size), subject_map)
    near = costs <= costs.min() + OUT_OF_REACH
    return Shortlist(size, target, windows[near], costs[near], first.flags)


def _bystander_costs(windows: Floats, cast: Cast, others: np.ndarray) -> Floats:
    """For the heads that need not be held: best all in, next best all out."""
    heads = cast.heads[others]
    inside = share_inside(windows, heads)
    sliced = (inside > 1 - WHOLE) & (inside < WHOLE)
    lost = inside < WHOLE
    noticeable = np.minimum(np.sqrt(area(heads) / area(windows)[:, None]) / NOTICEABLE_HEAD, 1)
    weights = noticeable**2 * np.where(cast.prominent, 1, cast.confidence**2)[others]
    costs: Floats = (weights * (SLICED_HEAD * sliced + LOST_HEAD * lost)).sum(1)
    return costs


def _subject_lost(windows: Floats, subject_map: Floats) -> Floats:
    """The share of the salient subjects outside each window, less where the map is unsure."""
    salient = np.where(subject_map > SALIENT, subject_map, 0)
    certainty = float((salient**2).sum() / max(salient.sum(), 1e-9))
    return certainty**2 * (1 - mass_share(salient, windows))
