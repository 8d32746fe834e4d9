import io
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, JpegImagePlugin
from PIL.ExifTags import Base as Tag

from photos.files import RGB_PROFILES, distance, encode, exif_of, texture, thumbnail
from wellframed.boxes import Box, widest_window
from wellframed.framing.windows import snap
from wellframed.photos import CONTENT_TYPES, EXTENSIONS, Photo, render
from wellframed.photos.jpeg import Jpeg
from wellframed.records import Target
from wellframed.settings import Rendition

DEFAULT_SIZES = [(320, 320), (640, 360), (480, 600)]
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
fractions = st.floats(0, 1)


def sizes(longest):
    side = st.integers(1, 12) | st.integers(1, longest)
    return st.tuples(side, side)


@seeded
@given(sizes(2500), sizes(400), fractions, fractions, fractions, st.integers(1, 8))
def test_any_photo_and_size_give_an_exact_thumbnail_with_no_edge_line(
    stored, size, zoom, across, down, orientation
):
    image = Image.new("RGB", stored, (200, 150, 100))
    photo = Photo(encode(image, "JPEG", exif=exif_of({Tag.Orientation: orientation})), [size])
    target = Target.of_size(size)
    width, height = np.multiply(widest_window(photo.size, target.aspect), 1 - 0.9 * zoom)
    left, top = across * (photo.size[0] - width), down * (photo.size[1] - height)
    box = snap(np.array([left, top, left + width, top + height]), photo.size, target)
    assert 0 <= box.x1 < box.x2 <= photo.size[0]
    assert 0 <= box.y1 < box.y2 <= photo.size[1]
    assert abs(box.width - box.height * target.aspect) <= 1 + target.aspect

    data = render(photo, box, Rendition(width=size[0], height=size[1], format="png"))
    made = Image.open(io.BytesIO(data))
    assert made.size == size
    assert distance(made, (200, 150, 100)) <= 2
    assert photo.view(size).pixels.shape == (size[1], size[0], 3)


@seeded
@given(
    st.integers(0, 60), st.integers(0, 60), st.integers(20, 190), st.integers(20, 190), sizes(300)
)
def test_each_pixel_comes_from_its_place_in_the_box(left, top, width, height, size):
    rows, columns = np.mgrid[:256, :256].astype(np.uint8)  # each pixel holds its own position
    photo = Photo(np.dstack([columns, rows, rows]))
    size = size[0] + 24, size[1] + 24
    made = photo.cut(Box(left, top, left + width, top + height), size).astype(float)
    across = left + (np.arange(size[0]) + 0.5) * width / size[0] - 0.5
    down = top + (np.arange(size[1]) + 0.5) * height / size[1] - 0.5
    for error in (made[..., 0] - across, made[..., 1] - down[:, None]):
        assert np.abs(error).max() <= 2.5
        assert abs(error.mean()) <= 1


@pytest.mark.parametrize("file_format", EXTENSIONS)
def test_each_format_has_its_size_type_and_quality(file_format):
    pixels = texture(101, 67)
    rough, fine = (
        thumbnail(pixels, width=101, height=67, format=file_format, quality=quality)
        for quality in (20, 95)
    )
    assert fine.size == (101, 67)
    assert fine.get_format_mimetype() == CONTENT_TYPES[file_format]
    if file_format == "png":
        assert distance(rough, pixels) == 0
    else:
        assert cv2.PSNR(np.asarray(fine), pixels) > cv2.PSNR(np.asarray(rough), pixels) + 1


@pytest.mark.parametrize("width", [1024, 830, 500, 333, 150])
def test_fine_stripes_do_not_alias(width):
    stripes = np.zeros((64, 1500, 3), np.uint8)
    stripes[:, ::2] = 255
    assert distance(Photo(stripes).view((width, 16)).pixels[:, 4:-4], 128) <= 12


@pytest.mark.parametrize(("file_format", "most"), [("PNG", 3), ("JPEG", 7)])
@pytest.mark.parametrize("period", [2.2, 3.6, 4.4, 5.5, 7.3, 8.6, 10.1])
@pytest.mark.parametrize("across", [True, False])
def test_fine_stripes_give_no_false_bands(file_format, most, period, across):
    wave = np.rint(127.5 + 127.5 * np.sin(np.arange(1600) * 2 * np.pi / period)).astype(np.uint8)
    stripes = np.tile(wave, (64, 1))
    photo = Photo(encode(stripes if across else stripes.T, file_format, quality=98))
    pixels = photo.view((200, 8)).pixels[4] if across else photo.view((8, 200)).pixels[:, 4]
    assert pixels[4:-4].std() <= most


