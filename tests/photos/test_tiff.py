import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base as Tag

from photos.files import (
    CHART,
    CMYK_PROFILE,
    chart,
    corners,
    distance,
    encode,
    exif_of,
    tiff_of,
    whole,
)
from wellframed.boxes import Box
from wellframed.errors import PhotoError
from wellframed.photos import Photo
from wellframed.photos.metadata import Credit

LAYOUTS = [
    {},
    {"planarconfig": "separate", "compression": "lzw"},
    {"planarconfig": "separate", "tile": (48, 48), "byteorder": ">"},
    {"compression": "zstd", "bigtiff": True},
]


def samples(fractions, dtype):
    white = 1 if dtype[0] == "f" else np.iinfo(dtype).max
    return (fractions * white + 0.5 * (white > 1)).astype(dtype)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "f2", "f4", "f8"])
def test_rgb_of_any_depth_and_layout(dtype, layout):
    data = tiff_of(samples(chart() / 255, dtype), photometric="rgb", **layout)
    assert distance(whole(data), chart()) == 0


@pytest.mark.parametrize("layout", LAYOUTS[:2])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize(
    "extras",
    [["unassalpha"], ["assocalpha"], ["unspecified", "unassalpha"], ["unspecified"] * 2],
    ids=str,
)
@pytest.mark.parametrize(
    ("photometric", "colour", "wanted"),
    [
        ("minisblack", [0.4], 102),
        ("rgb", [0.8, 0.4, 0.2], (204, 102, 51)),
        ("separated", [1, 0, 0, 0], 119),
    ],
)
def test_alpha_counts_and_other_channels_do_not(photometric, colour, wanted, extras, dtype, layout):
    colour = np.multiply(colour, 0.6 if "assocalpha" in extras else 1)
    pixel = [*colour, *(0.1 if extra == "unspecified" else 0.6 for extra in extras)]
    options = {"photometric": photometric, "extrasamples": extras, "iccprofile": CMYK_PROFILE}
    data = tiff_of(samples(np.tile(pixel, (32, 32, 1)), dtype), **options, **layout)
    pixels = Photo(data).cut(Box(0, 0, 32, 32), (7, 7))
    assert distance(pixels[..., :3], wanted) <= 2
    assert pixels[3, 3, 3:].tolist() == ([] if extras[-1] == "unspecified" else [153])


def lab_16(lab):
    return np.dstack([lab[..., 0] * 655.35, lab[..., 1:] * 256]).round().astype("i4").astype("u2")


def test_lab_has_the_white_that_its_writer_meant():
    d50 = [(44.92, 61.75, 42.53), (57.9, -48.62, 40.46), (74.9, 16.36, 24.57), (49.64, 0, 0)]
    d65 = cv2.cvtColor(chart().astype("f4") / 255, cv2.COLOR_RGB2Lab)
    white_point = Tag.WhitePoint, 5, 2, (3127, 10000, 3290, 10000)
    for data in (
        tiff_of(lab_16(np.reshape(d50, (2, 2, 3))), photometric="cielab"),
        tiff_of(lab_16(d65), photometric="cielab", extratags=[white_point]),
        tiff_of(lab_16(d65).view("i2"), photometric="cielab"),
        encode(Image.fromarray(chart()).convert("LAB"), "TIFF"),
    ):
        assert distance(corners(whole(data)), CHART) <= 5


@pytest.mark.parametrize("mode", ["P", "PA", "YCbCr"])
def test_palette_and_ycbcr(mode):
    image = Image.fromarray(chart())
    image = image.convert(mode) if mode == "YCbCr" else image.quantize().convert(mode)
    assert distance(corners(whole(encode(image, "TIFF", compression="tiff_lzw"))), CHART) <= 2


@pytest.mark.parametrize("tag", range(1, 9))
def test_ycbcr_turns_once(tag):
    image, options = Image.fromarray(chart()), {"exif": exif_of({Tag.Orientation: tag})}
    ycbcr = encode(image.convert("YCbCr"), "TIFF", **options)
    assert distance(whole(ycbcr), whole(encode(image, "TIFF", **options))) <= 2


def test_ycbcr_that_is_cut_short_is_refused():
    data = encode(Image.fromarray(chart()).convert("YCbCr"), "TIFF")
    with pytest.raises(PhotoError, match="pixels are missing"):
        whole(data[:-3000])


def test_white_may_be_zero():
    grey = chart()[..., 1]
    assert distance(whole(tiff_of(~grey, photometric="miniswhite")), grey[..., None]) == 0
    assert distance(whole(tiff_of(grey < 99, photometric="miniswhite"))[0, ::63, 0], [0, 255]) == 0


def test_credit_is_read_from_iptc():
    records = b"\x1c\x02\x50\0\3Ann\x1c\x02\x74\0\3(c)"
    data = tiff_of(chart(), extratags=[(33723, 7, len(records), records)])
    assert Photo(data).credit == Credit("Ann", "(c)")
