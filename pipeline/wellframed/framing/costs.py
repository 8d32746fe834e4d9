"""What is wrong with each window, whatever the scorer makes of it.

Each named cost is an array [C, N] for the N windows of C searches, mostly from 0 to 1 for each
region. `WEIGHTS` turns them into points of score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from wellframed.boxes import Floats, Indices, Mask
from wellframed.framing.regions import CONFIDENCE, Detections, core, is_prominent, ramp
from wellframed.framing.windows import Windows
from wellframed.records import Region, RegionKind

# The regions' weights and RULES were fitted together, on training and validation photos, to lose
# the fewest labelled boxes.
WEIGHTS = {
    "main_region_lost": 30.0,
    "region_cut": 1.6,
    "region_sliced": 6.8,
    "region_trimmed": 2.7,
    "region_cramped": 0.9,
    "ends_at_neck": 0.3,
    "ends_at_ankles": 0.2,
    "no_looking_room": 0.2,
    "subject_left_out": 2.2,
    "off_centre": 8.0,
}


class KindRules(NamedTuple):
    """Lengths are in the region's shorter side, which for a line is about its letters' height."""

    room: float  # the margin that it wants
    trim: float  # an edge this deep in its core has cut it
    slicing: float  # how bad a slice looks in one that is not prominent
    too_large: float  # what it counts for if it is larger than the window, which shows its middle
    severity: float  # how bad any slice of it looks, beside the other kinds'


RULES = {
    RegionKind.HEAD: KindRules(room=0.43, trim=0.12, slicing=1.2, too_large=1, severity=2),
    RegionKind.ANIMAL_HEAD: KindRules(room=0.16, trim=0.34, slicing=0.5, too_large=1, severity=1),
    RegionKind.TEXT: KindRules(room=0.46, trim=0.33, slicing=0.13, too_large=0.26, severity=1.1),
    RegionKind.OBJECT: KindRules(room=0.02, trim=0.35, slicing=0.0, too_large=0, severity=0.6),
}
# A region costs this factor times its weight to this power. The power discounts minor ones, which
# come in numbers and together would outvote the main one.
COST_WEIGHTS = {
    RegionKind.HEAD: (6.0, 1.4),
    RegionKind.ANIMAL_HEAD: (1.9, 1.3),
    RegionKind.TEXT: (1.6, 1.2),
    RegionKind.OBJECT: (1.0, 2.0),
}
SURE_MAIN = 0.65  # a confidence
NOTICEABLE = 0.1  # of the window's side: slicing a smaller region matters less
SLIVER = 0.12  # of a region's shorter side: less than this in the window is hardly seen
TRIMMED = 0.25  # of a region's shorter side: an edge this deep in its box has trimmed it
LARGEST_PART = 0.95  # of the window: what is asked for of a region that is too large for it

SHOULDERS = 1.0  # in heads below the chin
STANDING = 4.0  # a body this many heads tall shows its legs
SHINS = 0.2  # of such a body's height
LOOKING_ROOM = 1.5  # in heads, before a face in profile

SALIENT = 0.3  # fainter parts of the subject map count for nothing
TOP_HEAVY = 2.0  # a subject's top counts this much more than its foot, as heads are mostly there
MAP_SIDE, STEPS = 32, 8  # the subject map's cells on each axis, and look-up steps in a cell

_OUTWARD = np.array([[-1], [-1], [1], [1]], np.float32)


def region_table(regions: Sequence[Region]) -> Floats:
    """[R, 15]: each region's box, core, weight and probability, and its kind's rules.

    The first row is the main region. Where there is none it is a dummy of no weight.
    """
    rows = [
        (
            *one.box,
            *core(one),
            _cost_weight(one),
            ramp(one.confidence, CONFIDENCE),
            *RULES[one.kind],
        )
        for one in regions
    ]
    if not (regions and _is_main(regions[0])):
        rows.insert(0, (0, 0, 1, 1, 0, 0, 1, 1, 0, 0, *RULES[RegionKind.OBJECT]))
    return np.array(rows, np.float32)


def _cost_weight(region: Region) -> float:
    factor, power = COST_WEIGHTS[region.kind]
    return float(factor * region.weight**power)


def _is_main(region: Region) -> bool:
    """Only a sure head goes before all other regions together."""
    is_head = region.kind in (RegionKind.HEAD, RegionKind.ANIMAL_HEAD)
    return is_head and is_prominent(region) and region.confidence >= SURE_MAIN


def named_costs(
    windows: Windows, photos: Sequence[Detections], photo_of: Indices, tables: Sequence[Floats]
) -> dict[str, Floats]:
    """Each search has its photo's index in `photo_of` ([C]), and a `region_table`."""
    frames = np.array([(0, 0, *photo.size) for photo in photos], np.float32)[photo_of].T  # [4, C]
    # Signed so that more is further out. The photo's own edge cuts nothing, so it is at infinity.
    outward = windows.edges * _OUTWARD[..., None]
    np.putmask(outward, outward > (frames * _OUTWARD)[..., None] - 0.5, np.inf)
    return {
        **_region_costs(outward, windows.largest, tables),
        **_pose_costs(outward, np.array([_pose(photo) for photo in photos], np.float32)[photo_of]),
        "subject_left_out": _subject_cost(windows.edges, frames, photos, photo_of),
        "off_centre": windows.off_centre,
    }


def weighted_sum(costs: dict[str, Floats]) -> Floats:
    total: Floats = sum(WEIGHTS[name] * cost for name, cost in costs.items())  # type: ignore[assignment]
    return total


