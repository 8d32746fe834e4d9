import numpy as np
import pytest

from wellframed.boxes import Box, fraction_inside, iou, mass_fraction, to_box, widest_window


def test_iou_and_fraction_by_hand():
    first = np.array([[0.0, 0, 4, 2]])
    second = np.array([[2.0, 0, 6, 2], [4, 0, 6, 2], [1, 0, 2, 1]])
    assert iou(first, second)[0] == pytest.approx([1 / 3, 0, 1 / 8])
    assert fraction_inside(first, second)[0] == pytest.approx([0.5, 0, 1])


def test_a_box_is_never_empty_or_outside():
    assert to_box(np.array([-3, 9.9, 0.2, 14]), (10, 10)) == Box(0, 9, 1, 10)


def test_widest_window():
    assert widest_window((300, 200), 1) == (200, 200)
    assert widest_window((300, 200), 3) == (300, 100)


def test_mass_fraction_counts_part_of_a_cell():
    windows = np.array([[0, 0, 0.75, 1], [0, 0, 1, 0.5]])
    assert mass_fraction(np.array([[1.0, 3]]), windows) == pytest.approx([2.5 / 4, 0.5])
    assert mass_fraction(np.zeros((2, 2)), windows).tolist() == [0, 0]
