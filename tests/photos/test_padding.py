"""Unfinished downloads that were filled with zeros to their full length."""

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base as Tag

from photos.files import distance, encode, exif_of, texture, tiff_of, whole
from wellframed.errors import PhotoError
from wellframed.photos import Photo
from wellframed.records import Flag

PHOTO = texture(320, 240)
COMPRESSED = {
    "WebP": lambda pixels: encode(pixels, "WEBP"),
    "WebP, quick": lambda pixels: encode(pixels, "WEBP", method=0),
    "WebP, lossless": lambda pixels: encode(pixels, "WEBP", lossless=True),
    "WebP with EXIF": lambda pixels: encode(pixels, "WEBP", exif=exif_of({Tag.Artist: "A"})),
    "AVIF": lambda pixels: encode(pixels, "AVIF", speed=10),
    "HEIC": lambda pixels: encode(pixels, "HEIC"),
    "HEIC with EXIF": lambda pixels: encode(pixels, "HEIC", exif=exif_of({1: 1}) + bytes(300)),
    "GIF": lambda pixels: encode(pixels, "GIF"),
    "PNG, stored": lambda pixels: encode(pixels, "PNG", compress_level=0),
    "TIFF, LZW": lambda pixels: tiff_of(pixels, compression="lzw"),
    "TIFF, PackBits": lambda pixels: tiff_of(pixels, compression="packbits"),
    "TIFF, JPEG": lambda pixels: tiff_of(pixels, compression="jpeg"),
}
# Each takes the rows in the file's order.
RAW = {
    "BMP": lambda pixels: encode(pixels[::-1], "BMP"),
    "BMP, grey": lambda pixels: encode(pixels[::-1, :, 0], "BMP"),
    "TIFF": lambda pixels: encode(pixels, "TIFF"),
    "TIFF, 16 bits": lambda pixels: tiff_of(pixels * np.uint16(257), rowsperstrip=16),
    "TIFF, planar": lambda pixels: tiff_of(pixels, photometric="rgb", planarconfig="separate"),
}


def padded(data, kept):
    return data[: int(len(data) * kept)].ljust(len(data), b"\0")


def flags(data):
    photo = Photo(data)
    photo.view((32, 24))
    return photo.flags


@pytest.mark.parametrize("kind", COMPRESSED)
def test_a_compressed_file_is_refused(kind):
    data = COMPRESSED[kind](PHOTO)
    assert distance(whole(data + bytes(8192)), whole(data)) == 0
    for kept in (0.2, 0.5, 0.8, 0.97):
        with pytest.raises(PhotoError, match="truncated"):
            whole(padded(data, kept))


@pytest.mark.parametrize("kind", COMPRESSED)
@pytest.mark.parametrize("floor", [0, 255])
def test_a_compressed_file_with_a_plain_floor_is_whole(kind, floor):
    pixels = np.full((800, 640, 3), floor, np.uint8)
    pixels[:240, :320] = PHOTO
    assert flags(COMPRESSED[kind](pixels)) == ()


@pytest.mark.parametrize("kind", RAW)
def test_raw_pixels_that_break_off_within_a_row_are_refused(kind):
    with pytest.raises(PhotoError, match="pixels are missing"):
        whole(padded(RAW[kind](PHOTO), 0.701))


@pytest.mark.parametrize("kind", RAW)
def test_a_black_floor_is_flagged_only_where_it_could_be_padding(kind):
    floor, bars, fade = PHOTO.copy(), PHOTO.copy(), PHOTO.copy()
    floor[200:] = bars[200:] = bars[:40] = 0
    fade[100:] = fade[100:] * np.linspace(1, -0.5, 140).clip(0)[:, None, None]
    assert flags(RAW[kind](floor)) == (Flag.POSSIBLY_TRUNCATED,)
    assert [flags(RAW[kind](pixels)) for pixels in (PHOTO, bars, fade)] == [()] * 3


def test_tags_after_the_pixels_prove_a_tiff_whole():
    pixels = PHOTO.copy()
    pixels[200:] = 0
    assert (
        flags(encode(pixels, "TIFF", save_all=True, append_images=[Image.fromarray(PHOTO)])) == ()
    )


def test_the_filling_of_a_tile_is_no_padding():
    data = tiff_of(PHOTO, tile=(128, 128))
    assert flags(data) == ()
    assert flags(padded(data, 0.5)) == (Flag.POSSIBLY_TRUNCATED,)
