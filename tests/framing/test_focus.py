"""The close framings."""

import pytest

from support.scenes import animal, crop, inside, line, photo, standing
from wellframed.boxes import Box
from wellframed.records import Framing, Subject, Target

SIZE = (4000, 2000)
DOG = Subject(Box(3000, 1200, 3600, 1600), 0.8)
TIGHT, AVATAR = Target(1.0, framing=Framing.TIGHT), Target(1.0, framing=Framing.AVATAR)


def close(target, *found, subjects=()):
    return crop(photo(*found, size=SIZE, subjects=subjects), target)


def test_tight_shows_the_whole_group_and_little_else():
    people = standing(2000, 200), standing(2400, 200)
    box = close(TIGHT, *people, subjects=[DOG]).box
    assert inside(box, *(one.box for one in people)).min() == 1
    assert box.height < 1.25 * people[0].box.height


def test_tight_takes_in_the_feet_that_the_bodys_box_missed():
    person = standing(2000, 200)
    to_the_feet = Subject(person.box._replace(y2=person.box.y2 + 300), 0.9)
    assert inside(close(TIGHT, person, subjects=[to_the_feet]), to_the_feet) == 1


def test_tight_frames_a_sign():
    words = line(2500, 900, 800, 200)
    found = close(TIGHT, words)
    assert inside(found, words) == 1 and found.box.width < 1000


@pytest.mark.parametrize("framing", [Framing.TIGHT, Framing.AVATAR])
@pytest.mark.parametrize("aspect", [1.0, None])
def test_with_nobody_there_a_close_framing_shows_the_subject(framing, aspect):
    box = close(Target(aspect, framing=framing), subjects=[DOG]).box
    assert inside(box, DOG) == 1 and box.width < 700


def test_a_tiny_person_is_an_avatar_but_not_what_a_tight_crop_is_about():
    tiny = standing(500, head=20)
    assert inside(close(TIGHT, tiny, subjects=[DOG]), DOG) == 1
    assert inside(close(TIGHT, tiny), tiny.box) == 1
    assert close(AVATAR, tiny, subjects=[DOG]).box.width < 70


def test_an_avatar_centres_the_main_head_and_asks_for_no_other():
    main, other = standing(3000), standing(300)
    found = close(Target(1.0, framing=Framing.AVATAR, pad=True), main, other)
    assert found.flags == () and inside(found, main) == 1
    assert found.box.x1 + found.box.x2 == pytest.approx(main.head.x1 + main.head.x2, abs=2)
    assert 0.4 < main.head.height / found.box.height < 0.55


def test_an_avatar_moves_a_little_to_miss_a_neighbours_face():
    main, neighbour = standing(2000, 160), standing(2270, 160)
    kept, missed = inside(close(AVATAR, main, neighbour), main, neighbour)[0]
    assert kept == 1 and missed < 0.02


def test_an_avatar_shows_an_animals_head_where_there_is_no_person():
    head = animal(3050, 1220, 200)
    found = close(AVATAR, head, subjects=[DOG])
    assert inside(found, head) == 1 and found.box.width < 400
    assert inside(close(AVATAR, standing(500, 200), head), head) == 0
    assert inside(close(TIGHT, head, subjects=[DOG]), DOG) == 1
