"""What a finished crop loses, and the padded box that loses nothing."""

from collections.abc import Sequence

import numpy as np

from wellframed.boxes import (
    Box,
    Floats,
    Size,
    clip,
    fraction_inside,
    grow,
    hull,
    to_box,
    widest_window,
)
from wellframed.framing.regions import core, is_prominent
from wellframed.records import MIN_CONFIDENCE, Flag, Region, RegionKind

# A region is lost if less than this of its box, or of its core, is in the crop.
BOX_KEPT, CORE_KEPT = 0.85, 0.88
# A line of low priority is flagged too, if it is this conspicuous in the crop that slices it.
SURE_LINE = 0.8  # its confidence
LINE_SHOWN = 0.3  # the fraction of it that is in
ACROSS_CROP = 0.6  # its length there, over the crop's width
LARGE_LINE = 0.12  # its height, over the crop's shorter side
FLAGS = {
    RegionKind.HEAD: Flag.HEAD_LEFT_OUT,
    RegionKind.ANIMAL_HEAD: Flag.SUBJECT_CUT,
    RegionKind.TEXT: Flag.TEXT_CUT,
    RegionKind.OBJECT: Flag.SUBJECT_CUT,
}
# What a padded box shows around a region: left, top, right and bottom, in its shorter side.
MARGINS = {
    RegionKind.HEAD: (-0.7, -0.4, 0.7, 0.7),  # with the shoulders
    RegionKind.ANIMAL_HEAD: (-0.2, -0.2, 0.2, 0.2),
    RegionKind.TEXT: (-0.5, -0.5, 0.5, 0.5),
    RegionKind.OBJECT: (-0.05, -0.05, 0.05, 0.05),
}
SLICED = 0.03, 0.97  # of a region's area
SLICED_MARGINS = np.array([-0.25, -0.25, 0.25, 0.25])


def loss_flags(crop: Box, regions: Sequence[Region]) -> tuple[Flag, ...]:
    """One flag for each kind of prominent region that the crop slices or leaves out."""
    flags = set()
    for region in filter(is_prominent, regions):
        box, kept = region.box, _fraction_in(crop, region.box)
        if kept < BOX_KEPT or (kept < 1 and _fraction_in(crop, core(region)) < CORE_KEPT):
            too_large = box.width > crop.width or box.height > crop.height
            is_head = region.kind is RegionKind.HEAD and kept > 0
            flags.add(Flag.HEAD_TOO_LARGE if too_large and is_head else FLAGS[region.kind])
    if any(_is_broken_off(one, crop) for one in regions):
        flags.add(Flag.TEXT_CUT)
    return tuple(flag for flag in Flag if flag in flags) if flags else ()


def _is_broken_off(line: Region, crop: Box) -> bool:
    """A large line that runs across the crop and out of it is seen, whatever its priority."""
    if line.kind is not RegionKind.TEXT or not line.weight or line.confidence < SURE_LINE:
        return False
    box = line.box
    across = min(box.x2, crop.x2) - max(box.x1, crop.x1)
    is_large = box.height >= LARGE_LINE * min(crop.width, crop.height)
    is_long = across >= ACROSS_CROP * crop.width
    return is_large and is_long and LINE_SHOWN < _fraction_in(crop, box) < BOX_KEPT


def _fraction_in(crop: Box, box: Sequence[float]) -> float:
    """In plain Python, since NumPy's overhead on one box would count for each crop."""
    x1, y1, x2, y2 = box
    width, height = min(x2, crop.x2) - max(x1, crop.x1), min(y2, crop.y2) - max(y1, crop.y1)
    return max(width, 0) * max(height, 0) / ((x2 - x1) * (y2 - y1))


def padded_window(
    crop: Box, regions: Sequence[Region], size: Size, aspect: float, keep: Box | None
) -> Floats:
    """The widest window, lengthened to hold `keep` and all that `crop` is flagged for losing.

    It slices no head. Any shorter side would only make the bars wider.
    """
    boxes = [np.array(keep, float)] if keep else []
    boxes += [
        _with_margin(one) for one in regions if is_prominent(one) or _is_broken_off(one, crop)
    ]
    needed = hull(clip(np.array(boxes), size))
    sides = np.maximum(needed[2:] - needed[:2], widest_window(size, aspect))
    corner = np.clip((needed[:2] + needed[2:] - sides) / 2, 0, size - sides)
    window = np.concatenate([corner, corner + sides])

    reported = (one for one in regions if one.confidence >= MIN_CONFIDENCE)
    kinds = RegionKind.HEAD, RegionKind.ANIMAL_HEAD
    heads = np.array([one.box for one in reported if one.kind in kinds], float).reshape(-1, 4)
    for _ in regions:  # taking in one sliced region may slice the next
        inside, so_far = fraction_inside(window[None], heads)[0], to_box(window, size)
        sliced = [*grow(heads[(inside > SLICED[0]) & (inside < SLICED[1])], SLICED_MARGINS)]
        sliced += [_with_margin(one) for one in regions if _is_broken_off(one, so_far)]
        if not sliced:
            break
        window = hull(np.vstack([window, clip(np.array(sliced), size)]))
    return window


def _with_margin(region: Region) -> Floats:
    unit = min(region.box.width, region.box.height)
    box: Floats = region.box + unit * np.array(MARGINS[region.kind])
    return box
