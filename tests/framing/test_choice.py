"""The rules hold for every window that is offered, so for whatever the scorer likes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.scenes import (
    WIDE,
    animal,
    crop,
    inside,
    line,
    offered,
    photo,
    random_photo,
    scorer_of,
    standing,
)
from wellframed.boxes import Box, iou, to_box, widest_window
from wellframed.framing.choice import choose
from wellframed.framing.focus import regions_for
from wellframed.framing.regions import DetectedBox, is_prominent
from wellframed.records import Flag, Framing, Person, RegionKind, Target

SQUARE = Target(1.0)
LOSSES = {Flag.HEAD_LEFT_OUT, Flag.HEAD_TOO_LARGE, Flag.TEXT_CUT, Flag.SUBJECT_CUT}


def test_heads_stay_whole_with_room_above():
    people = standing(2000), standing(2500)
    windows = offered(photo(*people), SQUARE)
    assert inside(windows, *people).min() == pytest.approx(1)
    assert windows[:, 1].max() < 200 - 15
    assert crop(photo(*people), SQUARE).flags == ()


def test_heads_that_only_just_fit_are_both_kept():
    people = standing(1000), standing(1845)
    found = crop(photo(*people), SQUARE)
    assert inside(found, *people).min() > 0.97 and found.flags == ()


def test_heads_that_nearly_fit_are_trimmed_rather_than_one_left_out():
    people = standing(1000), standing(1875)
    assert inside(offered(photo(*people), SQUARE), *people).min() > 0.8


def test_a_banner_that_is_short_of_room_takes_hair_and_leaves_the_chins():
    people = standing(1000, head=300, top=100), standing(1600, head=300, top=290)
    windows = offered(photo(*people), Target(6.0))
    assert windows[:, 3].min() >= people[1].head.y2 - 10 and windows[:, 1].max() < 100 + 0.2 * 360


def test_a_doubtful_head_does_not_beat_a_group():
    people = standing(2600, confidence=0.6), standing(200), standing(450), standing(700)
    assert inside(offered(photo(*people), SQUARE), *people[1:]).min() == pytest.approx(1)


def test_a_caption_that_is_sliced_across_the_crop_is_flagged_though_not_prominent():
    person, caption = standing(1300, head=400, top=100), line(800, 800, 1400, 140)
    scene = photo(person, caption)
    assert not is_prominent(scene.regions[1])
    assert crop(scene, SQUARE).flags == (Flag.TEXT_CUT,)
    padded = crop(scene, Target(1.0, pad=True))
    assert padded.flags == (Flag.PADDED,) and inside(padded, person, caption).min() == 1
    assert Flag.TEXT_CUT not in crop(scene, Target(1.0, framing=Framing.AVATAR)).flags


def test_the_main_person_beats_a_group_and_the_crop_is_flagged():
    people = standing(2600), standing(200), standing(450), standing(700)
    assert inside(offered(photo(*people), SQUARE), people[0]).min() == pytest.approx(1)
    assert crop(photo(*people), SQUARE).flags == (Flag.HEAD_LEFT_OUT,)


def test_the_side_with_more_heads_is_kept_and_nobody_is_sliced():
    people = standing(1500), standing(2100), standing(1150), standing(950)
    fractions = inside(offered(photo(*people), SQUARE), *people)
    assert fractions[:, [0, 2, 3]].min() == pytest.approx(1)
    assert fractions[:, 1].max() < 0.03


def test_a_line_that_cannot_be_had_whole_is_left_out_rather_than_sliced():
    person, words = standing(1200, head=200), line(1750, 700, 700, 100)
    fractions = inside(offered(photo(person, words), SQUARE), person, words)
    assert fractions[:, 0].min() == pytest.approx(1) and fractions[:, 1].max() < 0.01


@pytest.mark.parametrize(
    ("found", "flag"),
    [(line(900, 400, 1400, 200), Flag.TEXT_CUT), (animal(900, 50, 900), Flag.SUBJECT_CUT)],
)
def test_what_a_ratio_cannot_hold_is_flagged_or_with_pad_gets_bars(found, flag):
    assert crop(photo(found), Target(0.5)).flags == (flag,)
    padded = crop(photo(found), Target(0.5, pad=True))
    assert padded.flags == (Flag.PADDED,) and inside(padded, found) == 1
    whole = crop(photo(found), Target(2.0))
    assert whole.flags == () and inside(whole, found) == 1
    assert crop(photo(found), Target(2.0, pad=True)) == whole


def test_a_corner_credit_does_not_drag_the_crop():
    credit = line(2650, 930, 320, 55)
    found = crop(photo(credit), SQUARE, lambda windows: -windows[:, 0] / WIDE[0])
    assert found.box.x1 == 0 and found.flags == ()


def test_a_subject_is_kept_whole_and_a_banner_takes_its_top():
    far_right = np.zeros((10, 30), np.float32)
    far_right[1:9, 22:28] = 1
    found = crop(photo(subject_map=far_right), SQUARE, lambda windows: -windows[:, 0] / WIDE[0])
    assert inside(found, Box(2200, 100, 2800, 900)) > 0.95
    assert crop(photo(subject_map=far_right), Target(10.0)).box.y2 < 500


def test_saliency_cannot_buy_a_lost_head():
    people = standing(1500), standing(2100)
    elsewhere = np.zeros((10, 30), np.float32)
    elsewhere[:, 7:12] = 1
    windows = offered(photo(*people, subject_map=elsewhere), SQUARE)
    assert inside(windows, *people).min() == pytest.approx(1)


def test_close_windows_are_scored_only_if_the_closest_wide_one_wins():
    def sides(taste):
        windows = offered(photo(), SQUARE, lambda boxes: taste(boxes[:, 2] - boxes[:, 0]))
        return set((windows[:, 2] - windows[:, 0]).round())

    assert sides(lambda side: -abs(side - 900)) == {1000, 900, 800}
    assert sides(lambda side: -side) == {1000, 900, 800, 700, 600}


def test_a_head_too_large_for_a_banner_keeps_its_eyes():
    close_up = Person(Box(0, 100, 900, 1500), Box(100, 100, 800, 1000), 0.9)
    portrait, eyes = photo(close_up, size=(900, 1500)), 100 + 0.48 * 900
    windows = offered(portrait, Target(3.0))
    assert (windows[:, 1] < eyes - 60).all() and (windows[:, 3] > eyes + 60).all()
    assert crop(portrait, Target(3.0)).flags == (Flag.HEAD_TOO_LARGE,)


def test_a_free_shape_offers_the_whole_frame_and_loses_no_head():
    people = standing(200), standing(2600)
    windows = offered(photo(*people), Target(None))
    assert [0, 0, *WIDE] in windows.tolist()
    assert inside(windows, *people).min() == pytest.approx(1)


def test_a_free_shape_takes_no_ratio_that_is_too_narrow_for_an_object():
    logo = DetectedBox(RegionKind.OBJECT, Box(300, 200, 2700, 800), 0.9)
    assert inside(offered(photo(logo), Target(None)), logo).min() > 0.9


def test_sizes_of_one_ratio_share_a_crop_unless_it_would_enlarge_one():
    def tightest(side):
        target = Target.of_size((side, side))
        return crop(photo(), target, lambda boxes: boxes[:, 0] - boxes[:, 2] - boxes.sum(1) / 1e4)

    assert tightest(100).box == tightest(590).box
    assert tightest(850).box.width >= 850 and tightest(850).flags == ()
    assert tightest(1020).box.width == 1000 and tightest(1020).flags == (Flag.LOW_RESOLUTION,)


@pytest.mark.parametrize(
    ("side", "enlarge", "width"),
    [(1200, None, 600), (1200, 1, 1000), (1200, 1.5, 800), (900, 2, 600)],
)
def test_zoom_follows_enlarge_and_is_free_where_the_photo_is_enlarged_anyway(side, enlarge, width):
    target = Target(1.0, (side, side), enlarge=enlarge)
    assert crop(photo(), target, lambda boxes: boxes[:, 0] - boxes[:, 2]).box.width == width


def test_a_box_to_keep_beats_the_main_head_and_keeps_the_heads_it_can():
    main, near, keep = standing(300), standing(2000), Box(2400, 600, 2700, 800)
    found = crop(photo(main, near), Target(1.0, keep=keep))
    assert inside(found, keep, near, main).tolist() == [[1, 1, 0]]
    assert found.flags == (Flag.HEAD_LEFT_OUT,)


def test_keeping_the_whole_photo_pads_it():
    found = crop(photo(), Target(1.0, (2000, 2000), keep=Box(0, 0, *WIDE)))
    assert (found.box, found.flags) == ((0, 0, *WIDE), (Flag.PADDED,))


def test_padding_adds_no_more_bars_than_the_heads_need():
    padded = crop(photo(standing(600), standing(2000)), Target(1.0, pad=True))
    assert padded.flags == (Flag.PADDED,)
    assert padded.box.height == WIDE[1] and 1550 < padded.box.width < 1850


def erratic(windows):
    """A taste that depends on nothing but the window."""
    return np.sin(windows.astype(float) @ [1.3, 2.9, 4.7, 7.1]) / 2


def test_a_crop_depends_neither_on_its_batch_nor_on_the_other_targets():
    random = np.random.default_rng(0)
    photos = [random_photo(tuple(random.integers(50, 3000, 2).tolist()), random) for _ in range(24)]
    targets = [Target(1.0, pad=True), Target(None, count=2), Target(3.0, framing=Framing.TIGHT)]
    alone = [[choose([p], [t], scorer_of(erratic))[0][0] for t in targets] for p in photos]
    assert choose(photos, targets, scorer_of(erratic)) == alone


sizes = st.tuples(*[st.integers(1, 12) | st.integers(1, 20_000)] * 2)


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(sizes, sizes, st.sampled_from(Framing), st.integers(0, 2**31))
def test_the_rules_hold_for_any_target(size, bounds, framing, seed):
    random = np.random.default_rng(seed)
    free, pad, keeps = random.random(3) < (0.3, 0.5, 0.4)
    keep = to_box(np.sort(random.random((2, 2)) * size, 0).ravel(), size) if keeps else None
    aspect = None if free else bounds[0] / bounds[1]
    target = Target(aspect, bounds, framing, bool(pad), keep, count=3)
    detections = random_photo(size, random)
    [[crops]] = choose([detections], [target], scorer_of(erratic))

    boxes = np.array([one.box for one in crops], float)
    assert len(crops) <= 3 and np.triu(iou(boxes, boxes), 1).max() < 0.75
    prominent = [one for one in regions_for(framing, detections) if is_prominent(one)]
    for box, flags in ((one.box, set(one.flags)) for one in crops):
        assert 0 <= box.x1 < box.x2 <= size[0] and 0 <= box.y1 < box.y2 <= size[1]
        assert keep is None or inside(box, keep) == 1
        widest = size if free else widest_window(size, aspect)
        if Flag.PADDED in flags:
            assert not free and (pad or keep.width > widest[0] or keep.height > widest[1])
        elif not free:
            assert abs(box.width * bounds[1] - box.height * bounds[0]) <= sum(bounds) + 1e-6
        if framing == Framing.WIDEST:
            assert box.width >= widest[0] - 1 and box.height >= widest[1] - 1
        if (any if free else all)(np.array(size) >= bounds):
            assert Flag.LOW_RESOLUTION not in flags
            assert box.width >= bounds[0] or box.height >= bounds[1]
        rounding_matters = min(size) < 100
        assert not (flags & LOSSES and (pad or (free and not rounding_matters)))
        assert flags & LOSSES or (inside(box, *prominent) >= 0.85).all()
