import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from photos.files import (
    CMYK_PROFILE,
    LINEAR_GREY_PROFILE,
    LINEAR_PROFILE,
    RGB_PROFILES,
    distance,
    encode,
    exif_of,
    linear,
    png_of,
    png_with,
    texture,
    thumbnail,
    tiff_of,
    whole,
)
from wellframed.photos import Photo

ORANGE = Image.new("RGB", (64, 64), (200, 100, 50))
P3_ORANGE_IN_SRGB = (215, 93, 31)


@pytest.mark.parametrize("name", RGB_PROFILES)
def test_profiles_convert_as_littlecms_does(name):
    image, profile = Image.fromarray(texture(128, 128)), RGB_PROFILES[name]
    wanted = ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    assert distance(wanted, image) > 20
    assert distance(whole(encode(image, "PNG", icc_profile=profile)), wanted) <= 2


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIC", "TIFF"])
def test_every_format_has_its_profile_applied_and_dropped(file_format):
    made = thumbnail(encode(ORANGE, file_format, icc_profile=RGB_PROFILES["Display P3"]))
    assert distance(made.getpixel((9, 9)), P3_ORANGE_IN_SRGB) <= 4
    assert "icc_profile" not in made.info


def test_heic_and_avif_may_name_their_primaries():
    codes = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6}
    heic = encode(ORANGE, "HEIC", full_range_flag=1, **codes)
    avif = encode(ORANGE, "AVIF").replace(b"nclx\0\1", b"nclx\0\x0c")
    assert distance(whole(heic), P3_ORANGE_IN_SRGB) <= 4
    assert distance(whole(avif), P3_ORANGE_IN_SRGB) <= 4


@pytest.mark.parametrize(
    "profile",
    [
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        b"not a profile",
        CMYK_PROFILE,
        LINEAR_GREY_PROFILE,
    ],
    ids=["sRGB", "broken", "CMYK", "grey"],
)
def test_srgb_and_unusable_profiles_change_nothing(profile):
    pixels = texture(64, 64)
    assert distance(whole(encode(pixels, "PNG", icc_profile=profile)), pixels) == 0


@pytest.mark.parametrize("file_format", ["JPEG", "TIFF"])
def test_cmyk_with_and_without_a_profile(file_format):
    cyan = Image.new("CMYK", (32, 32), (255, 0, 0, 0))
    assert distance(whole(encode(cyan, file_format)), (0, 155, 228)) <= 2  # as libvips gives
    assert distance(whole(encode(cyan, file_format, icc_profile=CMYK_PROFILE)), 119) <= 2


@pytest.mark.parametrize("mode", ["L", "LA"])
def test_a_grey_profile_is_applied(mode):
    grey = Image.new("L", (32, 32), 128).convert(mode)
    assert distance(whole(encode(grey, "PNG", icc_profile=LINEAR_GREY_PROFILE)), 188) <= 1


@pytest.mark.parametrize(
    ("file_format", "space", "index", "profile", "wanted"),
    [
        ("JPEG", 0xFFFF, "R03", None, (227, 100, 42)),
        ("TIFF", 2, "R98", None, (227, 100, 42)),
        ("JPEG", 0xFFFF, "R98", None, (200, 100, 50)),
        ("JPEG", 1, "R03", None, (200, 100, 50)),
        ("JPEG", 0xFFFF, "R03", RGB_PROFILES["Display P3"], P3_ORANGE_IN_SRGB),
    ],
    ids=["DCF", "Sony", "uncalibrated", "converted since", "a profile wins"],
)
def test_exif_may_name_adobe_rgb(file_format, space, index, profile, wanted):
    exif = exif_of({IFD.Exif: {Tag.ColorSpace: space, IFD.Interop: {1: index}}})
    assert distance(whole(encode(ORANGE, file_format, exif=exif, icc_profile=profile)), wanted) <= 2


def numbers(*values):
    return struct.pack(f">{len(values)}I", *values)


