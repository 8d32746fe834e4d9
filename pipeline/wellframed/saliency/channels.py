"""GBVS's feature maps: colour, intensity and orientation at three scales."""

from functools import cache

import cv2
import numpy as np

from wellframed.boxes import Floats, Pixels, Size
from wellframed.saliency.maps import border_fade, map_size, resized, size_of

PHOTO_SIDE = 384  # the pyramid's base; GBVS depends on resolution, so every photo is brought to it
LEVELS = (4, 8, 16)  # each scale is the base divided by one of these
ANGLES = (0, 45, 90, 135)
GABOR_RADIUS = 13

_GAMMA = 1.7  # near the GBVS toolbox's measured monitor, which gives about 0.31 at mid-grey
_CONES = np.array(  # rows L, M, S; columns R, G, B
    [[18.32535, 44.60077, 7.46216], [4.09544, 28.20135, 6.66066], [0.02114, 0.10325, 1.05258]]
)


def feature_maps(pixels: Pixels, size: Size) -> Floats:
    """[H, W, 3] RGB -> [24, h, w]: per scale, three colour maps, intensity and four angles."""
    level: Floats = pixels.astype(np.float32)
    maps = []
    for divisor in LEVELS:
        level = resized(level, map_size(size_of(pixels), PHOTO_SIDE // divisor))
        rgb = np.clip(level / 255, 0, 1)
        intensity = np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), rgb[..., 2])
        features = (*colour(rgb), intensity, *orientation(intensity))
        maps += [resized(feature, size) for feature in features]
    return np.stack(maps)


def colour(rgb: Floats) -> Floats:
    """[h, w, 3] -> [3, h, w]: the DKL axes, which are luminance, red-green and blue-yellow."""
    return np.tensordot(_dkl_axes(), rgb**_GAMMA, axes=(1, 2))


def orientation(intensity: Floats) -> list[Floats]:
    """|even| + |odd| Gabor response for each angle, faded where the filter leaves the photo."""
    fade = border_fade(size_of(intensity), GABOR_RADIUS)

    def response(kernel: Floats) -> Floats:
        filtered = cv2.filter2D(intensity, -1, kernel, borderType=cv2.BORDER_REPLICATE)
        return np.abs(np.asarray(filtered, dtype=np.float32))

    return [(response(even) + response(odd)) * fade for even, odd in map(_gabor_pair, ANGLES)]


@cache
def _dkl_axes() -> Floats:
    """Linear RGB to DKL, with white as the neutral point so that greys have no colour."""
    long, medium, short = _CONES
    luminance = (long + medium) / (long + medium).sum()
    red_green = long / long.sum() - medium / medium.sum()
    blue_yellow = short / short.sum() - luminance
    axes = np.stack([luminance, red_green, blue_yellow])
    spans = np.abs(axes).sum(axis=1, keepdims=True)  # of each axis over the RGB cube
    return np.asarray(axes / spans, dtype=np.float32)


@cache
def _gabor_pair(degrees: int) -> tuple[Floats, Floats]:
    def kernel(phase: float) -> Floats:
        side = 2 * GABOR_RADIUS + 1
        wave = cv2.getGaborKernel(
            (side, side), sigma=2, theta=np.radians(degrees), lambd=np.pi, gamma=0.5, psi=phase
        )
        centred = np.asarray(wave, dtype=np.float32) - np.float32(np.mean(np.asarray(wave)))
        return centred / np.linalg.norm(centred)

    return kernel(0), kernel(np.pi / 2)
