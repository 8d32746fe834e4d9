"""What crops lose of labelled regions, as docs/evaluation.md defines it.

The numbers here are part of the measures' definitions. They are not settings to tune.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wellframed.boxes import (
    Floats,
    Mask,
    Size,
    area,
    fraction_inside,
    frame,
    grow,
    hull,
    iou,
    to_box,
    widest_window,
)
from wellframed.labels.example import ANIMAL_HEAD, FACE, TEXT, PeopleLabels, RegionLabels
from wellframed.records import Crop, Flag, Region, RegionKind, View

SIZES = ((160, 160), (192, 108), (81, 144), (210, 70))
KEPT, SHOWN = 0.9, 0.1  # of a box's area: under the first it is lost, and between them sliced
MIN_SIZE = 0.05  # of the photo's short side, for faces and words
SMALL_FACE = 0.1  # likewise
OF_LARGEST = 0.5
MIN_IOU = 0.3  # between a labelled box and the region that finds it
MIN_WORD_COVER = 0.5  # of a word, by the line that finds it
NOT_ALARMS = {Flag.LOW_RESOLUTION, Flag.PADDED}
REGION_KINDS = {FACE: RegionKind.HEAD, TEXT: RegionKind.TEXT, ANIMAL_HEAD: RegionKind.ANIMAL_HEAD}

MIDDLE = np.array([0.25, 0.35, -0.25, -0.2])  # of a head or face: clear of most hair and background
LUMA = np.array([0.299, 0.587, 0.114])


class Losses(NamedTuple):
    """Of one case. A measure is None where the case does not count towards it."""

    cut: bool | None
    sliced: bool
    silent: bool
    false_alarms: bool | None
    padded: bool


def prominent_heads(people: PeopleLabels, size: Size) -> Floats:
    areas = area(people.bodies[~people.guessed])
    prominent = (areas >= 0.04 * size[0] * size[1]) & (areas >= 0.4 * areas.max(initial=0))
    heads: Floats = people.heads[~people.guessed][prominent]
    return heads


def findable_boxes(kind: str, labels: RegionLabels, size: Size) -> Floats:
    """Those that are not ignored and, for faces and words, not tiny."""
    boxes: Floats = labels.boxes[~labels.ignored]
    return boxes[_heights(kind, boxes) >= MIN_SIZE * min(size)] if kind in (FACE, TEXT) else boxes


def counted_boxes(kind: str, labels: RegionLabels, size: Size) -> Floats:
    """Those that a crop should keep: faces and words must also be half as tall as the tallest."""
    boxes = findable_boxes(kind, labels, size)
    heights = _heights(kind, boxes)
    return boxes[heights >= OF_LARGEST * heights.max(initial=0)] if kind in (FACE, TEXT) else boxes


def _heights(kind: str, boxes: Floats) -> Floats:
    """A word may stand upright, so its height is its box's shorter side."""
    sides = boxes[:, 2:] - boxes[:, :2]
    heights: Floats = sides.min(1) if kind == TEXT else sides[:, 1]
    return heights


def losses(crop: Crop, boxes: Floats, size: Size, aspect: float) -> Losses:
    """`boxes` ([N, 4], not empty) are those that count."""
    widest = np.array(widest_window(size, aspect)) + 1e-6
    inside = fraction_inside(np.array([crop.box], float), boxes)[0]
    around = hull(boxes)
    all_fit = (around[2:] - around[:2] <= widest).all()
    each_fits = (boxes[:, 2:] - boxes[:, :2] <= widest).all(1)
    lost, alarm = bool((inside < KEPT).any()), bool(set(crop.flags) - NOT_ALARMS)
    return Losses(
        cut=lost if all_fit else None,
        sliced=bool((each_fits & (inside > SHOWN) & (inside < KEPT)).any()),
        silent=lost and not alarm,
        false_alarms=None if lost else alarm,
        padded=Flag.PADDED in crop.flags,
    )


def each_box_cut(crop: Crop, boxes: Floats) -> Mask:
    cut: Mask = fraction_inside(np.array([crop.box], float), boxes)[0] < KEPT
    return cut


def found(kind: str, boxes: Floats, regions: Sequence[Region]) -> Mask:
    """Whether a reported region of the right kind matches each box. A user's kind is an object."""
    wanted = REGION_KINDS.get(kind, RegionKind.OBJECT)
    reported = np.array([one.box for one in regions if one.kind == wanted], float).reshape(-1, 4)
    if kind == TEXT:
        covered: Mask = fraction_inside(reported, boxes).sum(0) >= MIN_WORD_COVER
        return covered
    matched: Mask = iou(reported, boxes).max(0, initial=0) >= MIN_IOU
    return matched


def head_attributes(heads: Floats, view: View) -> dict[str, list[float]]:
    """What results are split by. Brightness is only a rough proxy for skin tone."""
    seen = view.pixels.shape[1], view.pixels.shape[0]
    middles = (to_box(one, seen) for one in grow(heads, MIDDLE) / frame(view.size) * frame(seen))
    return {
        "size": (area(heads) / (view.size[0] * view.size[1])).tolist(),
        "brightness": [
            float(np.median(view.pixels[y1:y2, x1:x2] @ LUMA)) for x1, y1, x2, y2 in middles
        ],
    }
