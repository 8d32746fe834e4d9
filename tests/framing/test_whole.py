"""Backdrops, borders, `whole` and `enlarge`, from a photo to its thumbnail's pixels."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageOps

from support import REPOSITORY, scenes
from support.cut_outs import BALL, ball, saved
from wellframed import Cropper
from wellframed.boxes import Box, holds
from wellframed.framing.regions import Detections
from wellframed.records import Backdrop, Surround
from wellframed.settings import Rendition

ASTRONAUT = Image.open(REPOSITORY / "samples" / "astronaut.jpg")


@pytest.fixture(scope="module")
def cropper():
    return Cropper(threads=1)


def made(cropper, photo, width, height, **others):
    size = {"width": width, "height": height, "format": "png"} | others
    thumbnail = cropper.thumbnails(photo, {"a": size})["a"]
    return thumbnail, Image.open(io.BytesIO(thumbnail.data))


def margins(picture):
    ground = Image.new("RGB", picture.size, picture.getpixel((0, 0)))
    visible = ImageChops.difference(picture, ground).convert("L").point(lambda level: level > 30)
    x1, y1, x2, y2 = visible.getbbox()
    return x1, y1, picture.width - x2, picture.height - y2


@pytest.mark.parametrize("model", ["default", "gbvs"])
def test_a_backdrop_is_widened_in_its_own_colour(model):
    thumbnail, picture = made(Cropper(model), ball("#e8f0f8"), 300, 100, background="#000000")
    assert (thumbnail.flags, thumbnail.background) == (("padded",), "#e8f0f8")
    assert picture.getpixel((0, 0)) == (232, 240, 248)
    assert margins(picture) == pytest.approx((105, 5, 105, 5), abs=1)


def test_nothing_is_padded_unasked_or_where_the_ratio_holds_the_subject(cropper):
    assert "subject_cut" in made(cropper, ball(), 300, 100, pad="none")[0].flags
    assert cropper.crop(ball(), 3).box.height <= 100
    assert cropper.crop(ball(), 3, pad="auto").flags == ("padded",)
    assert "padded" not in made(cropper, ASTRONAUT, 400, 50)[0].flags
    square = made(cropper, ball(), 100, 100)[0]
    assert not square.flags and holds(square.box, BALL)


def test_a_subject_stays_against_an_edge_that_cuts_it_off(cropper):
    torso = ball(box=(30, 40, 270, 440))
    assert margins(made(cropper, torso, 100, 200)[1]) == pytest.approx((5, 125, 5, 0), abs=1)
    band = ball(box=(-200, 40, 500, 200))  # both sides cut it off, so no side is extended
    assert "padded" not in made(cropper, band, 400, 50)[0].flags


@pytest.mark.parametrize("box", [BALL, (130, 100, 170, 120), (2, 2, 298, 238)])
def test_whole_subjects_line_up_whatever_their_size_and_place(cropper, box):
    picture = made(cropper, ball(box=box), 200, 200, framing="whole", margin=0.1)[1]
    left, top, right, bottom = margins(picture)
    assert (left, right, top) == pytest.approx((20, 20, bottom), abs=2)


def test_a_cut_out_that_is_trimmed_to_its_bounds_gets_a_margin_unless_it_is_a_person():
    backdrop = Backdrop(Box(0, 0, 600, 900), "#ffffff", (True, True, True, False), True)
    target = Rendition(width=100, height=100, framing="whole").target
    bottoms = [
        scenes.crop(Detections((600, 900), people, surround=Surround(backdrop)), target).bars[3]
        for people in ([], [scenes.standing(200)])
    ]
    assert bottoms == [0.05, 0]


def test_whole_in_a_photograph_has_bars_where_it_needs_them(cropper):
    thumbnail = made(cropper, ASTRONAUT, 300, 100, framing="whole")[0]
    assert thumbnail.flags == ("padded",) and thumbnail.box.height > 450
    assert "padded" not in made(cropper, ASTRONAUT, 300, 100, framing="whole", pad="none")[0].flags


def test_light_artwork_shows_in_a_jpeg_unless_its_background_is_named(cropper):
    logo = saved(ball(None, "white"))
    thumbnail, picture = made(cropper, logo, 300, 100, format="jpeg")
    assert thumbnail.background == "#222222"
    assert margins(picture) == pytest.approx((105, 5, 105, 5), abs=1)
    assert np.min(made(cropper, logo, 300, 100, format="jpeg", background="#ffffff")[1]) > 250
    assert made(cropper, logo, 300, 100)[1].getpixel((0, 0))[3] == 0


def test_bars_are_left_out_unless_they_are_kept_or_the_size_is_width_only(cropper):
    boxed = ImageOps.expand(ASTRONAUT.crop((150, 0, 400, 300)), (200, 0, 200, 0), "navy")
    for crop in (*cropper.crops(boxed, 1.5), cropper.crop(boxed, 1, framing="avatar")):
        assert holds(Box(200, 0, 450, 300), crop.box)
    assert crop.score == pytest.approx(cropper.score(boxed, [crop.box])[0], abs=0.05)
    assert cropper.crop(boxed, 1.5, keep=(0, 0, 9, 9)).box[:2] == (0, 0)
    pages = cropper.thumbnails(boxed, "130w,900w").values()
    assert [(one.box, one.size, one.flags) for one in pages] == [
        ((0, 0, 650, 300), size, ()) for size in ((130, 60), (650, 300))
    ]


def test_enlarge_limits_the_thumbnail(cropper):
    sizes = [made(cropper, ASTRONAUT, 1200, 600, enlarge=one)[1].size for one in ("auto", 1.5, 1)]
    assert sizes == [(1200, 600), (768, 384), (512, 256)]
    picture = made(cropper, ball(), 600, 600, framing="whole", enlarge="never")[1]
    assert picture.size == (600, 600) and margins(picture) == pytest.approx((200,) * 4, abs=1)


sides = st.integers(1, 900)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.tuples(sides, sides),
    st.builds(
        Rendition,
        width=sides,
        height=sides,
        framing=st.sampled_from(["auto", "widest", "tight", "avatar", "whole"]),
        pad=st.sampled_from(["auto", "none", "plain"]),
        shape=st.sampled_from(["fixed", "free"]),
        margin=st.sampled_from([0, 0.05, 0.4]),
        enlarge=st.sampled_from(["auto", 1, 3]),
    ),
    st.data(),
)
def test_any_subject_on_a_backdrop_is_whole_and_undistorted_or_flagged(size, rendition, data):
    (x1, x2), (y1, y2) = (
        sorted(data.draw(st.sets(st.integers(0, side), min_size=2, max_size=2))) for side in size
    )
    extent = Box(x1, y1, x2, y2)
    backdrop = Backdrop(extent, "#ffffff", (True,) * 4)
    crop = scenes.crop(Detections(size, surround=Surround(backdrop)), rendition.target)
    layout = rendition.layout(crop.box, crop.bars)
    assert holds(Box(0, 0, *size), crop.box) and holds(Box(0, 0, *layout.size), layout.picture)
    assert holds(crop.box, extent) != ("subject_cut" in crop.flags)
    assert ("padded" if rendition.pad == "none" else "subject_cut") not in crop.flags
    assert "padded" in crop.flags or not layout.has_bars
    (width, height), box = np.subtract(layout.picture[2:], layout.picture[:2]), crop.box
    assert abs(box.width * height - box.height * width) <= 2 * (
        width + height + box.width + box.height
    )
