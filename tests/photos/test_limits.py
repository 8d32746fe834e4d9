import gc
import subprocess
import sys
import zlib

import pytest
from PIL import Image

from photos.files import encode, png_of, quadrants
from wellframed.errors import PhotoError
from wellframed.photos import Photo
from wellframed.settings import Limits

# Takes a file, and megabytes to allow beyond what the imports took. Prints the size or the error.
CAPPED = """
import resource, sys
import cv2
from wellframed.boxes import Box
from wellframed.errors import PhotoError
from wellframed.photos import Photo
cv2.setNumThreads(1)
taken = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (taken + int(sys.argv[2]) * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
try:
    photo = Photo(sys.argv[1])
    assert abs(photo.view((384, 256)).pixels.astype(int) - 90).max() <= 1
    side = min(photo.size)
    assert abs(photo.cut(Box(0, 0, side, side), (600, 600)).astype(int) - 90).max() <= 1
    print(photo.size)
except PhotoError as error:
    print(error)
"""
capped = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")


def run_capped(data, megabytes, folder):
    (folder / "photo").write_bytes(data)
    command = [sys.executable, "-W", "error", "-c", CAPPED, folder / "photo", str(megabytes)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@capped
@pytest.mark.parametrize(
    ("size", "file_format", "mode", "options", "megabytes"),
    [
        ((16320, 12240), "JPEG", "RGB", {}, 100),
        ((60000, 3000), "JPEG", "RGB", {}, 300),
        ((16320, 12240), "PNG", "RGB", {"compress_level": 1}, 900),
        ((16320, 12240), "TIFF", "L", {"compression": "packbits"}, 300),
    ],
)
def test_huge_photos_fit_their_memory_bound(size, file_format, mode, options, megabytes, tmp_path):
    data = encode(Image.new(mode, size, "#5a5a5a"), file_format, **options)
    assert run_capped(data, megabytes, tmp_path).strip() == str(size)


@capped
def test_a_header_past_the_default_limit_is_refused_without_memory(tmp_path):
    data = png_of(50_000, 50_000, 8, 2, zlib.compress(bytes(1000)))
    assert "50000x50000 pixels is over the limit" in run_capped(data, 30, tmp_path)


@pytest.mark.parametrize(
    "file_format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIC", "TIFF", "GIF", "BMP"]
)
def test_the_limits_are_settable_and_inclusive(file_format, tmp_path):
    data = encode(quadrants(), file_format)
    assert Photo(data, limits=Limits(max_pixels=96 * 64, max_bytes=len(data))).size == (96, 64)
    with pytest.raises(PhotoError, match="max_pixels"):
        Photo(data, limits=Limits(max_pixels=96 * 64 - 1))
    (tmp_path / "photo").write_bytes(data)
    for source in (data, tmp_path / "photo"):
        with pytest.raises(PhotoError, match="max_bytes"):
            Photo(source, limits=Limits(max_bytes=len(data) - 1))


@pytest.mark.parametrize(
    "file_format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIC", "TIFF", "GIF", "BMP"]
)
def test_a_photo_lets_go_of_its_bytes_without_the_garbage_collector(file_format):
    data = encode(quadrants(), file_format)
    Photo(data).view((8, 8))  # imports the decoder
    gc.collect()
    before = sys.getrefcount(data)
    gc.disable()
    try:
        Photo(data).view((8, 8))
        after = sys.getrefcount(data)
    finally:
        gc.enable()
    assert after == before
