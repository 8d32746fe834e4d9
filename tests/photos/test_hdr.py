import io

import imagecodecs
import numpy as np
import pillow_heif
import pytest

from photos.files import CHART, chart, corners, distance, linear, png_with, whole
from wellframed.boxes import Box
from wellframed.photos import Photo

PQ, HLG = 16, 18
TO_BT_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])


def signal_of(nits, transfer):
    """By BT.2100, from 0 to 1. HLG is for a display of 1,000 nits."""
    if transfer == PQ:
        power = (nits / 10_000) ** (2610 / 16384)
        return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    luminance = (nits @ [0.2627, 0.678, 0.0593])[..., None].clip(1e-9) / 1000
    scene = nits / 1000 * luminance ** (-0.2 / 1.2)
    bright = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def nits_of(srgb):
    return 203 * linear(srgb) @ TO_BT_2020.T


def hdr_file(nits, transfer, file_format="PNG"):
    signal = signal_of(nits, transfer)
    if file_format == "PNG":
        return png_with(np.rint(signal * 65535), (b"cICP", bytes([9, transfer, 0, 1])))
    pixels = np.rint(signal * 1023).astype(np.uint16)
    if file_format == "AVIF":
        codes = {"primaries": 9, "transfer": transfer, "matrix": 9}
        return bytes(imagecodecs.avif_encode(pixels, 99, speed=10, bitspersample=10, **codes))
    file = io.BytesIO()
    codes = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9}
    size = pixels.shape[1::-1]
    pillow_heif.encode("RGB;10", size, pixels.tobytes(), file, quality=99, chroma=444, **codes)
    return file.getvalue()


@pytest.mark.parametrize("transfer", [PQ, HLG])
@pytest.mark.parametrize("file_format", ["PNG", "AVIF", "HEIC"])
def test_colours_up_to_reference_white_are_kept(file_format, transfer):
    assert distance(corners(whole(hdr_file(nits_of(chart()), transfer, file_format))), CHART) <= 5


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_deep_shadows_survive(transfer):
    ramp = np.dstack([np.tile(np.arange(64), (4, 1))] * 3)
    assert distance(whole(hdr_file(nits_of(ramp), transfer)), ramp) <= 1


def test_a_bright_photo_looks_as_in_chromium():
    """The values are from a screenshot of Chromium 156."""
    nits = nits_of(chart())
    for row, level in enumerate([251, 400, 640, 1000]):
        nits[2 * row : 2 * row + 2] = level
    nits[8] = 1000
    pixels = whole(hdr_file(nits, PQ))
    wanted = [(146, 26, 26), (26, 116, 41), (164, 125, 101), (85, 85, 85)]
    assert distance(corners(pixels), wanted) <= 2
    assert distance(pixels[0:8:2, 0, 0], [202, 224, 241, 255]) <= 5


def test_all_crops_of_a_photo_are_equally_bright():
    nits = nits_of(chart())
    nits[:8] = 4000
    photo = Photo(hdr_file(nits, PQ))
    corner = photo.cut(Box(40, 40, 60, 60), (20, 20))
    assert distance(corner, photo.view((64, 64)).pixels[40:60, 40:60]) == 0
