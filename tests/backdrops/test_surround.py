import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from support import REPOSITORY
from support.cut_outs import BALL, ball, saved
from wellframed.photos import Photo
from wellframed.records import Surround

SAMPLES = REPOSITORY / "samples"
CAT = Image.open(SAMPLES / "cat.jpg").resize((300, 200))


def surround(picture, file_format="png", **options):
    return Photo(saved(picture, file_format, **options)).surround


@pytest.mark.parametrize(
    ("ground", "colour"), [("#ffffff", "#fafafa"), ("#f1ece4", "red"), ("#000000", "navy")]
)
def test_the_extent_is_exact_and_the_colour_is_the_grounds(ground, colour):
    assert surround(ball(ground, colour)).backdrop == (BALL, ground, (True,) * 4, False)


def test_a_thin_strap_and_a_soft_shadow_count_and_dust_does_not():
    picture = ball(colour="#e0e0e0", box=(150, 180, 320, 220), size=(600, 400))
    picture = picture.filter(ImageFilter.GaussianBlur(8))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((100, 100, 249, 199), "black")
    draw.line((150, 100, 150, 30), "tan")
    draw.point((560, 370), "black")
    x1, y1, x2, y2 = surround(picture).backdrop.extent
    assert (x1, y1) == (100, 30) and 320 < x2 < 335 and 220 < y2 < 235


def test_noise_and_ringing_do_not_count():
    grain = np.random.default_rng(0).normal(0, 2, (240, 300, 1))
    noisy = Image.fromarray((ball("#f0eee8", "red") + grain).round().clip(0, 255).astype(np.uint8))
    backdrop = surround(noisy, "jpeg", quality=70).backdrop
    assert np.abs(np.subtract(backdrop.extent, BALL)).max() <= 3 and all(backdrop.plain_edges)


def test_one_tinted_edge_does_not_hide_the_backdrop():
    picture = ball(box=(40, 40, 200, 200))
    picture.paste("#fff8f8", (0, 40, 40, 200))
    assert surround(picture).backdrop.extent == (0, 40, 200, 200)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_and_edges_are_those_of_the_upright_photo(orientation):
    picture, exif = ball(box=(40, 90, 200, 400)), Image.Exif()
    exif[274] = orientation
    picture.info["exif"] = exif.tobytes()
    found = surround(picture, exif=exif)
    assert found == surround(ImageOps.exif_transpose(picture))
    assert sum(found.backdrop.plain_edges) == 3


def test_a_large_photo_is_measured_on_a_smaller_copy():
    box = (1000, 300, 2000, 1700)
    extent = surround(ball(box=box, size=(2600, 2000)), "jpeg").backdrop.extent
    assert np.abs(np.subtract(extent, box)).max() <= 6


def test_photographs_gradients_and_blanks_have_nothing_around_them():
    graded = Image.linear_gradient("L").point(lambda level: 225 + level // 10).convert("RGB")
    graded.paste("red", (100, 100, 150, 150))
    assert surround(graded) == surround(Image.new("RGB", (99, 99))) == Surround()
    assert {Photo(path).surround for path in SAMPLES.glob("*.jpg")} == {Surround()}


@pytest.mark.parametrize(
    ("colour", "widths"),
    [
        ("black", (0, 45, 0, 45)),
        ("white", (130, 0, 130, 0)),
        ("ivory", (12, 12, 12, 50)),
        ("black", (40, 15, 40, 15)),
    ],
)
def test_bars_and_borders_are_found(colour, widths):
    picture = surround(ImageOps.expand(CAT, widths, colour), "jpeg").picture
    inside = np.subtract(picture, widths[:2] * 2) - (0, 0, *CAT.size)
    assert set((inside * (1, 1, -1, -1)).tolist()) <= {0, 1, 2, 3, 4}


def test_a_hairline_around_a_photograph_is_no_backdrop():
    framed = ImageOps.expand(ImageOps.expand(CAT, 4, "white"), (1, 1, 1, 0), "black")
    assert surround(framed) == Surround(picture=(4, 4, 306, 205))


def test_a_credit_in_a_bar_does_not_hide_it():
    boxed = ImageOps.expand(CAT, (0, 45, 0, 45), "black")
    ImageDraw.Draw(boxed).text((240, 272), "a credit", "white")
    assert surround(boxed).picture.y2 <= 245


def test_a_book_on_white_a_tile_and_a_night_sky_are_no_borders():
    assert surround(ImageOps.expand(CAT, (90, 20, 90, 20), "white")).backdrop
    assert surround(ImageOps.expand(ball("teal"), 12, "white")).backdrop
    night = Image.new("RGB", CAT.size)
    night.paste(CAT.crop((0, 120, 300, 200)), (0, 120))
    assert surround(night) == Surround()


@pytest.mark.parametrize(
    ("colours", "ground"),
    [
        (["navy"], "#ffffff"),
        (["white"], "#222222"),
        (["red", "#f4f4f4"], "#222222"),
        (["white", "#181818"], "#808080"),
    ],
)
def test_artwork_on_transparency_gets_a_colour_on_which_it_shows(colours, ground):
    logo = Image.new("RGBA", (200, 100))
    for index, colour in enumerate(colours):
        logo.paste(colour, (100 * index, 0, 100 * index + 60, 100))
    backdrop = surround(logo).backdrop
    assert (backdrop.colour, backdrop.plain_edges) == (ground, (True,) * 4)


def test_a_white_fill_in_a_dark_outline_stays_on_white():
    logo = ball(None, "white")
    ImageDraw.Draw(logo).ellipse(BALL, outline="black", width=3)
    assert surround(logo).backdrop.colour == "#ffffff"
