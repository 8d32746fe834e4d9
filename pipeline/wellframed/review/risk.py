"""How likely a crop is to be bad: a logistic regression on the manifest's flags and boxes."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.boxes import Floats, Indices, grow
from wellframed.records import Flag, RegionKind
from wellframed.review.columns import (
    boxes_of,
    flatten,
    fraction_in_crop,
    has_flag,
    is_first,
    max_by_row,
    to_boxes,
)

# Printed by `python benchmarks/review_queue.py DATA --fit`. Fit again when the model changes.
BIAS = -4.34
WEIGHTS = {
    "head_left_out": 0.65,
    "text_cut": 0.2,
    "head_sliced": 1.28,
    "head_at_edge": 1.69,
    "head_crowd": 1.26,
    "text_lost": 1.75,
    "text_sliced": 0.02,
    "text_at_edge": 1.5,
    "text_crowd": 0.25,
    "object_sliced": 0.6,
    "object_at_edge": 0.21,
    "object_crowd": 0.17,
    "area_lost_without_head": 0.29,
    "area_lost_with_text": 0.7,
    "area_lost_with_neither": 1.41,
    "subject_lost": 0.15,
    "subject_lost_without_head": 0.47,
}

COLUMNS = ("width", "height", "x1", "y1", "x2", "y2", "flags", "people", "subjects", "regions")
LOSS_FLAGS = Flag.HEAD_LEFT_OUT, Flag.HEAD_TOO_LARGE, Flag.TEXT_CUT, Flag.SUBJECT_CUT
_KINDS = {
    "head": [RegionKind.HEAD, RegionKind.ANIMAL_HEAD],
    "text": [RegionKind.TEXT],
    "object": [RegionKind.OBJECT],
}
_RAMP = 0.2  # a region counts as wholly lost once this fraction of it is outside
_MARGIN = np.array([-0.1, -0.1, 0.1, 0.1])  # the true box may be this much larger


def risk_of(rows: pa.Table) -> Floats:
    """A probability for each row. All the rows have a crop."""
    features = features_of(rows)
    logits = BIAS + sum(weight * features[name] for name, weight in WEIGHTS.items())
    risks: Floats = 1 / (1 + np.exp(-logits))
    return risks


def features_of(rows: pa.Table) -> dict[str, Floats]:
    """Each is zero at best, and a higher value is a worse sign."""
    count, crops = len(rows), boxes_of(rows)
    sizes = np.stack([rows[side].to_numpy() for side in ("width", "height")] * 2, 1).astype(float)
    features = {str(flag): has_flag(rows, flag).astype(float) for flag in LOSS_FLAGS}
    area_lost = 1 - fraction_in_crop(crops, sizes * (0, 0, 1, 1))

    strongest = {}
    for name, kinds in _KINDS.items():
        boxes, confidences, weights, owners = _regions(rows, kinds)
        own = crops[owners]
        inside = fraction_in_crop(own, boxes)
        lost = np.minimum((1 - inside) / _RAMP, 1)
        shown = np.minimum(inside / _RAMP, 1)
        fits = (boxes[:, 2:] - boxes[:, :2] <= own[:, 2:] - own[:, :2]).all(1)
        with_margin = np.clip(grow(boxes, _MARGIN), 0, sizes[owners])
        at_edge = np.minimum((1 - fraction_in_crop(own, with_margin)) / _RAMP, 1) * shown
        total = partial(np.bincount, owners, minlength=count)
        features |= {
            f"{name}_lost": max_by_row(count, owners, weights * lost),
            f"{name}_sliced": max_by_row(count, owners, weights * np.minimum(lost, shown) * fits),
            f"{name}_at_edge": np.log1p(total(np.sqrt(weights) * at_edge)),
            # Where the model found many, it has missed some too.
            f"{name}_crowd": np.log1p(total(confidences)) * area_lost / 2,
        }
        strongest[name] = max_by_row(count, owners, weights)
    # Where the model found no head, it is less sure of what the photo is about.
    headless = 1 - strongest["head"]
    features |= {
        "area_lost": area_lost,
        "area_lost_without_head": area_lost * headless,
        "area_lost_with_text": area_lost * strongest["text"],
        "area_lost_with_neither": area_lost * np.minimum(headless, 1 - strongest["text"]),
    }

    subjects, owners = flatten(rows["subjects"])
    outside = 1 - fraction_in_crop(crops[owners], to_boxes(subjects.field("box")))
    lost = max_by_row(count, owners, np.minimum(outside / _RAMP, 1) * is_first(owners))
    return features | {"subject_lost": lost, "subject_lost_without_head": lost * headless}


def _regions(rows: pa.Table, kinds: list[RegionKind]) -> tuple[Floats, Floats, Floats, Indices]:
    """The boxes, confidences, weights and rows of the regions of these kinds."""
    regions, owners = flatten(rows["regions"])
    wanted = pc.is_in(regions.field("kind"), pa.array(map(str, kinds), pa.string()))
    regions, owners = regions.filter(wanted), owners[wanted.to_numpy(zero_copy_only=False)]
    boxes = to_boxes(regions.field("box"))
    confidences, weights = (regions.field(name).to_numpy() for name in ("confidence", "weight"))
    if RegionKind.HEAD not in kinds:
        return boxes, confidences, weights, owners
    # A row from before the `regions` column has its heads in `people`.
    people, people_owners = flatten(rows["people"])
    is_old = rows["regions"].is_null().to_numpy()[people_owners]
    old_confidences = people.field("confidence").to_numpy()[is_old]
    return (
        np.concatenate([boxes, to_boxes(people.field("head"))[is_old]]),
        np.concatenate([confidences, old_confidences]),
        np.concatenate([weights, old_confidences]),
        np.concatenate([owners, people_owners[is_old]]),
    )
