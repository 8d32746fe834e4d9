import numpy as np
import pytest

from wellframed.boxes import Box, frame, mass_fraction
from wellframed.saliency.search import SearchSettings, SummedArea, extract
from wellframed.saliency.thumbnail import fixed_window, free_window

SIZE = (960, 720)


def blocks(*boxes):
    saliency = np.zeros((72, 96), np.float32)
    for x1, y1, x2, y2 in boxes:
        saliency[y1:y2, x1:x2] = 1
    return saliency


def hill():
    y, x = np.indices((72, 96))
    return np.exp(-((x - 60) ** 2 + (y - 30) ** 2) / 200).astype(np.float32)


def test_the_table_sums_a_box():
    assert SummedArea(hill()).inside(Box(50, 7, 71, 40)) == pytest.approx(hill()[7:40, 50:71].sum())


def test_extraction_ends_when_under_a_twentieth_is_left():
    large, small, crumb = (5, 5, 35, 25), (60, 40, 70, 60), (80, 5, 85, 10)
    spots = extract(blocks(crumb, small, large), SearchSettings())
    assert [spot.box for spot in spots] == [large, small]
    assert [spot.fraction for spot in spots] == pytest.approx([600 / 825, 200 / 825])


@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
@pytest.mark.parametrize("aspect", [None, 1, 16 / 9])
def test_a_thumbnail_just_holds_its_share(share, aspect):
    if aspect:
        window = fixed_window(hill(), SIZE, share, aspect)
    else:
        window = free_window(hill(), SIZE, share)
    assert share - 0.02 <= mass_fraction(hill(), window[None] / frame(SIZE))[0] <= share + 0.07


def test_a_window_with_room_to_spare_is_centred_on_the_subject():
    window = fixed_window(blocks((50, 30, 60, 40)), SIZE, 0.5, 1, min_zoom=0.6)
    assert (window[:2] + window[2:]) / 2 == pytest.approx([550, 350], abs=10)