P3 = b"cHRM", numbers(31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
BT_709 = b"cHRM", numbers(31269, 32899, 63999, 33001, 30000, 60000, 15000, 5999)
GAMMA_1, GAMMA_2_2 = (b"gAMA", numbers(100_000)), (b"gAMA", numbers(45455))


@pytest.mark.parametrize(
    ("chunks", "wanted"),
    [
        ([GAMMA_1], (229, 168, 122)),
        ([GAMMA_2_2, BT_709], (200, 100, 50)),
        ([P3], P3_ORANGE_IN_SRGB),
        ([(b"sRGB", b"\0"), GAMMA_1, P3], (200, 100, 50)),
        ([(b"cICP", bytes([12, 13, 0, 1])), GAMMA_1], P3_ORANGE_IN_SRGB),
        ([(b"cICP", bytes([1, 8, 0, 1]))], (229, 168, 122)),
        ([(b"gAMA", numbers(0)), (b"cHRM", bytes(32))], (200, 100, 50)),
        ([(b"cHRM", bytes(12)), (b"cICP", b"\1")], (200, 100, 50)),
    ],
)
def test_png_chunks_name_the_colours(chunks, wanted):
    assert distance(whole(png_with(np.asarray(ORANGE, int) * 257, *chunks)), wanted) <= 1


def test_the_usual_gamma_and_primaries_mean_srgb():
    ramp = np.dstack([RAMP] * 3)
    assert distance(whole(png_with(ramp * 257, GAMMA_2_2, BT_709)), ramp) == 0


@pytest.mark.parametrize(
    "write",
    [
        lambda light: png_with(light, GAMMA_1),
        lambda light: png_with(light, (b"iCCP", b"a\0\0" + zlib.compress(LINEAR_PROFILE))),
        lambda light: tiff_of(light, iccprofile=LINEAR_PROFILE),
        lambda light: tiff_of(light[..., 0], iccprofile=LINEAR_GREY_PROFILE),
        lambda light: tiff_of(light / np.float32(65535), iccprofile=LINEAR_PROFILE, photometric=2),
    ],
)
def test_deep_shadows_survive_a_linear_curve(write):
    ramp = np.dstack([RAMP] * 3)
    assert distance(whole(write(np.rint(linear(ramp) * 65535).astype("u2"))), ramp) <= 1


RAMP = np.tile(np.arange(256), (8, 1))


@pytest.mark.parametrize(
    ("file_format", "values"),
    [
        ("PNG", (RAMP * 257).astype("<u2")),
        ("TIFF", (RAMP * 257).astype("<u2")),
        ("TIFF", (RAMP * 257).astype(">u2")),
        ("TIFF", (RAMP * 257).astype("i4")),
        ("TIFF", (RAMP / 255).astype("f4")),
    ],
)
def test_deep_grey_keeps_its_ramp(file_format, values):
    assert distance(whole(encode(values, file_format)), RAMP[..., None]) == 0


def test_dark_16_bit_grey_stays_dark():
    assert whole(encode(RAMP.astype(np.uint16), "PNG")).max() == 1


def test_16_bit_colour_keeps_its_ramp():
    row = b"\0" + (np.arange(256).repeat(3) * 257).astype(">u2").tobytes()
    assert distance(whole(png_of(256, 8, 16, 2, zlib.compress(row * 8))), RAMP[..., None]) == 0


def cut_out(hidden):
    """Red on the left, half-transparent red in the middle and nothing on the right."""
    pixels = np.empty((64, 96, 4), np.uint8)
    pixels[:, :31], pixels[:, 31:65], pixels[:, 65:] = (255, 0, 0, 255), (255, 0, 0, 128), hidden
    return pixels


@pytest.mark.parametrize("source_format", ["PNG", "WEBP", "AVIF", "HEIC", "TIFF"])
@pytest.mark.parametrize("file_format", ["png", "webp", "avif"])
def test_transparency_stays(source_format, file_format):
    row = np.asarray(thumbnail(encode(cut_out(0), source_format), format=file_format))[16]
    assert distance(row[[6, 24, 42], 3], [255, 128, 0]) <= 3
    assert distance(row[[6, 24], :3], (255, 0, 0)) <= 10


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, [(255, 127, 127), (255, 255, 255)]),
        ({"background": "#0000ff"}, [(128, 0, 127), (0, 0, 255)]),
    ],
)
def test_jpeg_lays_transparency_on_the_background(options, wanted):
    row = np.asarray(thumbnail(encode(cut_out(0), "PNG"), quality=100, **options))[16]
    assert distance(row[[24, 42]], wanted) <= 3


def test_hidden_colour_reaches_neither_view_nor_thumbnail():
    files = [encode(cut_out(hidden), "PNG") for hidden in ((0, 0, 0, 0), (0, 255, 0, 0))]
    first, second = (Photo(data).view((40, 30)).pixels for data in files)
    assert distance(first, second) == 0
    assert distance(first[:, -5:], 255) == 0
    assert distance(*(thumbnail(data, format="png") for data in files)) == 0


@pytest.mark.parametrize(
    ("file_format", "mode"),
    [("GIF", "P"), ("PNG", "P"), ("PNG", "L"), ("PNG", "I;16"), ("PNG", "RGB")],
)
def test_a_transparent_colour_key_counts(file_format, mode):
    key = (0, 0, 0) if mode == "RGB" else 0
    data = encode(Image.new(mode, (32, 32)), file_format, transparency=key)
    assert distance(whole(data), 255) == 0
