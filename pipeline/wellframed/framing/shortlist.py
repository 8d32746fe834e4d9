"""The windows worth scoring for one target, each with its cost in points of score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wellframed.boxes import Floats, Size, iou, widest_window
from wellframed.framing.costs import bystander_costs, figure_costs, risk_costs, subject_costs
from wellframed.framing.focus import cast_for, focus_for, own_aspect, padded_window
from wellframed.framing.heads import NO_BOXES, Constraints, Detections, heads_to_hold
from wellframed.framing.windows import (
    Focus,
    aspects_for,
    resolution_flags,
    smallest_zoom,
    snap,
    windows_around,
    windows_holding,
)
from wellframed.records import Crop, Flag, Framing, Subject, Target

OUT_OF_REACH = 0.6  # no score makes up for costing this much more than the cheapest window
MOST_AVOIDED = 3
OFF_CENTRE = 8.0  # for a close framing that is a whole side away from its focus
WIDE, NEARLY_CLOSE = 0.75, 0.85  # zooms
ALIKE = 0.75  # IoU from which two crops are not distinct

Judge = Callable[[Floats], Floats]  # [N, 4] -> [N]


@dataclass(frozen=True)
class Shortlist:
    size: Size
    target: Target
    windows: Floats  # [N, 4]
    costs: Floats  # [N]
    flags: tuple[Flag, ...]
    wider: "Shortlist | None" = None  # with those that lose too much subject to be the best

    def wide(self) -> "Shortlist":
        """Without the close windows."""
        chosen = self._zooms(self.windows) > WIDE
        return replace(self, windows=self.windows[chosen], costs=self.costs[chosen])

    def goes_closer(self, best_wide: Crop) -> bool:
        """Whether the best wide window is among their closest, so that a closer one may beat it."""
        zooms = self._zooms(np.vstack([self.windows, best_wide.box]))
        return bool(zooms.min() <= WIDE and zooms[-1] < NEARLY_CLOSE)

    def _zooms(self, windows: Floats) -> Floats:
        """Relative to the widest of those offered."""
        spans = ((windows[:, 2:] - windows[:, :2]) / self.size).max(1)
        zooms: Floats = spans / spans.max()
        return zooms

    def best(self, scores: Floats, merits: Floats | None = None) -> Crop:
        """With `merits` those choose, and the score is only reported."""
        index = int(((scores if merits is None else merits) - self.costs).argmax())
        box = snap(self.windows[index], self.size, self.target)
        padded = (Flag.PADDED,) if self.target.needs_bars(box) else ()
        flags = self.flags + padded + resolution_flags(box, self.target)
        return Crop(box, float(scores[index]), flags)

    def runners_up(self, first: Crop, score: Judge, merit: Judge | None = None) -> tuple[Crop, ...]:
        """Up to the target's count with `first`: each the best that is unlike all before it."""
        if self.target.count == 1:
            return ()
        pool = self.wider or self
        scores = score(pool.windows)
        merits = scores if merit is None else merit(pool.windows)
        boxes = np.array([snap(one, self.size, self.target) for one in pool.windows], float)
        crops, free = [first], np.ones(len(boxes), bool)
        while len(crops) < self.target.count:
            free &= iou(boxes, np.array([crops[-1].box], float))[:, 0] < ALIKE
            if not free.any():
                break
            rest = replace(pool, windows=pool.windows[free], costs=pool.costs[free])
            crops.append(rest.best(scores[free], merits[free]))
        return tuple(crops[1:])


def shortlist(
    cast: Detections,
    subject_map: Floats,
    size: Size,
    target: Target,
    subjects: Sequence[Subject] = (),
) -> Shortlist:
    """`subjects` are what a close framing shows if there is no person for it."""
    cast = cast_for(target.framing, cast, subjects)
    keep = NO_BOXES if target.keep is None else np.array([target.keep], float)
    aspect = aspects_for(size, target.aspect)[0]
    hold = heads_to_hold(cast, size, aspect, keep)
    if not _fits(keep, size, aspect) or (target.pad and hold.flags):
        return Shortlist(
            size, target, padded_window(cast, size, aspect, keep)[None], np.zeros(1), ()
        )

    avoid = cast.heads[~hold.kept][:MOST_AVOIDED]
    focus = focus_for(target, cast, hold, subjects)
    if focus is None:
        windows = _open_windows(cast, hold, keep, avoid, size, target)
        costs: Floats = figure_costs(windows, cast, size) + risk_costs(windows, cast, size)
    else:
        aspect = target.aspect or own_aspect(focus, size, target.size)
        least = smallest_zoom(size, aspect, target.size)
        windows = windows_around(focus, hold, avoid, size, aspect, least)
        costs = OFF_CENTRE * _off_centre(windows, focus)
    costs = costs + bystander_costs(windows, cast, ~hold.kept)
    # People go first, so that no subject can buy a sliced face.
    fair = costs <= costs.min() + OUT_OF_REACH
    windows = windows[fair]
    costs = costs[fair] + subject_costs(windows, subject_map, size)
    near = costs <= costs.min() + OUT_OF_REACH
    wider = Shortlist(size, target, windows, costs, hold.flags)
    return replace(wider, windows=windows[near], costs=costs[near], wider=wider)


def _fits(keep: Floats, size: Size, aspect: float) -> bool:
    return bool((keep[:, 2:] - keep[:, :2] <= np.ceil(widest_window(size, aspect))).all())


def _open_windows(
    cast: Detections, hold: Constraints, keep: Floats, avoid: Floats, size: Size, target: Target
) -> Floats:
    """Every shape, zoom and place that the target leaves to the scorer."""
    first, *others = aspects_for(size, target.aspect)
    if target.framing == Framing.WIDEST:
        return windows_holding(hold, avoid, size, first, least=1)
    windows = [windows_holding(hold, avoid, size, first, smallest_zoom(size, first, target.size))]
    # A free shape has no reason to lose a head or to enlarge: the photo's own does neither.
    for aspect in others:
        own = heads_to_hold(cast, size, aspect, keep)
        least = smallest_zoom(size, aspect, target.size)
        as_good = own.flags == hold.flags and (own.kept == hold.kept).all()
        if as_good and least <= 1 and _fits(keep, size, aspect):
            windows.append(windows_holding(own, avoid, size, aspect, least))
    return np.concatenate(windows)


def _off_centre(windows: Floats, focus: Focus) -> Floats:
    """In the window's sides, along the axes where the focus fits."""
    sides = windows[:, 2:] - windows[:, :2]
    away: Floats = (np.abs(windows[:, :2] - focus.corner(sides)) / sides * focus.fits(sides)).sum(1)
    return away
