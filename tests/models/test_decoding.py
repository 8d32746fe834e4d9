import numpy as np

from wellframed.boxes import Box
from wellframed.models.decoding import find_regions

SIZE = (400, 200)  # ten pixels a cell


def word(maps, row, first, last):
    """Letters two cells tall, whose middle band is this row."""
    for column in range(first, last):
        left, right = min(column + 0.5 - first, 2), min(last - column - 0.5, 2)
        maps[:, row, column] = 0.9, left, 1, right, 1


def test_words_join_into_lines_but_not_across_rows_gaps_or_photos():
    maps = np.zeros((2, 1, 5, 20, 40), np.float32)
    for photo, row, first, last in [
        (0, 5, 2, 10),
        (0, 5, 11, 18),
        (0, 5, 30, 38),
        (0, 8, 2, 10),
        (0, 19, 2, 10),
        (1, 0, 2, 10),
    ]:
        word(maps[photo, 0], row, first, last)
    first, second = find_regions(maps, ["text"], [SIZE, (800, 400)])
    assert sorted(one.box for one in first) == [
        (20, 45, 180, 65),
        (20, 75, 100, 95),
        (20, 185, 100, 200),
        (300, 45, 380, 65),
    ]
    assert {one.letter_height for one in first} == {20}
    assert [(one.kind, one.box) for one in second] == [("text", (40, 0, 200, 30))]


def test_peaks_become_animals_heads_and_a_users_own_kind_an_object():
    maps = np.zeros((2, 2, 5, 20, 40), np.float32)
    maps[1, 0, :, 4, 10] = 0.75, 1.5, 1.5, 1.5, 2.5
    maps[1, 0, :, 4, 12] = 0.5, 3.5, 1.5, 0.5, 2.5  # the same head again
    maps[1, 1, :, 10, 30] = 0.5, 0.5, 0.5, 0.5, 0.5
    nothing, found = find_regions(maps, ["animal_head", "logo"], [SIZE, SIZE])
    assert nothing == []
    assert [one[:3] for one in found] == [
        ("animal_head", Box(90, 30, 120, 70), 0.75),
        ("object", Box(300, 100, 310, 110), 0.5),
    ]


def test_a_head_is_found_beside_a_stronger_one():
    maps = np.zeros((1, 1, 5, 20, 40), np.float32)
    maps[0, 0, :, 4, 10] = 0.75, 0.5, 1, 0.5, 1
    maps[0, 0, :, 4, 11] = 0.5, 0.5, 1, 0.5, 1
    maps[0, 0, :, 5, 10] = 0.625, 0.5, 2, 0.5, 0.1  # below the first, and pointing at it
    [found] = find_regions(maps, ["animal_head"], [SIZE])
    assert [one.box for one in found] == [(100, 35, 110, 55), (110, 35, 120, 55)]


def test_boxes_that_differ_only_past_the_frame_are_one():
    maps = np.zeros((1, 1, 5, 20, 40), np.float32)
    maps[0, 0, :, 1, 1] = 0.75, 1.5, 1.5, 2.5, 2.5
    maps[0, 0, :, 2, 2] = 0.5, 30, 30, 1.5, 1.5
    [found] = find_regions(maps, ["animal_head"], [SIZE])
    assert [one.box for one in found] == [(0, 0, 40, 40)]
