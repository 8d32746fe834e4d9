import pyarrow as pa
import pytest

from wellframed.manifest.schema import SCHEMA
from wellframed.records import Flag
from wellframed.review.reasons import REASONS, reasons_of

INSIDE, ACROSS, OUTSIDE = [10, 10, 30, 30], [92, 10, 112, 30], [150, 10, 170, 30]


def person(head, confidence=0.9):
    return {"box": head, "head": head, "confidence": confidence}


CASES = [
    ({}, set()),
    ({"people": [person(INSIDE), person(OUTSIDE, 0.45)]}, set()),
    ({"people": [person(INSIDE), person(ACROSS)]}, {"head_sliced"}),
    ({"people": [person(INSIDE, 0.45)]}, {"unsure_person"}),
    ({"people": [person(ACROSS)], "flags": ["head_too_large"]}, {"head_too_large"}),
    ({"people": [person(ACROSS, 0.45)], "flags": ["overridden"]}, {"overridden"}),
    ({"subjects": [{"box": ACROSS}]}, {"subject_cut"}),
    ({"subjects": [{"box": INSIDE}, {"box": OUTSIDE}]}, set()),
    ({"subjects": [{"box": ACROSS}], "people": [person(INSIDE)]}, set()),
    ({"flags": ["stale", "low_resolution"]}, {"stale", "low_resolution"}),
]


@pytest.mark.parametrize("start", [0, 3])
def test_each_row_gets_its_own_reasons(start):
    plain = {"x1": 0, "y1": 0, "x2": 100, "y2": 100, "flags": [], "people": [], "subjects": []}
    rows = pa.Table.from_pylist([plain | row for row, _ in CASES], SCHEMA).slice(start)
    reasons = reasons_of(rows)
    found = [{name for name in reasons if reasons[name][index]} for index in range(len(rows))]
    assert found == [expected for _, expected in CASES[start:]]


def test_every_flag_is_explained():
    assert set(Flag) <= set(REASONS)
