"""What the fuzzer in tests/support/fuzz.py found, and a short seeded run of the same kind."""

import struct
from contextlib import suppress

import numpy as np
import pytest
from PIL.ExifTags import Base as Tag

from photos.files import distance, encode, quadrants, whole
from support import fuzz
from wellframed.errors import PhotoError


def test_a_tiff_whose_pages_form_a_loop_is_read():
    data = bytearray(encode(quadrants(), "TIFF", tiffinfo={Tag.NewSubfileType: 1}))
    first, tags = struct.unpack_from("<IH", data, 4)
    struct.pack_into("<I", data, first + 2 + 12 * tags, first)
    assert distance(whole(data), quadrants()) == 0


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_gives_pixels_or_a_photo_error():
    random = np.random.default_rng(0)
    for seed in fuzz.seeds(fuzz.photo):
        for _ in range(25):
            data = np.frombuffer(seed, np.uint8).copy()
            data[random.integers(0, min(len(data), 300), 2)] = random.integers(0, 256, 2)
            with suppress(PhotoError):
                fuzz.photo(data.tobytes())
