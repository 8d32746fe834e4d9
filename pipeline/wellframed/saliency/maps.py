"""Sizes and scaling of the small maps that are stretched over a photo."""

import cv2
import numpy as np
from numpy.typing import NDArray

from wellframed.boxes import Floats, Size

MAX_ASPECT = 4  # thinner photos are stretched, so that every map keeps some cells across


def map_size(size: Size, long_side: int) -> Size:
    """The photo's shape at this long side."""
    width, height = (max(side / max(size), 1 / MAX_ASPECT) * long_side for side in size)
    return max(round(width), 1), max(round(height), 1)


def size_of(image: NDArray[np.generic]) -> Size:
    return image.shape[1], image.shape[0]


def resized(image: Floats, size: Size) -> Floats:
    """By area when shrinking, bicubic when enlarging."""
    method = cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, size, interpolation=method), dtype=np.float32)


def blurred(image: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma), dtype=np.float32)


def unit_range(maps: Floats) -> Floats:
    """Min-max scale each of [..., h, w]. A flat map becomes zeros."""
    raised: Floats = maps - maps.min(axis=(-2, -1), keepdims=True)
    scaled: Floats = raised / np.maximum(raised.max(axis=(-2, -1), keepdims=True), 1e-12)
    return scaled


def border_fade(size: Size, cells: int) -> Floats:
    """[h, w] weights that fall linearly over this many cells towards each border."""

    def ramp(length: int) -> Floats:
        steps = np.arange(1, length + 1, dtype=np.float32)
        return np.minimum(np.minimum(steps, steps[::-1]) / (cells + 1), 1)

    return np.outer(ramp(size[1]), ramp(size[0]))