def red_on_blue(columns):
    pixels = np.full((96, 96, 3), (0, 0, 255), np.uint8)
    pixels[:, columns] = 255, 0, 0
    return pixels


@pytest.mark.parametrize("file_format", ["jpeg", "avif", "webp"])
@pytest.mark.parametrize("pixels", [red_on_blue(slice(3, None, step)) for step in (2, 31)])
def test_coloured_edges_survive_in_graphics(pixels, file_format):
    made = thumbnail(pixels, width=96, height=96, format=file_format)
    assert cv2.PSNR(np.asarray(made), pixels) > 30


def test_a_photo_is_subsampled_only_below_quality_90():
    pixels = texture(96, 64, grain=16)
    made = (thumbnail(pixels, width=96, height=64, quality=quality) for quality in (89, 90))
    assert list(map(JpegImagePlugin.get_sampling, made)) == [2, 0]
    assert distance(thumbnail(pixels, width=96, height=64, format="webp", quality=100), pixels) == 0


@pytest.fixture(scope="module")
def large():
    pixels = texture(2603, 1957, grain=12)
    return encode(pixels, "JPEG", icc_profile=RGB_PROFILES["Display P3"])


@pytest.mark.parametrize("file_format", ["JPEG", "BMP"])
@pytest.mark.parametrize(
    "box", [Box(0, 0, 2603, 1957), Box(301, 7, 1904, 1210), Box(9, 9, 509, 384)]
)
def test_thumbnails_are_close_to_a_full_decode_with_lanczos(file_format, box):
    data = encode(texture(2603, 1957, grain=12), file_format, subsampling=0)
    wanted = Image.open(io.BytesIO(data)).resize((400, 300), Image.Resampling.LANCZOS, box)
    assert cv2.PSNR(Photo(data).cut(box, (400, 300)), np.asarray(wanted)) >= 33


def test_the_view_does_not_depend_on_the_sizes(large):
    plain, usual, huge = (
        Photo(large, asked).view((384, 256)).pixels for asked in ([], DEFAULT_SIZES, [(2000, 1500)])
    )
    assert distance(plain, usual) == 0
    assert cv2.PSNR(plain, huge) >= 38


def test_a_second_decode_happens_only_for_a_tight_crop(large, monkeypatch):
    reductions, decode = [], Jpeg.decode

    def counted(bitmap, reduction):
        reductions.append(reduction)
        return decode(bitmap, reduction)

    monkeypatch.setattr(Jpeg, "decode", counted)
    photo = Photo(large, DEFAULT_SIZES)
    assert reductions == []
    view = photo.view((384, 256)).pixels
    for width, height in DEFAULT_SIZES:
        photo.cut(Box(0, 0, 2 * width, 2 * height), (width, height))
    assert reductions == [2]
    photo.cut(Box(0, 0, 400, 400), (320, 320))
    assert reductions == [2, 1]
    assert distance(photo.view((384, 256)).pixels, view) == 0


def test_threads_may_share_a_photo(large):
    def work(photo, side):
        return render(photo, Box(0, 0, 1900, 1900), Rendition(width=side, height=side))

    sides, shared = [100, 300, 1000, 500], Photo(large)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(work, [shared] * 4, sides))
    assert together == [work(Photo(large), side) for side in sides]


def test_an_array_may_have_any_strides_and_is_not_shared():
    pixels = texture(64, 48)
    assert distance(Photo(pixels[::-1, :, ::-1]).view((64, 48)).pixels, pixels[::-1, :, ::-1]) == 0
    assert not np.shares_memory(Photo(pixels).view((64, 48)).pixels, pixels)


def test_a_box_outside_the_photo_is_refused():
    with pytest.raises(ValueError, match="no box inside 64x48"):
        Photo(texture(64, 48)).cut(Box(0, 0, 65, 48), (8, 8))


def test_a_sliver_may_be_stretched_one_way_and_reduced_the_other():
    sliver = Photo(np.full((300, 1, 3), 200, np.uint8))
    assert distance(sliver.view((400, 100)).pixels, 200) == 0
