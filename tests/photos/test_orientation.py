import io

import numpy as np
import pillow_heif
import pytest
from PIL.ExifTags import Base as Tag

from photos.files import (
    CORNERS,
    corners,
    distance,
    encode,
    exif_of,
    png_chunk,
    quadrants,
    texture,
    thumbnail,
    whole,
)
from wellframed.boxes import Box
from wellframed.photos import Photo

# How a camera stores an upright scene under each tag.
STORE = {
    1: lambda pixels: pixels,
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: np.rot90,
    7: lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1),
    8: lambda pixels: np.rot90(pixels, -1),
}


def stored(pixels, file_format, tag, **options):
    return encode(STORE[tag](pixels), file_format, exif=exif_of({Tag.Orientation: tag}), **options)


@pytest.mark.parametrize("tag", STORE)
@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_every_orientation_turns_once(file_format, tag):
    data = stored(quadrants(), file_format, tag)
    assert Photo(data).size == (96, 64)
    assert distance(corners(whole(data)), CORNERS) <= 6
    assert Tag.Orientation not in thumbnail(data).getexif()


@pytest.mark.parametrize("tag", STORE)
def test_heic_turns_once(tag):
    file = io.BytesIO()
    pixels = STORE[tag](quadrants())
    exif = exif_of({Tag.Orientation: tag})  # written to the container and to EXIF, as phones do
    pillow_heif.encode("RGB", pixels.shape[1::-1], pixels.tobytes(), file, exif=exif, quality=95)
    assert Photo(file.getvalue()).size == (96, 64)
    assert distance(corners(whole(file.getvalue())), CORNERS) <= 6


@pytest.mark.parametrize("tag", STORE)
@pytest.mark.parametrize(
    ("file_format", "options"), [("PNG", {}), ("TIFF", {"compression": "tiff_lzw"})]
)
def test_a_box_holds_the_same_pixels_in_every_orientation(file_format, options, tag):
    pixels = texture(97, 65)
    photo = Photo(stored(pixels, file_format, tag, **options))
    assert distance(photo.cut(Box(5, 9, 45, 39), (40, 30)), pixels[9:39, 5:45]) == 0


@pytest.mark.parametrize("file_format", ["JPEG", "TIFF"])
@pytest.mark.parametrize("value", [0, 9, 65535])
def test_an_invalid_tag_counts_as_none(file_format, value):
    data = encode(quadrants(), file_format, exif=exif_of({Tag.Orientation: value}))
    assert distance(corners(whole(data)), CORNERS) <= 3


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("exif", [b"Exif\0\0rubbish!", b"Exif\0\0II*\0\xff\xff\0\0", b"Exif\0\0I"])
def test_broken_exif_counts_as_none(exif):
    pixels = np.asarray(thumbnail(encode(quadrants(), "JPEG", exif=exif), format="png"))
    assert distance(corners(pixels), CORNERS) <= 3


def test_png_exif_may_follow_the_pixels():
    data = encode(STORE[6](quadrants()), "PNG")
    data = data[:-12] + png_chunk(b"eXIf", exif_of({Tag.Orientation: 6})[6:]) + data[-12:]
    assert distance(whole(data), quadrants()) == 0
