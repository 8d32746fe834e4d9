"""The windows that a search tries, and their way to whole pixels."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wellframed.boxes import Box, Floats, Mask, Size
from wellframed.framing.constraints import MAX_SHIFT, Constraints
from wellframed.records import Bars, Flag, Target

ZOOMS = (1.0, 0.9, 0.8, 0.7, 0.6)  # fractions of the widest window's side
# Ever finer grids. Each gives, for every zoom, how many places are tried along the axis on which
# the widest window slides, and how many across it.
GRIDS = (
    ((9, 1), (3, 3), (3, 3), (3, 3), (3, 3)),
    ((17, 1), (5, 3), (5, 3), (5, 3), (5, 3)),
    ((33, 1), (9, 3), (5, 5), (9, 3), (9, 3)),
    ((65, 1), (9, 3), (9, 5), (9, 3), (9, 3)),
    ((129, 1), (9, 3), (9, 5), (9, 3), (9, 3)),
)


def _template() -> Floats:
    """[3, N]: each window's zoom, and its place along and across, from -1 to 1.

    Coarse places come before the finer ones between them, so that the first few are well spread.
    """
    windows = []
    for grid in GRIDS:
        for zoom, counts in zip(ZOOMS, grid, strict=True):
            axes = (sorted(np.linspace(-1, 1, n), key=abs) if n > 1 else [0] for n in counts)
            windows += [(zoom, *place) for place in itertools.product(*axes)]
    return np.array(list(dict.fromkeys(windows)), np.float32).T.copy()


_TEMPLATE = _template()
_PLACES = np.stack([_TEMPLATE[1:], _TEMPLATE[:0:-1]], axis=1)  # [x and y, sliding axis, N]


class Windows(NamedTuple):
    """The N windows of each of C searches. Edges come first, so that each is one plain array."""

    edges: Floats  # [4, C, N]: x1, y1, x2, y2
    zooms: Floats  # [C, N]
    allowed: Mask  # [C, N]
    largest: Floats  # [2, C]: the sides of each search's largest window
    off_centre: Floats  # [C, N]: how far a close framing is from its ideal place, in its own sides


def windows_for(searches: Sequence[Constraints]) -> Windows:
    stacked = np.array(searches, np.float32).transpose(1, 2, 0)[..., None]  # [8, 2, C, 1]
    largest, (min_zoom, raised_to), first, last, keep_first, keep_last, ideal, pull = stacked
    largest = np.maximum(largest, 1e-3)  # an absurd ratio would round a side to zero
    zooms = np.maximum(_TEMPLATE[0], raised_to)
    sides = largest * zooms
    lowest = np.maximum(first, keep_last - sides)
    highest = np.maximum(np.minimum(last - sides, keep_first), lowest)
    play = ((last - first) / largest)[..., 0]
    places = _PLACES[:, (play[1] > play[0]).astype(np.intp)]
    corners = (lowest + highest + places * (highest - lowest)) / 2
    off_centre = np.zeros_like(zooms)
    if pull.any():
        ideal = ideal + (largest - sides) / 2  # a smaller window has the same centre
        around = np.clip(ideal + places * MAX_SHIFT * sides, lowest, highest)
        corners = np.where(pull, around, corners)
        off_centre = (pull * np.abs(corners - ideal) / sides).sum(0)
    edges = np.concatenate([corners, corners + sides])
    return Windows(edges, zooms, zooms >= min_zoom, largest[..., 0], off_centre)


def snap(window: Floats | Sequence[float], size: Size, target: Target) -> Box:
    """The nearest box of whole pixels that holds the target's box to keep.

    Sides are rounded, not corners, to keep the ratio.
    """
    x1, y1, x2, y2 = map(float, window)
    keep = target.keep or (*size, 0, 0)
    left, width = _snap_axis(x1, x2, size[0], keep[0], keep[2])
    top, height = _snap_axis(y1, y2, size[1], keep[1], keep[3])
    return Box(left, top, left + width, top + height)


def _snap_axis(near: float, far: float, limit: int, keep_start: int, keep_end: int) -> Size:
    side = min(max(round(far - near), keep_end - keep_start, 1), limit)
    start = min(max(round((near + far - side) / 2), keep_end - side), keep_start)
    return min(max(start, 0), limit - side), side


def resolution_flags(box: Box, target: Target, bars: Bars | None = None) -> tuple[Flag, ...]:
    if target.size is None:
        return ()
    left, top, right, bottom = bars or (0, 0, 0, 0)
    wanted = round(target.size[0] * (1 - left - right)), round(target.size[1] * (1 - top - bottom))
    short = box.width < wanted[0], box.height < wanted[1]
    fitted_inside = target.aspect is None or bars is not None or target.needs_bars(box)
    return (Flag.LOW_RESOLUTION,) if (all(short) if fitted_inside else any(short)) else ()
