"""Windows of a target's shape, and their way to whole pixels."""

import math

import numpy as np

from wellframed.boxes import Box, Floats, Size, to_box, widest_window
from wellframed.candidates.heads import Hold
from wellframed.records import Flag, Target

ZOOMS = (1.0, 0.9, 0.8, 0.7, 0.6)  # shares of the widest window's side
STEP = 1 / 8  # between neighbouring windows, in their own side
MOST_STEPS = 10  # along one axis; the widest window, which has only one, gets FINER times more
FINER = 3
FREE_ASPECTS = (2 / 3, 3 / 4, 1.0, 4 / 3, 3 / 2, 16 / 9)


def aspects_for(size: Size, aspect: float | None) -> list[float]:
    """A free shape tries the photo's own ratio first."""
    return [size[0] / size[1], *FREE_ASPECTS] if aspect is None else [aspect]


def windows_holding(hold: Hold, avoid: Floats, size: Size, aspect: float, least: float) -> Floats:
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
        xs, ys = (
            _starts(hold, avoid, axis, sides[axis], size[axis], FINER if zoom == 1 else 1)
            for axis in (0, 1)
        )
        corners = np.stack([np.tile(xs, len(ys)), np.repeat(ys, len(xs))], axis=1)
        windows.append(np.hstack([corners, corners + sides]))
    return np.concatenate(windows)


def _starts(hold: Hold, avoid: Floats, axis: int, side: float, limit: int, finer: int) -> Floats:
    first, last = 0.0, max(limit - side, 0.0)
    if hold.tight is not None and hold.roomy is not None:
        (start, end), (roomy_start, roomy_end) = hold.tight[axis::2], hold.roomy[axis::2]
        if roomy_end - roomy_start > side:
            # Not all the room can be had: each end gives up the same share of its own.
            share = (side - (end - start)) / max(roomy_end - roomy_start - (end - start), 1e-9)
            return np.array([min(max(start - share * (start - roomy_start), first), last)])
        first, last = max(first, roomy_end - side), min(last, roomy_start)
    steps = min(math.ceil(finer * (last - first) / (STEP * side) - 0.01), finer * MOST_STEPS)
    grid = first + (last - first) * np.arange(steps + 1) / max(steps, 1)
    misses = np.concatenate([avoid[:, axis] - side, avoid[:, axis + 2]])
    starts: Floats = np.concatenate([grid, misses[(first < misses) & (misses < last)]])
    return starts


def smallest_zoom(size: Size, target: Target) -> float:
    """The share of the widest window's side below which pixels would need enlarging; at most 1."""
    if target.aspect is None or target.size is None:
        return 0.0
    return min(target.size[0] / widest_window(size, target.aspect)[0], 1.0)


def snap(window: Floats, size: Size, target: Target) -> Box:
    """The nearest box of whole pixels. Sides are rounded, not corners, to keep the ratio."""
    if target.aspect is None:
        return to_box(window, size)
    x1, y1, x2, y2 = (float(value) for value in window)
    width = min(max(round(x2 - x1), 1), size[0])
    height = min(max(round(y2 - y1), 1), size[1])
    left = min(max(round((x1 + x2 - width) / 2), 0), size[0] - width)
    top = min(max(round((y1 + y2 - height) / 2), 0), size[1] - height)
    return Box(left, top, left + width, top + height)


def resolution_flags(box: Box, target: Target) -> tuple[Flag, ...]:
    enlarged = target.size and (box.width < target.size[0] or box.height < target.size[1])
    return (Flag.LOW_RESOLUTION,) if enlarged else ()
