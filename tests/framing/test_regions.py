"""Who and what comes first in a photo."""

import numpy as np
import pytest

from support.scenes import animal, line, photo, standing
from wellframed.boxes import Box
from wellframed.framing.regions import DetectedBox, is_prominent, with_main_object
from wellframed.records import Person, RegionKind, Subject

SIZE = (1500, 1000)


def prominent(*found):
    return [one.kind for one in photo(*found, size=SIZE).regions if is_prominent(one)]


def test_people_go_before_animals_and_both_before_lettering():
    found = line(100, 700, 400, 90), animal(900, side=200), standing(500)
    assert [one.kind for one in photo(*found, size=SIZE).regions] == ["head", "animal_head", "text"]
    assert prominent(*found) == ["head", "animal_head"]


def test_a_covers_title_is_prominent_after_the_face():
    assert prominent(standing(700), line(300, 750, 900, 130)) == ["head", "text"]


def test_only_a_sure_head_goes_before_lettering():
    words = line(100, 700, 400, 90)
    assert prominent(standing(700), words) == ["head"]
    assert prominent(standing(700, confidence=0.45), words) == ["text"]


def test_a_sign_goes_before_a_passer_by():
    assert prominent(standing(100, head=90), line(400, 300, 1000, 200))[0] == "text"


@pytest.mark.parametrize(
    "words", [line(1230, 930, 250, 55), line(20, 10, 250, 55), line(700, 500, 120, 22)]
)
def test_a_credit_or_a_distant_sign_is_not_prominent(words):
    assert prominent(words) == []


def test_a_doubtful_line_that_fills_the_photo_is_a_pattern():
    huge = line(0, 0, 1450, 950)
    assert prominent(huge._replace(confidence=0.8)) == []
    assert prominent(huge._replace(confidence=0.98)) == ["text"]


def test_a_caption_along_the_edge_is_prominent():
    assert prominent(line(200, 890, 1100, 80)) == ["text"]


def test_a_face_in_the_back_row_is_prominent_though_its_body_is_hidden():
    head = Box(900, 200, 1020, 345)
    assert prominent(standing(500), Person(head, head, 0.9)) == ["head", "head"]
    assert prominent(standing(500), Person(head, head, 0.9, face=0.05)) == ["head"]


def test_a_kind_that_a_user_taught_is_prominent_even_in_a_corner():
    assert prominent(DetectedBox(RegionKind.OBJECT, Box(1440, 950, 1490, 990), 0.8)) == ["object"]


def test_the_subject_is_a_region_only_where_nothing_else_is_prominent():
    subjects, clear = [Subject(Box(400, 100, 900, 900), 1.0)], np.eye(8, dtype=np.float32)
    [main] = with_main_object([], subjects, clear)
    assert main.kind == "object" and is_prominent(main)
    assert not is_prominent(with_main_object([], subjects, 0.7 * clear)[0])
    heads = photo(standing(500), size=SIZE).regions
    assert with_main_object(heads, subjects, clear) == heads