def _region_costs(outward: Floats, largest: Floats, tables: Sequence[Floats]) -> dict[str, Floats]:
    """A region is best wholly in with room around it, next best wholly out, and worst sliced.

    The P pairs of a search and one of its regions lie in one flat list, so that a crowd in one
    photo costs the others nothing.
    """
    counts = np.array([len(table) for table in tables])
    starts = counts.cumsum() - counts
    table = np.concatenate(tables).T
    full_weight, probability, room, trim, slicing, too_large, severity = table[8:]
    window, sides = largest.repeat(counts, axis=1), table[2:4] - table[:2]
    excess = (sides > window) * (sides - LARGEST_PART * window) / 2
    box = _OUTWARD * table[:4] - np.concatenate([excess, excess])  # signed, like the edges
    overflows = table[6:8] - table[4:6] > window  # even its core, on each axis
    core_box = np.where(np.concatenate([overflows, overflows]), box, _OUTWARD * table[4:8])
    is_too_large = overflows[0] | overflows[1]

    noticeable = np.minimum(sides[0] * sides[1] / (NOTICEABLE**2 * window[0] * window[1]), 1)
    counts_for = np.where(is_too_large, too_large, 1)
    slice_weight = np.maximum(full_weight, slicing * noticeable * probability**2) * counts_for
    weight, unit = full_weight * counts_for, np.minimum(*sides)[:, None]

    edges = outward.repeat(counts, axis=1)  # [4, P, N]
    cut = ((edges - core_box[..., None]).min(0) / (-trim[:, None] * unit)).clip(0, 1) ** 2
    edges -= box[..., None]
    margin = edges.min(0) / unit  # negative inside the box
    edges += np.concatenate([box[:2] + box[2:]] * 2)[..., None]
    shown = (edges.min(0) / (SLIVER * unit)).clip(0, 1)
    trimmed = (margin / -TRIMMED).clip(0, 1)
    cramped = (1 - margin / room[:, None]).clip(0, 1) ** 2

    def total(weights: Floats, per_pair: Floats | Mask) -> Floats:
        return np.add.reduceat(weights[:, None] * per_pair, starts)

    return {
        "main_region_lost": (cut[starts] == 1) * weight[starts, None],
        # The second term is the same for all windows of a search. It tells free shapes apart.
        "region_cut": total(weight, cut) + total(full_weight, is_too_large[:, None]),
        "region_sliced": total(severity * slice_weight, cut * shown),
        "region_trimmed": total(weight, trimmed),
        "region_cramped": total(weight, cramped),
    }


def _pose(photo: Detections) -> tuple[float, ...]:
    """What `_pose_costs` needs of the main person. With nobody prominent it costs nothing."""
    if not (photo.people and photo.regions and is_prominent(photo.regions[0])):
        return -np.inf, 1, 0, 0, 0, 0, 1
    main = photo.people[0]
    if main.head != photo.regions[0].box:
        return -np.inf, 1, 0, 0, 0, 0, 1
    head, body = main.head, main.box
    shows_feet = body.height > STANDING * head.height and body.y2 < photo.size[1] - head.height / 5
    shins = body.y2 - SHINS * body.height if shows_feet else body.y2
    facing = main.face * main.facing
    nose = head.x2 if facing > 0 else -head.x1
    return head.y2, SHOULDERS * head.height, shins, body.y2, facing, nose, LOOKING_ROOM * head.width


def _pose_costs(outward: Floats, poses: Floats) -> dict[str, Floats]:
    """For ending at the main person's neck or ankles, or just before their face."""
    chin, shoulders, shins, feet, facing, nose, looking_room = poses.T[..., None]
    bottom, ahead = outward[3], np.where(facing > 0, outward[2], outward[0])
    return {
        "ends_at_neck": (1 - (bottom - chin) / shoulders).clip(0, 1),
        "ends_at_ankles": ((bottom > shins) & (bottom < feet)).astype(np.float32),
        "no_looking_room": np.abs(facing) * (1 - (ahead - nose) / looking_room).clip(0, 1),
    }


def _subject_cost(
    edges: Floats, frames: Floats, photos: Sequence[Detections], photo_of: Indices
) -> Floats:
    """The fraction of the subject map that is left out, less where the map is unsure.

    The fraction kept is taken as the product of those kept on each axis. That is exact for the
    widest windows, and needs only one look-up for each edge.
    """
    maps = np.zeros((len(photos), MAP_SIDE, MAP_SIDE), np.float32)
    for index, photo in enumerate(photos):
        if photo.subject_map is not None:
            maps[index] = cv2.resize(photo.subject_map, (MAP_SIDE, MAP_SIDE))
    maps *= maps > SALIENT
    rows = maps.sum(2)
    mass = np.maximum(rows.sum(1, keepdims=True), 1e-9)
    certainty = (maps * maps).sum((1, 2)) / mass[:, 0]
    emphasis = 1 + TOP_HEAVY * (1 - rows.cumsum(1) / mass) ** 2
    profiles = np.stack([(maps * emphasis[..., None]).sum(1), rows * emphasis], axis=1)
    cumulative = np.zeros((len(photos), 2, MAP_SIDE * STEPS + 1), np.float32)
    np.repeat(profiles, STEPS, axis=2).cumsum(2, out=cumulative[..., 1:])
    cumulative /= np.maximum(cumulative[..., -1:], 1e-9)

    steps = (edges * (MAP_SIDE * STEPS / frames[[2, 3, 2, 3], :, None]) + 0.5).astype(np.int32)
    steps += ((2 * photo_of + [[0], [1], [0], [1]]) * cumulative.shape[2]).astype(np.int32)[
        ..., None
    ]
    left, top, right, bottom = cumulative.take(steps, mode="clip")
    cost: Floats = certainty[photo_of, None] ** 2 * (1 - (right - left) * (bottom - top))
    return cost
