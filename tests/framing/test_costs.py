"""The named costs, on windows that are given by hand."""

import numpy as np
import pytest

from support.scenes import photo
from wellframed.boxes import Box
from wellframed.framing.costs import WEIGHTS, named_costs, region_table, weighted_sum
from wellframed.framing.windows import Windows
from wellframed.records import Person


def costs(*windows, facing=0.0, feet=900):
    person = Person(Box(400, 100, 600, feet), Box(460, 100, 540, 200), 0.9, facing=facing)
    scene, zeros = photo(person, size=(1000, 1000)), np.zeros((1, len(windows)), np.float32)
    edges = np.float32(windows).T[:, None]
    given = Windows(edges, zeros + 1, zeros == 0, np.full((2, 1), 1000, np.float32), zeros)
    return named_costs(given, [scene], np.zeros(1, int), [region_table(scene.regions)])


def test_a_head_is_best_in_with_room_then_in_then_out_and_worst_sliced():
    named = costs(*([0, 0, right, 1000] for right in (700, 545, 400, 500)))
    assert named.keys() == WEIGHTS.keys()
    roomy, cramped, out, sliced = weighted_sum(named)[0]
    assert 0 == roomy < cramped < out < sliced


@pytest.mark.parametrize(
    ("bottom", "names"), [(220, {"ends_at_neck"}), (500, set()), (850, {"ends_at_ankles"})]
)
def test_a_crop_should_not_end_at_the_neck_or_the_ankles(bottom, names):
    named = costs([0, 0, 1000, bottom])
    assert {name for name in ("ends_at_neck", "ends_at_ankles") if named[name].any()} == names


def test_legs_that_the_photo_itself_cuts_have_no_ankles():
    assert not weighted_sum(costs([0, 0, 1000, 900], feet=1000)).any()


def test_room_is_wanted_on_the_side_that_a_person_faces():
    right, left = (costs([0, 0, 570, 1000], facing=side)["no_looking_room"] for side in (1, -1))
    assert right > 0 == left
