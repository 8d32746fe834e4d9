"""The rules hold for every window offered, so for whatever the scorer likes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wellframed.boxes import Box, fraction_inside, to_box
from wellframed.framing.heads import Detections
from wellframed.framing.shortlist import shortlist
from wellframed.records import Flag, Person, Target

WIDE = (3000, 1000)
SQUARE = Target(1.0)
NO_SUBJECT = np.zeros((10, 30))


def standing(x, head=150, confidence=0.9):
    return Person(Box(x - head, 200, x + 2 * head, 1000), Box(x, 200, x + head, 400), confidence)


def offered(people, size=WIDE, target=SQUARE, subject_map=NO_SUBJECT):
    return shortlist(Detections.of(people, size), subject_map, size, target)


def shares(found, people):
    return fraction_inside(found.windows, np.array([person.head for person in people], float))


def test_heads_stay_whole_with_room_above():
    people = [standing(2000), standing(2500)]
    found = offered(people)
    assert shares(found, people).min() == pytest.approx(1)
    assert found.windows[:, 1].max() < 200 - 50
    assert found.flags == ()


def test_heads_that_only_just_fit_are_both_kept():
    people = [standing(1000), standing(1845)]
    assert shares(offered(people), people).min() == pytest.approx(1)


def test_heads_that_nearly_fit_share_the_trim_and_the_row_is_flagged():
    people = [standing(1000), standing(1880)]
    found = offered(people)
    assert shares(found, people) == pytest.approx(0.9)
    assert found.flags == (Flag.HEAD_LEFT_OUT,)


def test_the_main_person_beats_a_group_and_the_row_is_flagged():
    people = [standing(2600), standing(200), standing(450), standing(700)]
    found = offered(people)
    assert shares(found, people)[:, 0].min() == pytest.approx(1)
    assert found.flags == (Flag.HEAD_LEFT_OUT,)


def test_the_side_with_more_heads_is_kept_and_nobody_is_sliced():
    people = [standing(1500), standing(2100), standing(1150), standing(950)]
    inside = shares(offered(people), people)
    assert inside[:, [0, 2, 3]].min() == pytest.approx(1)
    assert inside[:, 1].max() < 0.03


def test_saliency_does_not_decide_who_stays():
    people = [standing(1500), standing(2100), standing(900)]
    on_the_third = NO_SUBJECT.copy()
    on_the_third[:, 7:12] = 1
    inside = shares(offered(people, subject_map=on_the_third), people)
    assert inside[:, :2].min() == pytest.approx(1)


def test_a_subject_is_kept_whole():
    far_right = NO_SUBJECT.copy()
    far_right[3:8, 22:28] = 1
    found = offered([], subject_map=far_right)
    likes_the_left = -found.windows[:, 0] / WIDE[0]
    box = found.best(likes_the_left).box
    assert fraction_inside(np.array([box], float), np.array([[2200.0, 300, 2800, 800]])) > 0.95


def test_close_windows_are_scored_only_if_the_closest_wide_one_wins():
    found = offered([])
    sides = found.wide().windows[:, 2] - found.wide().windows[:, 0]
    assert set(sides.round()) == {1000, 900, 800}
    assert found.goes_closer(found.wide().best(-sides))
    assert not found.goes_closer(found.wide().best(-abs(sides - 900)))


def test_a_head_too_large_for_a_banner_keeps_its_eyes():
    close_up = Person(Box(0, 100, 900, 1500), Box(100, 100, 800, 1000), 0.9)
    found = offered([close_up], (900, 1500), Target(3.0))
    eyes = 100 + 0.48 * 900
    assert (found.windows[:, 1] < eyes - 80).all() and (found.windows[:, 3] > eyes + 80).all()
    assert found.flags == (Flag.HEAD_TOO_LARGE,)


def test_a_free_shape_offers_the_whole_frame_and_loses_no_head():
    people = [standing(200), standing(2600)]
    found = offered(people, target=Target(None))
    assert [0, 0, *WIDE] in found.windows.tolist()
    assert shares(found, people).min() == pytest.approx(1)


def test_sizes_of_one_ratio_share_a_crop_unless_it_would_enlarge_one():
    def tightest(side):
        found = offered([], target=Target.of_size((side, side)))
        return found.best(found.windows[:, 0] - found.windows[:, 2] - found.windows.sum(1) / 1e4)

    assert tightest(100).box == tightest(600).box
    assert tightest(850).box.width >= 850 and tightest(850).flags == ()
    assert tightest(1200).box.width == 1000 and tightest(1200).flags == (Flag.LOW_RESOLUTION,)


sizes = st.tuples(*[st.integers(1, 12) | st.integers(1, 20_000)] * 2)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(sizes, sizes, st.integers(0, 6), st.integers(0, 2**31))
def test_any_crop_is_inside_the_photo_at_its_ratio(size, wanted, count, seed):
    random = np.random.default_rng(seed)
    corners = np.sort(random.random((count, 4, 2)) * size, axis=1)
    people = [
        Person(
            to_box(c[[0, 3]].ravel(), size), to_box(c[1:3].ravel(), size), random.uniform(0.2, 1)
        )
        for c in corners
    ]
    found = offered(people, size, Target.of_size(wanted), random.random((4, 6)))
    crop = found.best(random.random(len(found.windows)))
    box = crop.box
    assert 0 <= box.x1 < box.x2 <= size[0] and 0 <= box.y1 < box.y2 <= size[1]
    assert abs(box.width * wanted[1] - box.height * wanted[0]) <= max(wanted)
    if size[0] >= wanted[0] and size[1] >= wanted[1]:
        assert box.width >= wanted[0] and box.height >= wanted[1]
    assert (Flag.LOW_RESOLUTION in crop.flags) == (box.width < wanted[0] or box.height < wanted[1])
