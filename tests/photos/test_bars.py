import io

import numpy as np
import pytest
from PIL import Image

from wellframed.boxes import Box
from wellframed.photos import Photo, render
from wellframed.settings import Rendition

RED, BLUE = [200, 0, 0], [0, 0, 255]


def rendered(pixels, **settings):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "png")
    photo = Photo(file.getvalue())
    rendition = Rendition(**{"format": "png", "background": "#0000ff"} | settings)
    return np.asarray(Image.open(io.BytesIO(render(photo, Box(0, 0, *photo.size), rendition))))


def test_plain_bars_lie_evenly_around_the_undistorted_picture():
    pixels = rendered(np.full((80, 80, 3), RED, np.uint8), width=100, height=40)
    assert (pixels == np.array([BLUE] * 30 + [RED] * 40 + [BLUE] * 30)).all()


def test_blurred_bars_have_the_pictures_colours_but_not_its_detail():
    stripes = np.full((80, 80, 3), RED, np.uint8)
    stripes[:, np.arange(80) % 4 < 2] = 0
    pixels = rendered(stripes, width=200, height=80, pad="blur")
    assert (pixels[:, 60:140] == stripes).all()
    assert np.abs(pixels[:, 15:60] - np.array([100, 0, 0])).max() < 12


@pytest.mark.parametrize("pad", ["plain", "blur"])
def test_a_cut_out_gets_clear_bars_or_in_jpeg_the_background(pad):
    cut_out = np.zeros((40, 40, 4), np.uint8)
    cut_out[10:30, 10:30] = [*RED, 255]
    pixels = rendered(cut_out, width=100, height=40, pad=pad)
    assert (pixels[:, 30:70] == cut_out).all() and not pixels[:, :30].any()
    flat = rendered(cut_out, width=100, height=40, pad=pad, format="jpeg")
    assert np.abs(flat[:, :16] - np.array(BLUE)).max() < 4


def test_sizes_are_exact_for_any_shapes():
    for photo_width, photo_height, width, height in np.random.default_rng(0).integers(
        1, 90, (40, 4)
    ):
        photo = np.full((photo_height, photo_width, 3), RED, np.uint8)
        size = {"width": int(width), "height": int(height)}
        assert rendered(photo, **size, pad="blur").shape == (height, width, 3)
        free = rendered(photo, **size, shape="free")
        assert (free == RED).all()
        assert min(height - free.shape[0], width - free.shape[1]) == 0
