import cv2
import numpy as np
import pytest

from wellframed.saliency.subjects import subjects_in_mask


def mask_of(*boxes):
    mask = np.zeros((256, 384), np.float32)
    for x1, y1, x2, y2 in boxes:
        mask[y1:y2, x1:x2] = 1
    return cv2.resize(mask, (48, 32), interpolation=cv2.INTER_AREA)


def test_parts_come_largest_first_with_edges_finer_than_a_cell_and_no_specks():
    small, large, speck = (21, 19, 78, 85), (203, 101, 384, 256), (120, 16, 128, 24)
    subjects = subjects_in_mask(mask_of(small, large, speck), (384, 256))
    np.testing.assert_allclose([subject.box for subject in subjects], [large, small], atol=1)
    assert [subject.share for subject in subjects] == pytest.approx([0.88, 0.12], abs=0.02)


def test_an_unsure_map_names_its_best_guess():
    (subject,) = subjects_in_mask(0.3 * mask_of((80, 40, 160, 120)), (768, 512))
    assert subject.box == (160, 80, 320, 240)


@pytest.mark.parametrize("value", [0, 0.05, np.nan])
def test_an_empty_map_has_no_subject(value):
    assert subjects_in_mask(np.full((32, 48), value, np.float32), (384, 256)) == ()
