"""How likely a crop is to be bad: a logistic regression on the manifest's flags and boxes."""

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
BIAS = -4.15
WEIGHTS = {
    "head_left_out": 0.86,
    "subject_cut": 0.37,
    "area_lost": 0.44,
    "head_sliced": 0.62,
    "head_near_edge": 0.55,
    "head_any_lost": 0.82,
    "head_any_sliced": 0.21,
    "object_sliced": 0.2,
    "object_any_lost": 0.09,
    "object_any_sliced": 0.69,
    "area_lost_without_head": 0.91,
    "subject_lost": 0.8,
    "subject_lost_without_head": 0.67,
    # Not fitted, as the default model finds no text: these are the heads' weights.
    "text_cut": 0.86,
    "text_sliced": 0.62,
    "text_near_edge": 0.55,
    "text_any_lost": 0.82,
    "text_any_sliced": 0.21,
}

COLUMNS = ("width", "height", "x1", "y1", "x2", "y2", "flags", "people", "subjects", "regions")
_FLAGS = Flag.HEAD_LEFT_OUT, Flag.HEAD_TOO_LARGE, Flag.TEXT_CUT, Flag.SUBJECT_CUT
_KINDS = {
    "head": [RegionKind.HEAD, RegionKind.ANIMAL_HEAD],
    "text": [RegionKind.TEXT],
    "object": [RegionKind.OBJECT],
}
_RAMP = 0.2  # a region counts as wholly lost once this fraction of it is outside
_MARGIN = np.array([-0.25, -0.25, 0.25, 0.25])  # the true box may be this much larger


def risk_of(rows: pa.Table) -> Floats:
    """A probability for each row. All the rows have a crop."""
    features = features_of(rows)
    logits = BIAS + sum(weight * features[name] for name, weight in WEIGHTS.items())
    risks: Floats = 1 / (1 + np.exp(-logits))
    return risks


def features_of(rows: pa.Table) -> dict[str, Floats]:
    """Each runs from 0 to 1, and a higher value is a worse sign."""
    count, crops = len(rows), boxes_of(rows)
    sizes = np.stack([rows[side].to_numpy() for side in ("width", "height")] * 2, 1).astype(float)
    features = {str(flag): has_flag(rows, flag).astype(float) for flag in _FLAGS}
    features["area_lost"] = 1 - fraction_in_crop(crops, sizes * (0, 0, 1, 1))

    strongest = {}
    for name, kinds in _KINDS.items():
        boxes, confidences, weights, owners = _regions(rows, kinds)
        inside = fraction_in_crop(crops[owners], boxes)
        lost = np.minimum((1 - inside) / _RAMP, 1)
        sliced = np.minimum(lost, inside / _RAMP)
        with_margin = np.clip(grow(boxes, _MARGIN), 0, sizes[owners])
        near_edge = np.minimum((1 - fraction_in_crop(crops[owners], with_margin)) / _RAMP, 1)
        for measure, values in {
            "lost": weights * lost,
            "sliced": weights * sliced,
            "near_edge": weights * near_edge * (inside > 0),
            "any_lost": confidences * lost,
            "any_sliced": confidences * sliced,
        }.items():
            features[f"{name}_{measure}"] = max_by_row(count, owners, values)
        strongest[name] = max_by_row(count, owners, weights)
    # Where the model found no head, it is less sure of what the photo is about.
    headless = 1 - strongest["head"]
    features["area_lost_without_head"] = features["area_lost"] * headless
    features["area_lost_with_text"] = features["area_lost"] * strongest["text"]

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
