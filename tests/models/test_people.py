import numpy as np

from wellframed.boxes import Box
from wellframed.labels.model_labelled import agreed_people
from wellframed.models.people import FACE, Body, find_people, partition_box, with_heads

SIZE = (400, 200)  # ten pixels a cell


def people_map(*peaks):
    cells = np.zeros((11, 20, 40), np.float32)
    for x, y, confidence, reach in peaks:
        cells[:, y, x] = [confidence, *[reach] * 4, 2 * reach, reach, 2 * reach, 7 * reach, 1, 0]
    return cells


def test_reaches_become_boxes_in_the_photos_pixels():
    (person,) = find_people(people_map((10, 4, 0.75, 1.5)), SIZE)
    assert (person.head, person.box) == (Box(90, 30, 120, 60), Box(75, 30, 135, 150))
    assert person.confidence == 0.75


def test_the_main_person_is_large_sure_and_central():
    small, at_the_side, unsure, main = (
        (13, 2, 0.9, 0.5),
        (2, 4, 0.8, 2),
        (30, 5, 0.3, 4),
        (20, 4, 0.8, 2),
    )
    found = find_people(people_map(small, at_the_side, unsure, main), SIZE)
    assert [(one.head.x1 + one.head.x2) // 20 for one in found] == [20, 2, 13, 30]


def test_a_face_goes_before_the_larger_back_of_a_head():
    cells = people_map((12, 4, 0.8, 2), (27, 4, 0.8, 1.5))
    cells[FACE, 4, 12] = 0.05
    assert [one.face > 0.5 for one in find_people(cells, SIZE)] == [True, False]


def test_only_people_on_whom_both_models_agree_become_labels():
    own = find_people(people_map((10, 4, 0.75, 1.5), (20, 4, 0.75, 1.5)), SIZE)
    unseen, seen = Body(Box(300, 20, 340, 200), 1.0), Body(Box(70, 25, 140, 170), 0.95)
    labels = agreed_people([unseen, seen], own)
    assert labels.heads.tolist() == [[90, 30, 120, 60]]
    assert labels.unknown.tolist() == [list(unseen.box)]
    assert not len(agreed_people([seen._replace(confidence=0.6)], own).heads)


def test_two_peaks_on_one_head_are_one_person():
    assert len(find_people(people_map((10, 8, 0.8, 4), (12, 8, 0.7, 4)), SIZE)) == 1


def test_nobody_or_a_frame_filling_person_gives_no_partition():
    def box_for(*peaks):
        return partition_box(find_people(people_map(*peaks), SIZE), SIZE)

    assert box_for((10, 4, 0.8, 1.5)).any()
    assert not box_for().any()
    assert not box_for((20, 5, 0.8, 12)).any()


def test_outside_boxes_take_the_heads_found_in_them_or_else_their_own_top():
    own = find_people(people_map((10, 4, 0.75, 1.5)), SIZE)
    unseen, seen = Body(Box(300, 20, 340, 200), 1.0), Body(Box(70, 25, 140, 170), 0.9)
    first, second = with_heads([unseen, seen], own)
    assert (first.box, first.head) == (unseen.box, Box(300, 20, 340, 60))
    assert (second.box, second.head) == (seen.box, own[0].head)
