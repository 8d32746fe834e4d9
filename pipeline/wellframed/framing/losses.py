"""What a finished crop loses, and the padded box that loses nothing."""

from collections.abc import Sequence

import numpy as np

from wellframed.boxes import Box, Floats, Size, clip, fraction_inside, grow, hull, widest_window
from wellframed.framing.regions import core, is_prominent
from wellframed.records import MIN_CONFIDENCE, Flag, Region, RegionKind

# A region is lost if less than this of its box, or of its core, is in the crop.
BOX_KEPT, CORE_KEPT = 0.85, 0.88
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
    return tuple(flag for flag in Flag if flag in flags) if flags else ()


def _fraction_in(crop: Box, box: Sequence[float]) -> float:
    """In plain Python, since NumPy's overhead on one box would count for each crop."""
    x1, y1, x2, y2 = box
    width, height = min(x2, crop.x2) - max(x1, crop.x1), min(y2, crop.y2) - max(y1, crop.y1)
    return max(width, 0) * max(height, 0) / ((x2 - x1) * (y2 - y1))


def padded_window(regions: Sequence[Region], size: Size, aspect: float, keep: Box | None) -> Floats:
    """The widest window, lengthened to hold the prominent regions and `keep`, and to slice no head.

    Any shorter side would only make the bars wider.
    """
    boxes = [np.array(keep, float)] if keep else []
    for one in filter(is_prominent, regions):
        boxes.append(one.box + min(one.box.width, one.box.height) * np.array(MARGINS[one.kind]))
    needed = hull(clip(np.array(boxes), size))
    sides = np.maximum(needed[2:] - needed[:2], widest_window(size, aspect))
    corner = np.clip((needed[:2] + needed[2:] - sides) / 2, 0, size - sides)
    window = np.concatenate([corner, corner + sides])

    reported = (one for one in regions if one.confidence >= MIN_CONFIDENCE)
    kinds = RegionKind.HEAD, RegionKind.ANIMAL_HEAD
    heads = np.array([one.box for one in reported if one.kind in kinds], float).reshape(-1, 4)
    for _ in heads:  # taking in one sliced head may slice the next
        inside = fraction_inside(window[None], heads)[0]
        sliced = heads[(inside > SLICED[0]) & (inside < SLICED[1])]
        if not len(sliced):
            break
        window = hull(np.vstack([window, clip(grow(sliced, SLICED_MARGINS), size)]))
    return window
