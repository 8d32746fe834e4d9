import sys

import imagecodecs
import numpy as np
import pytest
from PIL.ExifTags import Base as Tag

from photos.files import (
    CHART,
    CORNERS,
    RGB_PROFILES,
    chart,
    corners,
    distance,
    encode,
    exif_of,
    linear,
    quadrants,
    texture,
    whole,
)
from wellframed.errors import PhotoError
from wellframed.photos import Photo
from wellframed.settings import Limits


def jxl_of(pixels, **options):
    pytest.importorskip("pillow_jxl")
    return bytes(imagecodecs.jpegxl_encode(pixels, lossless=True, effort=1, **options))


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_jxl", None)
    with pytest.raises(PhotoError, match=r"wellframed\[jxl\]"):
        Photo(bytes(imagecodecs.jpegxl_encode(chart())))


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize("size", [(8, 8), (64, 48), (97, 61), (601, 300), (600, 300), (3, 9000)])
def test_the_size_is_known_before_decoding(size, container):
    data = jxl_of(np.zeros((size[1], size[0], 3), np.uint8), usecontainer=container)
    assert Photo(data).size == size
    with pytest.raises(PhotoError, match="max_pixels"):
        Photo(data, limits=Limits(max_pixels=size[0] * size[1] - 1))


def test_depth_and_alpha():
    """imagecodecs labels 16 bits as linear light."""
    deep = np.rint(np.dstack([linear(chart()), np.ones((64, 64))]) * 65535).astype(np.uint16)
    deep[:8, :, 3] = 0
    pixels = whole(jxl_of(deep))
    assert distance(corners(pixels), CHART) <= 1
    assert distance(pixels[:8], 255) == 0


def test_a_recompressed_jpeg_keeps_its_turn_profile_and_credit():
    pytest.importorskip("pillow_jxl")
    exif = exif_of({Tag.Orientation: 6, Tag.Artist: "Ann"})
    jpeg = encode(np.rot90(quadrants()), "JPEG", exif=exif, icc_profile=RGB_PROFILES["Adobe RGB"])
    data = bytes(imagecodecs.jpegxl_encode_jpeg(jpeg))
    assert distance(corners(whole(jpeg)), CORNERS) > 20
    assert distance(corners(whole(data)), corners(whole(jpeg))) <= 4
    assert Photo(data).credit.creator == "Ann"


def test_a_plain_floor_is_no_padding():
    pixels = np.zeros((800, 640, 3), np.uint8)
    pixels[:240, :320] = texture(320, 240)
    assert distance(whole(jxl_of(pixels)), pixels) <= 1


@pytest.mark.parametrize("padded", [False, True])
def test_an_unfinished_download_is_refused(padded):
    data = jxl_of(texture(320, 240))
    with pytest.raises(PhotoError, match="truncated"):
        whole(data[: len(data) * 9 // 10].ljust(len(data) * padded, b"\0"))
