"""Why a crop deserves a look, and how early it comes on the page."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wellframed.boxes import Floats, Mask
from wellframed.manifest.schema import OVERRIDDEN, OVERRIDE_SUSPENDED, STALE, Row
from wellframed.records import Flag
from wellframed.review.columns import (
    boxes_of,
    flatten,
    fraction_in_crop,
    has_flag,
    max_by_row,
    to_boxes,
)
from wellframed.review.risk import LOSS_FLAGS, risk_of

AT_RISK, HEAD_SLICED, EXTENDED, WAITING = "at_risk", "head_sliced", "extended", "waiting"
# These are no fault of the crop, so the risk knows nothing of them. They come first.
FAULTS = (OVERRIDE_SUSPENDED, STALE, Flag.POSSIBLY_TRUNCATED)
MIN_RISK = 0.2  # from here on a crop is at risk

_SLICED = 0.15, 0.85  # of a head inside the crop


class Severity(StrEnum):
    HIGH = "high"
    LOW = "low"
    NONE = "none"


class Reason(NamedTuple):
    severity: Severity
    label: str
    text: str


_HIGH, _LOW, _NONE = Severity
REASONS: dict[str, Reason] = {
    OVERRIDE_SUSPENDED: Reason(
        _HIGH, "Override suspended", "The photo has changed since an editor cropped it."
    ),
    STALE: Reason(_HIGH, "Stale", "This crop is from an earlier state of the photo."),
    Flag.POSSIBLY_TRUNCATED: Reason(_HIGH, "Possibly truncated", "The file ends in zeros."),
    AT_RISK: Reason(_HIGH, "At risk", "The crop may cut something that matters."),
    Flag.HEAD_LEFT_OUT: Reason(_LOW, "Head left out", "Not every prominent head fits the crop."),
    Flag.HEAD_TOO_LARGE: Reason(_LOW, "Head too large", "The head is larger than the crop."),
    HEAD_SLICED: Reason(_LOW, "Head sliced", "The crop's edge runs through a head."),
    Flag.TEXT_CUT: Reason(_LOW, "Text cut", "Prominent lettering is sliced or left out."),
    Flag.SUBJECT_CUT: Reason(_LOW, "Subject cut", "The main subject is not all inside the crop."),
    Flag.LOW_RESOLUTION: Reason(_NONE, "Low resolution", "The photo is too small for the size."),
    Flag.PADDED: Reason(_NONE, "Padded", "The thumbnail has bars."),
    EXTENDED: Reason(_NONE, "Backdrop extended", "Bars widen the photo's plain backdrop."),
    OVERRIDDEN: Reason(_NONE, "Overridden", "An editor's override decides this crop."),
    WAITING: Reason(_NONE, "Waiting for a run", "The override has changed since the last run."),
}


class Assessment(NamedTuple):
    """Each array has a value for each row."""

    reasons: dict[str, Mask]
    risk: Floats  # zero where an editor has decided

    @property
    def priority(self) -> Floats:
        priority: Floats = self.risk + np.any([self.reasons[name] for name in FAULTS], axis=0)
        return priority

    @property
    def is_worth_a_look(self) -> Mask:
        """A crop that the job has flagged for a loss counts, even if no better one exists."""
        is_flagged = np.any([self.reasons[flag] for flag in LOSS_FLAGS], axis=0) & (self.risk > 0)
        is_worth: Mask = is_flagged | (self.priority >= MIN_RISK)
        return is_worth


def assess(rows: pa.Table) -> Assessment:
    """All the rows have a crop. They may have the `waiting` column of `DestOverrides.mark`."""
    reasons = {name: has_flag(rows, name) for name in REASONS}
    reasons[EXTENDED] = rows["bars"].is_valid().to_numpy()
    reasons[Flag.PADDED] &= ~reasons[EXTENDED]
    is_by_model = ~reasons[OVERRIDDEN]
    if WAITING in rows.column_names:
        reasons[WAITING] = rows[WAITING].fill_null(False).to_numpy()
        is_by_model &= ~reasons[WAITING]

    people, owners = flatten(rows["people"])
    inside = fraction_in_crop(boxes_of(rows)[owners], to_boxes(people.field("head")))
    is_sliced = max_by_row(len(rows), owners, (_SLICED[0] < inside) & (inside < _SLICED[1])) > 0
    reasons[HEAD_SLICED] = is_sliced & is_by_model & ~reasons[Flag.HEAD_TOO_LARGE]
    risk = risk_of(rows) * is_by_model
    reasons[AT_RISK] = risk >= MIN_RISK
    return Assessment(reasons, risk)


def with_reasons(rows: pa.Table) -> list[Row]:
    """The rows, each with its `reasons` and `priority`."""
    assessment = assess(rows)
    listed: list[Row] = rows.to_pylist()
    for index, priority in enumerate(assessment.priority.tolist()):
        reasons = [name for name, holds in assessment.reasons.items() if holds[index]]
        listed[index] |= {"reasons": reasons, "priority": priority}
    return listed
