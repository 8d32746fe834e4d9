"""What a target allows in one photo: the windows' shape, their zoom and where they may lie."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from wellframed.boxes import Box, Size, widest_window
from wellframed.framing.focus import Focus
from wellframed.records import Framing, Target

FREE_ASPECTS = (2 / 3, 3 / 4, 1.0, 4 / 3, 3 / 2, 16 / 9)
MAX_CLOSE_ASPECT = 16 / 9  # for a close framing of free shape, either way up
MAX_SHIFT = 0.12  # how far a close framing may leave its centre to miss a face, in its own side
ENLARGED_ANYWAY = 1.05  # a photo that falls short of its thumbnail by less still looks sharp

Pair = tuple[float, float]  # x, y


class Constraints(NamedTuple):
    """One search for a window of one ratio. A batch stacks these as an array [C, 8, 2]."""

    sides: Pair  # of the largest window
    zooms: Pair  # the smallest zoom that is allowed, and the zoom that smaller ones are raised to
    first: Pair  # every window lies between this corner
    last: Pair  # and this one
    keep_first: Pair  # and holds the box between this corner
    keep_last: Pair  # and this one, which is reversed where there is nothing to keep
    ideal: Pair  # the best top left corner for the largest window, in a centred framing
    pull: Pair  # 1 along each axis where `ideal` applies, otherwise 0


def constraints_for(size: Size, target: Target, focus: Focus | None) -> list[Constraints]:
    """One search for each ratio that the target leaves open."""
    if focus is not None:
        aspect = target.aspect or _own_aspect(focus, size, target.least_size)
        return [_close(size, target, aspect, focus)]
    own = target.aspect or size[0] / size[1]
    if target.framing == Framing.WIDEST:
        return [_open(size, target, own, min_zoom=1)]
    searches = [_open(size, target, own, _open_zoom(size, own, target))]
    # A free shape never needs to enlarge or to pad where the photo's own ratio would not.
    for aspect in FREE_ASPECTS if target.aspect is None else ():
        min_zoom = smallest_zoom(size, aspect, target.least_size)
        if min_zoom <= 1 and fits(target.keep, size, aspect):
            searches.append(_open(size, target, aspect, min_zoom))
    return searches


def fits(box: Box | None, size: Size, aspect: float) -> bool:
    """Whether some window of this ratio holds the box."""
    if box is None:
        return True
    width, height = widest_window(size, aspect)
    return box.width <= math.ceil(width) and box.height <= math.ceil(height)


def smallest_zoom(size: Size, aspect: float, bounds: Pair | None) -> float:
    """The fraction of the widest window's side below which pixels would need enlarging.

    It is over 1 if even the widest window's would.
    """
    if bounds is None:
        return 0.0
    width, height = widest_window(size, aspect)
    return min(bounds[0] / width, bounds[1] / height)


def _open_zoom(size: Size, aspect: float, target: Target) -> float:
    """The smallest zoom that the model may choose.

    With no limit named, a photo that is enlarged in any case is cropped for its looks alone.
    """
    zoom = smallest_zoom(size, aspect, target.least_size)
    return 0 if zoom > ENLARGED_ANYWAY and target.enlarge is None else min(zoom, 1)


def centred(search: Constraints, box: Box, axes: Sequence[bool]) -> Constraints:
    """The search, drawn to the middle of the box along these axes."""
    x, y = ((box[axis] + box[axis + 2] - search.sides[axis]) / 2 for axis in (0, 1))
    return search._replace(ideal=(x, y), pull=(float(axes[0]), float(axes[1])))


def _open(size: Size, target: Target, aspect: float, min_zoom: float) -> Constraints:
    """The scorer is free to zoom and to place the window."""
    sides = widest_window(size, aspect)
    keep = target.keep or (*size, 0, 0)
    if target.keep is not None:
        needed = max(target.keep.width / sides[0], target.keep.height / sides[1])
        min_zoom = max(min_zoom, min(needed, 1))
    return Constraints(sides, (min_zoom, 0), (0, 0), size, keep[:2], keep[2:], (0, 0), (0, 0))


def _close(size: Size, target: Target, aspect: float, focus: Focus) -> Constraints:
    """The one zoom that just shows the focus. Where the widest window is too short, it slides."""
    box, widest = focus.box.tolist(), widest_window(size, aspect)
    needed = max((box[2] - box[0]) / widest[0], (box[3] - box[1]) / widest[1])
    zoom = min(max(needed, smallest_zoom(size, aspect, target.least_size)), 1)
    axes = []
    for axis, spare_before in enumerate((0.5, focus.spare_above)):
        start, end, side = box[axis], box[axis + 2], zoom * widest[axis]
        ideal = start - spare_before * (side - (end - start))
        pull = side >= end - start - 1e-6
        if pull:
            start, end = ideal - MAX_SHIFT * side, ideal + (1 + MAX_SHIFT) * side
        first, last = min(max(start, 0), size[axis] - side), max(min(end, size[axis]), side)
        axes.append((side, first, last, ideal, float(pull)))
    sides, first, last, ideal, pull = zip(*axes, strict=True)
    keep = target.keep or (*size, 0, 0)
    return Constraints(sides, (0, 1), first, last, keep[:2], keep[2:], ideal, pull)


def _own_aspect(focus: Focus, size: Size, bounds: Pair | None) -> float:
    """The ratio for a close framing of free shape: its content's, within sensible limits."""
    x1, y1, x2, y2 = focus.box.tolist()
    shortest = max(x2 - x1, y2 - y1) / MAX_CLOSE_ASPECT
    aspect: float = min(max(x2 - x1, shortest), size[0]) / min(max(y2 - y1, shortest), size[1])
    return size[0] / size[1] if smallest_zoom(size, aspect, bounds) > 1 else aspect
