"""Framings, padding, regions to keep and runners-up, whatever the scorer likes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wellframed.boxes import Box, fraction_inside, iou, to_box, widest_window
from wellframed.framing.heads import Detections
from wellframed.framing.shortlist import shortlist
from wellframed.records import Flag, Framing, Person, Subject, Target

SIZE = (4000, 2000)
DOG = Subject(Box(3000, 1200, 3600, 1600), 0.8)


def standing(x, head=160, top=400):
    body = Box(x - head, top, x + 2 * head, top + 7 * head)
    return Person(body, Box(x, top, x + head, top + head * 6 // 5), 0.9)


def crop(target, people=(), subjects=(), size=SIZE):
    found = shortlist(Detections.of(people, size), np.zeros((4, 8)), size, target, subjects)
    return found.best(np.zeros(len(found.windows)))


def inside(box, *things):
    return fraction_inside(np.array([box], float), np.array(things, float).reshape(-1, 4))[0]


def test_tight_shows_the_whole_group_and_little_else():
    people = [standing(2000), standing(2500)]
    box = crop(Target(1.0, framing=Framing.TIGHT), people, [DOG]).box
    assert inside(box, *(one.box for one in people)).min() == 1
    assert box.height < 1.2 * people[0].box.height


def test_tight_takes_in_the_feet_that_the_bodys_box_missed():
    person = standing(2000)
    to_the_feet = Subject(person.box._replace(y2=person.box.y2 + 300), 0.9)
    box = crop(Target(1.0, framing=Framing.TIGHT), [person], [to_the_feet]).box
    assert inside(box, to_the_feet.box) == 1


@pytest.mark.parametrize("framing", [Framing.TIGHT, Framing.AVATAR])
@pytest.mark.parametrize("aspect", [1.0, None])
def test_with_nobody_there_a_close_framing_shows_the_subject(framing, aspect):
    box = crop(Target(aspect, framing=framing), subjects=[DOG]).box
    assert inside(box, DOG.box) == 1 and box.width < 700


def test_a_speck_of_a_person_is_an_avatar_but_not_what_a_tight_crop_is_about():
    speck = standing(500, head=20)
    assert inside(crop(Target(1.0, framing=Framing.TIGHT), [speck], [DOG]).box, DOG.box) == 1
    assert inside(crop(Target(1.0, framing=Framing.TIGHT), [speck]).box, speck.box) == 1
    assert crop(Target(1.0, framing=Framing.AVATAR), [speck], [DOG]).box.width < 70


def test_an_avatar_centres_the_main_head_and_asks_for_no_other():
    main, other = standing(3000), standing(300)
    found = crop(Target(1.0, framing=Framing.AVATAR, pad=True), [main, other])
    assert found.flags == () and inside(found.box, main.head) == 1
    assert found.box.x1 + found.box.x2 == pytest.approx(main.head.x1 + main.head.x2, abs=2)
    assert 0.4 < main.head.height / found.box.height < 0.55


def test_an_avatar_moves_a_little_to_miss_a_neighbours_face():
    main, neighbour = standing(2000), standing(2270)
    box = crop(Target(1.0, framing=Framing.AVATAR), [main, neighbour]).box
    assert inside(box, main.head, neighbour.head).tolist() == [1, 0]


def test_padding_adds_no_more_bars_than_the_heads_need():
    people = [standing(600), standing(3000)]
    assert crop(Target(1.0), people).flags == (Flag.HEAD_LEFT_OUT,)
    padded = crop(Target(1.0, pad=True), people)
    assert padded.flags == (Flag.PADDED,)
    assert padded.box.height == SIZE[1] and 2560 < padded.box.width < 3000
    assert crop(Target(2.0, pad=True), people) == crop(Target(2.0), people)


def test_a_region_beats_the_main_head_and_keeps_the_heads_it_can():
    main, near = standing(300), standing(2200)
    found = crop(Target(1.0, keep=DOG.box), [main, near])
    assert inside(found.box, DOG.box, near.head, main.head).tolist() == [1, 1, 0]
    assert found.flags == (Flag.HEAD_LEFT_OUT,)


def test_keeping_the_whole_photo_pads_it():
    found = crop(Target(1.0, (3000, 3000), keep=Box(0, 0, *SIZE)))
    assert (found.box, found.flags) == ((0, 0, *SIZE), (Flag.PADDED,))


sizes = st.tuples(*[st.integers(1, 12) | st.integers(1, 6000)] * 2)


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(sizes, sizes, st.sampled_from(Framing), st.integers(0, 2**31))
def test_the_rules_hold_for_any_target(size, bounds, framing, seed):
    random = np.random.default_rng(seed)
    free, pad, keeps = random.random(3) < (0.3, 0.5, 0.4)
    nested = [
        (to_box(c[[0, 3]].ravel(), size), to_box(c[1:3].ravel(), size))
        for c in np.sort(random.random((random.integers(2, 7), 4, 2)) * size, axis=1)
    ]
    people = [Person(body, head, random.uniform(0.2, 1)) for body, head in nested[2:]]
    cast = Detections.of(sorted(people, key=lambda one: -one.confidence), size)
    keep, subjects = nested[0][1] if keeps else None, [Subject(nested[1][1], 1.0)]
    aspect = None if free else bounds[0] / bounds[1]
    target = Target(aspect, bounds, framing, bool(pad), keep, count=3)
    found = shortlist(cast, random.random((4, 6)), size, target, subjects)
    best = found.best(random.random(len(found.windows)))
    crops = [best, *found.runners_up(best, lambda windows: random.random(len(windows)))]

    boxes = np.array([one.box for one in crops], float)
    assert len(crops) <= 3 and np.triu(iou(boxes, boxes), 1).max() < 0.75
    for box, flags in ((one.box, one.flags) for one in crops):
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
        head_flags = {Flag.HEAD_LEFT_OUT, Flag.HEAD_TOO_LARGE} & set(flags)
        assert not (head_flags and (pad or free))
        if not head_flags:
            heads = cast.heads[cast.prominent][: 1 if framing == Framing.AVATAR else None]
            with_rounding = np.add(box, (-1, -1, 1, 1))
            assert (inside(with_rounding, *heads) > 0.93).all()
