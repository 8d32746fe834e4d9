import numpy as np
import pytest

from wellframed.saliency.refine import RefineSettings, add_contours, sharpen


def test_contours_gain_three_tenths():
    pixels = np.zeros((8, 8, 3), np.uint8)
    pixels[:, 4:, 2] = 200
    outlined = add_contours(np.zeros((8, 8), np.float32), pixels, RefineSettings(ceiling=1))
    assert outlined[4] == pytest.approx([0, 0, 0, 0.3, 0.3, 0, 0, 0])


def test_the_fourth_power_is_cut_at_the_floor():
    assert sharpen(np.array([0.4, 0.5, 1]), floor=0.05) == pytest.approx([0, 0.0625, 1])
