import numpy as np
import pytest

from wellframed.saliency.gbvs import GbvsSettings, gbvs_map


def grey_with(patch):
    pixels = np.full((288, 384, 3), 128, np.uint8)
    pixels[64:112, 240:288] = patch
    return pixels


def stripes_with_a_turned_patch():
    y, x = np.indices((288, 384))
    turned = (y >= 56) & (y < 120) & (x >= 232) & (x < 296)
    grey = 128 + 100 * np.sin(np.where(turned, y, x) / 2)
    return np.repeat(grey[..., None], 3, axis=2).astype(np.uint8)


@pytest.mark.parametrize("normalisation", ["power", "graph"])
@pytest.mark.parametrize(
    "pixels",
    [grey_with(255), grey_with((128, 128, 0)), stripes_with_a_turned_patch()],
    ids=["intensity", "colour", "orientation"],
)
def test_the_odd_patch_is_the_peak(pixels, normalisation):
    saliency = gbvs_map(pixels, GbvsSettings(normalisation=normalisation))
    y, x = np.unravel_index(saliency.argmax(), saliency.shape)
    assert (saliency.shape, saliency.min(), saliency.max()) == ((18, 24), 0, 1)
    assert 3 <= y <= 7 and 14 <= x <= 18


@pytest.mark.parametrize("shape", [(1, 1), (37, 501), (900, 1200)])
def test_a_flat_photo_has_no_saliency(shape):
    assert not gbvs_map(np.full((*shape, 3), (13, 200, 77), np.uint8)).any()
