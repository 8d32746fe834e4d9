import numpy as np
import pytest

from wellframed.boxes import Box
from wellframed.framing.costs import figure_costs, subject_costs
from wellframed.framing.heads import Detections
from wellframed.records import Person

SIZE = (1000, 1000)


def cost(window, facing=0.0, feet=900):
    person = Person(Box(400, 100, 600, feet), Box(460, 100, 540, 200), 0.9, facing=facing)
    return figure_costs(np.array([window], float), Detections.of([person], SIZE), SIZE)[0]


@pytest.mark.parametrize(("bottom", "awkward"), [(220, 1), (500, 0), (850, 1), (950, 0)])
def test_a_crop_should_not_end_at_the_neck_or_the_ankles(bottom, awkward):
    assert (cost([0, 0, 1000, bottom]) > 0) == awkward


def test_legs_that_the_photo_itself_cuts_have_no_ankles():
    assert cost([0, 0, 1000, 900], feet=1000) == 0


def test_room_is_wanted_on_the_side_that_a_person_faces():
    tight_on_the_right = [0, 0, 570, 1000]
    assert cost(tight_on_the_right, facing=1) > 0 == cost(tight_on_the_right, facing=-1)


def test_a_banner_takes_a_subjects_top_before_its_foot():
    upright = np.zeros((10, 10))
    upright[1:9, 4:6] = 1
    top, foot = subject_costs(np.array([[0.0, 100, 1000, 400], [0, 600, 1000, 900]]), upright, SIZE)
    assert top < foot
