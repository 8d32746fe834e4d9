"""Why a crop deserves a look: the manifest's flags, and what its boxes give away."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wellframed.boxes import Floats, area, intersection
from wellframed.manifest.schema import OVERRIDDEN, OVERRIDE_SUSPENDED, STALE
from wellframed.records import Flag
from wellframed.review.manifest import boxes_of

Mask = NDArray[np.bool_]

HEAD_SLICED, UNSURE_PERSON = "head_sliced", "unsure_person"

_SLICED = 0.15, 0.85  # of a head inside the crop
_UNSURE_BELOW = 0.55  # the main person's confidence
_SUBJECT_KEPT = 0.5  # of the main subject's box


class Reason(NamedTuple):
    weight: float  # a crop's risk is the sum of its reasons' weights
    label: str
    text: str


REASONS: dict[str, Reason] = {
    OVERRIDE_SUSPENDED: Reason(
        16, "Override suspended", "The photo has changed since it was cropped by hand."
    ),
    Flag.HEAD_LEFT_OUT: Reason(12, "Head left out", "Not every prominent head fits the crop."),
    Flag.HEAD_TOO_LARGE: Reason(8, "Head too large", "The head is larger than the crop."),
    HEAD_SLICED: Reason(6, "Head sliced", "The crop's edge runs through a head."),
    Flag.TEXT_CUT: Reason(6, "Text cut", "Prominent lettering is sliced or left out."),
    STALE: Reason(5, "Stale", "This crop is from an earlier state of the photo."),
    Flag.POSSIBLY_TRUNCATED: Reason(5, "Possibly truncated", "The file ends in zeros."),
    UNSURE_PERSON: Reason(4, "Unsure detection", "The model is unsure of the main person."),
    Flag.SUBJECT_CUT: Reason(3, "Subject cut", "The main subject is not all inside the crop."),
    Flag.LOW_RESOLUTION: Reason(2, "Low resolution", "The photo is too small, so it is enlarged."),
    Flag.PADDED: Reason(1, "Padded", "The thumbnail has bars."),
    OVERRIDDEN: Reason(0, "Overridden", "An override decides this crop."),
}


def reasons_of(rows: pa.Table) -> dict[str, Mask]:
    """For each reason, the rows that it holds for. All the rows have a crop."""
    flags, owners = _flatten(rows["flags"])
    found = {
        name: _marked(rows, owners[pc.equal(flags, str(name)).to_numpy(zero_copy_only=False)])
        for name in REASONS
    }
    crops, by_model = boxes_of(rows), ~found[OVERRIDDEN]

    people, owners = _flatten(rows["people"])
    inside = _fraction_inside(crops[owners], people.field("head"))
    sliced = _marked(rows, owners[(_SLICED[0] < inside) & (inside < _SLICED[1])])
    found[HEAD_SLICED] = sliced & by_model & ~found[Flag.HEAD_TOO_LARGE]
    is_unsure = people.field("confidence").to_numpy() < _UNSURE_BELOW
    found[UNSURE_PERSON] = _marked(rows, owners[_is_first(owners) & is_unsure]) & by_model
    has_people = _marked(rows, owners)

    # Where there are people, a crop leaves out their legs on purpose.
    subjects, owners = _flatten(rows["subjects"])
    is_cut = _fraction_inside(crops[owners], subjects.field("box")) < _SUBJECT_KEPT
    found[Flag.SUBJECT_CUT] |= (
        _marked(rows, owners[_is_first(owners) & is_cut]) & by_model & ~has_people
    )
    return found


def risk_of(reasons: dict[str, Mask]) -> Floats:
    weights = [REASONS[name].weight * holds for name, holds in reasons.items()]
    risks: Floats = np.sum(weights, axis=0, dtype=float)
    return risks


def _flatten(lists: pa.ChunkedArray) -> tuple[pa.Array, NDArray[np.int64]]:
    """The lists' elements, and the row of each."""
    whole = lists.combine_chunks()
    return whole.flatten(), pc.list_parent_indices(whole).to_numpy()


def _marked(rows: pa.Table, indices: NDArray[np.int64]) -> Mask:
    return np.bincount(indices, minlength=len(rows)) > 0


def _is_first(owners: NDArray[np.int64]) -> Mask:
    return np.not_equal(np.diff(owners, prepend=-1), 0)


def _fraction_inside(crops: Floats, boxes: pa.Array) -> Floats:
    things = boxes.flatten().to_numpy().reshape(-1, 4).astype(float)
    return area(intersection(crops, things)) / np.maximum(area(things), 1)
