import numpy as np
import pytest

from wellframed.boxes import Box
from wellframed.evaluation.subjects import first_subject_accuracy, subject_cut, subjects_found
from wellframed.records import Subject


def mask_of(*boxes):
    mask = np.zeros((100, 200), bool)
    for x1, y1, x2, y2 in boxes:
        mask[y1:y2, x1:x2] = True
    return mask


def subjects(*boxes):
    return [Subject(Box(*box), 0.1) for box in boxes]


def test_accuracy_is_of_the_first_box_and_favours_precision():
    mask = mask_of((0, 0, 40, 40))
    half = subjects((0, 0, 20, 40), (0, 0, 40, 40))
    assert first_subject_accuracy(half, mask) == pytest.approx((1, 0.5, 0.75))
    assert first_subject_accuracy(subjects((0, 0, 80, 40)), mask) == pytest.approx((0.5, 1, 0.6))
    assert first_subject_accuracy(subjects((50, 50, 60, 60)), mask) == (0, 0, 0)
    assert first_subject_accuracy([], mask) == (0, 0, 0)


def test_each_part_is_found_once_and_crumbs_are_no_parts():
    left, right = (0, 0, 40, 40), (100, 0, 140, 40)
    mask = mask_of(left, right, (190, 90, 192, 92))
    assert subjects_found(subjects(right, left), mask) == (2, 2)
    assert subjects_found(subjects(left, left), mask) == (1, 2)
    assert subjects_found(subjects((0, 0, 140, 40)), mask) == (0, 2)
    assert subjects_found([], mask_of()) == (0, 0)


def test_a_cut_loses_over_a_tenth_of_an_object_that_could_fit():
    mask = mask_of((20, 10, 120, 50))
    assert subject_cut(Box(30, 0, 130, 100), mask, 1) is False
    assert subject_cut(Box(31, 0, 131, 100), mask, 1) is True
    assert subject_cut(Box(30, 0, 86, 100), mask, 9 / 16) is None
    assert subject_cut(Box(0, 0, 100, 100), mask_of(), 1) is None
