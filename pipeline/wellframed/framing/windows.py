"""Windows of a target's shape, and their way to whole pixels."""

import math
from dataclasses import dataclass

import numpy as np

from wellframed.boxes import Box, Floats, Size, widest_window
from wellframed.framing.heads import Constraints
from wellframed.records import Flag, Target

ZOOMS = (1.0, 0.9, 0.8, 0.7, 0.6)  # shares of the widest window's side
STEP = 1 / 5  # between neighbouring windows, in their own side
MOST_STEPS = 8  # along one axis; the widest window, which has only one, gets FINER times more
FINER = 4
FREE_ASPECTS = (2 / 3, 3 / 4, 1.0, 4 / 3, 3 / 2, 16 / 9)
SWAY = 0.12  # how far a close framing may leave its centre to miss a face, in its own side


@dataclass(frozen=True)
class Focus:
    """What a close framing shows. It may reach beyond the photo."""

    box: Floats  # [4]
    spare_above: float = 0.5  # the share of a taller window's spare height that goes above

    def corner(self, sides: Floats) -> Floats:
        """Where windows with these sides ([..., 2]) would best begin."""
        spare = sides - (self.box[2:] - self.box[:2])
        corner: Floats = self.box[:2] - spare * (0.5, self.spare_above)
        return corner

    def fits(self, sides: Floats) -> np.ndarray:
        """For each axis, whether a window is long enough for it."""
        return sides >= self.box[2:] - self.box[:2] - 1e-6


def aspects_for(size: Size, aspect: float | None) -> list[float]:
    """A free shape tries the photo's own ratio first."""
    return [size[0] / size[1], *FREE_ASPECTS] if aspect is None else [aspect]


def windows_holding(
    hold: Constraints, avoid: Floats, size: Size, aspect: float, least: float
) -> Floats:
    """[N, 4] windows of one ratio, zoomed no further than `least`, that all contain the hold.

    Beside a grid of places come those that just miss each box of `avoid` ([M, 4]).
    """
    widest = widest_window(size, aspect)
    windows = []
    for zoom in ZOOMS:
        sides = zoom * widest[0], zoom * widest[1]
        cramped = hold.roomy is not None and (hold.roomy[2:] - hold.roomy[:2] > sides).any()
        if zoom < 1 and (zoom < least or cramped):
            break
        starts = []
        for axis in (0, 1):
            first, last = _reach(hold, axis, sides[axis], size[axis])
            grid = _grid(first, last, sides[axis], FINER if zoom == 1 else 1)
            starts.append(np.concatenate([grid, _misses(avoid, axis, sides[axis], first, last)]))
        windows.append(_windows_at(starts, sides))
    return np.concatenate(windows)


def windows_around(
    focus: Focus, hold: Constraints, avoid: Floats, size: Size, aspect: float, least: float
) -> Floats:
    """Like `windows_holding`, at the one zoom that just shows the focus.

    Along an axis where even the widest window is too short, they slide over the focus.
    """
    widest = np.array(widest_window(size, aspect))
    sides = widest * min(max(*(focus.box[2:] - focus.box[:2]) / widest, least), 1)
    starts = []
    for axis, side in enumerate(sides):
        reach = _reach(hold, axis, side, size[axis])
        if focus.fits(sides)[axis]:
            places = np.clip(focus.corner(sides)[axis] + side * np.array([0, -SWAY, SWAY]), *reach)
            grid, (first, last) = places[:1], places[1:]
        else:
            first, last = np.clip([focus.box[axis], focus.box[axis + 2] - side], *reach)
            grid = _grid(first, last, side, FINER)
        starts.append(np.concatenate([grid, _misses(avoid, axis, side, first, last)]))
    return _windows_at(starts, (sides[0], sides[1]))


def _reach(hold: Constraints, axis: int, side: float, limit: int) -> tuple[float, float]:
    """The first and last place where a window that contains the hold can start."""
    first, last = 0.0, max(limit - side, 0.0)
    if hold.tight is None or hold.roomy is None:
        return first, last
    (start, end), (roomy_start, roomy_end) = hold.tight[axis::2], hold.roomy[axis::2]
    if roomy_end - roomy_start <= side:
        return max(first, roomy_end - side), min(last, roomy_start)
    # Not all the room can be had: each end gives up the same share of its own.
    room, spare = roomy_end - roomy_start - (end - start), side - (end - start)
    before = (start - roomy_start) / room if spare > 0 else 0.5
    only = min(max(start - before * spare, first), last)
    return only, only


def _grid(first: float, last: float, side: float, finer: int) -> Floats:
    steps = min(math.ceil(finer * (last - first) / (STEP * side) - 0.01), finer * MOST_STEPS)
    return first + (last - first) * np.arange(steps + 1) / max(steps, 1)


def _misses(avoid: Floats, axis: int, side: float, first: float, last: float) -> Floats:
    misses = np.concatenate([avoid[:, axis] - side, avoid[:, axis + 2]])
    within: Floats = misses[(first < misses) & (misses < last)]
    return within


def _windows_at(starts: list[Floats], sides: tuple[float, float]) -> Floats:
    xs, ys = starts
    corners = np.stack([np.tile(xs, len(ys)), np.repeat(ys, len(xs))], axis=1)
    return np.hstack([corners, corners + sides])


def smallest_zoom(size: Size, aspect: float, bounds: Size | None) -> float:
    """The share of the widest window's side below which pixels would need enlarging.

    Over 1 if even the widest window's would.
    """
    if bounds is None:
        return 0.0
    width, height = widest_window(size, aspect)
    return min(bounds[0] / width, bounds[1] / height)


def snap(window: Floats, size: Size, target: Target) -> Box:
    """The nearest box of whole pixels that holds the target's region to keep.

    Sides are rounded, not corners, to keep the ratio.
    """
    spans = []
    for axis, limit in enumerate(size):
        near, far = (float(edge) for edge in window[axis::2])
        keep_start, keep_end = target.keep[axis::2] if target.keep else (limit, 0)
        side = min(max(round(far - near), keep_end - keep_start, 1), limit)
        start = min(max(round((near + far - side) / 2), keep_end - side), keep_start)
        start = min(max(start, 0), limit - side)
        spans.append((start, start + side))
    (x1, x2), (y1, y2) = spans
    return Box(x1, y1, x2, y2)


def resolution_flags(box: Box, target: Target) -> tuple[Flag, ...]:
    if target.size is None:
        return ()
    short = box.width < target.size[0], box.height < target.size[1]
    fitted_inside = target.aspect is None or target.needs_bars(box)
    return (Flag.LOW_RESOLUTION,) if (all(short) if fitted_inside else any(short)) else ()
