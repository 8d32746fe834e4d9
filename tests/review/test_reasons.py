import pyarrow as pa
import pytest

from wellframed.manifest.schema import SCHEMA
from wellframed.records import Flag
from wellframed.review.reasons import AT_RISK, MIN_RISK, REASONS, assess
from wellframed.review.risk import WEIGHTS, features_of

INSIDE, ACROSS, OUTSIDE = [30, 30, 60, 60], [85, 30, 115, 60], [150, 30, 180, 60]
PLAIN = {"width": 200, "height": 100, "x1": 0, "y1": 0, "x2": 100, "y2": 100}
PLAIN |= {"flags": [], "people": [], "subjects": [], "regions": []}


def person(head):
    return {"box": head, "head": head, "confidence": 0.9}


def region(kind, box):
    return {"kind": kind, "box": box, "confidence": 0.9, "weight": 0.9}


def table(*rows):
    return pa.Table.from_pylist([PLAIN | row for row in rows], SCHEMA)


CASES = [
    ({}, set()),
    ({"people": [person(INSIDE), person(OUTSIDE)]}, set()),
    ({"people": [person(INSIDE), person(ACROSS)]}, {"head_sliced"}),
    ({"people": [person(ACROSS)], "flags": ["head_too_large"]}, {"head_too_large"}),
    ({"people": [person(ACROSS)], "flags": ["overridden"]}, {"overridden"}),
    ({"flags": ["stale", "low_resolution"]}, {"stale", "low_resolution"}),
]


@pytest.mark.parametrize("start", [0, 3])
def test_each_row_gets_its_own_reasons(start):
    rows = table(*(row for row, _ in CASES)).slice(start)
    reasons = assess(rows).reasons
    found = [{name for name in reasons if reasons[name][at]} - {AT_RISK} for at in range(len(rows))]
    assert found == [expected for _, expected in CASES[start:]]


@pytest.mark.parametrize(("kind", "flag"), [("head", "head_left_out"), ("text", "text_cut")])
def test_a_sliced_region_is_a_risk_and_low_resolution_is_not(kind, flag):
    whole = {"regions": [region("head", INSIDE), region(kind, INSIDE)]}
    sliced = {"regions": [region("head", INSIDE), region(kind, ACROSS)], "flags": [flag]}
    edited = sliced | {"flags": [flag, "overridden"]}
    assessment = assess(table(whole, whole | {"flags": ["low_resolution"]}, sliced, edited))
    fine, small, bad, overridden = assessment.risk
    assert overridden == 0 < fine == small < min(bad, MIN_RISK)
    assert assessment.is_worth_a_look.tolist() == [False, False, True, False]


def test_a_row_from_before_regions_is_judged_by_its_people():
    people = {"people": [person(ACROSS)]}
    rows = table(people | {"regions": None}, people | {"regions": [region("head", ACROSS)]}, {})
    old, new, empty = assess(rows).risk
    assert old == new > empty


def test_every_flag_is_explained_and_every_weight_has_its_feature():
    assert set(Flag) <= set(REASONS) and set(WEIGHTS) <= set(features_of(table({})))
