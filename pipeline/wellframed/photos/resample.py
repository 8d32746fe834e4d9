"""Scale pixels to about Lanczos quality, in a fraction of its time.

Halving takes an image to within twice the wanted size. A short filter then removes the detail
that would alias, and a cubic resize does the rest.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from wellframed.boxes import Size

Samples = NDArray[Any]  # an image of 8 or 16 bits, with any channels
Rows = Callable[[int, int], Samples]  # gives an image's rows from `top` up to `bottom`

STRIP = 128  # rows handled at a time; they stay in the cache
_OVERLAP = 4  # how many rows the filters of `halve` reach into the next strip
_UNFILTERED_STEP = 1.2  # so slight a reduction is as near to Lanczos with the cubic alone
_UNSEEN_SHIFT = 0.17  # of a pixel


def halve(rows: Rows, height: int, blurs: int) -> Samples:
    """Half the size, less an odd last row or column. A plain 2x2 mean turns fine stripes into
    false bands. One blur before it leaves a fifth of those and two hardly any; sharpening then
    restores the detail that fits."""
    sharpen = np.array([0, 1, 0]) + (0.04 + 0.12 * blurs) * np.array([-1, 2, -1])
    for top in range(0, height - 1, STRIP):
        above = min(top, _OVERLAP)
        strip = rows(top - above, min(top + STRIP + _OVERLAP, height // 2 * 2))
        for _ in range(blurs):
            strip = cv2.blur(strip, (3, 3))
        size = strip.shape[1] // 2, len(strip) // 2
        part = cv2.sepFilter2D(cv2.resize(strip[:, : 2 * size[0]], size), -1, sharpen, sharpen)
        if top == 0:
            half = np.empty((height // 2, *part.shape[1:]), part.dtype)
        half[top // 2 : (top + STRIP) // 2] = part[above // 2 :][: STRIP // 2]
    return half


def rows_of(pixels: Samples) -> Rows:
    return lambda top, bottom: pixels[top:bottom]


def resample(pixels: Samples, region: tuple[float, ...], size: Size) -> Samples:
    """Scale `region`, a box that may start and end within a pixel, to `size`."""
    x1, y1, x2, y2 = region
    step_x, step_y = (x2 - x1) / size[0], (y2 - y1) / size[1]
    kernels = _low_pass(round(step_x, 2)), _low_pass(round(step_y, 2))
    # OpenCV's quick resize takes whole pixels. So move each edge outward by whole steps until it
    # lands on one, and drop the surplus afterwards.
    edges = np.array(region)[:, None] + np.outer([-step_x, -step_y, step_x, step_y], np.arange(16))
    shifts = np.abs(edges - edges.round())
    extra = shifts.clip(_UNSEEN_SHIFT / 3).argmin(axis=1)
    left, top, right, bottom = edges[range(4), extra].round().astype(int).tolist()
    if shifts.min(axis=1).max() <= _UNSEEN_SHIFT and left < right and top < bottom:
        part = _filtered(pixels, left, top, right, bottom, *kernels)
        larger = size[0] + extra[0] + extra[2], size[1] + extra[1] + extra[3]
        scaled = cv2.resize(part, larger, interpolation=cv2.INTER_CUBIC)
        return scaled[extra[1] :, extra[0] :][: size[1], : size[0]]
    left, top = int(x1) - 2, int(y1) - 2
    part = _filtered(pixels, left, top, int(x2) + 3, int(y2) + 3, *kernels)
    start_x, start_y = x1 - left + (step_x - 1) / 2, y1 - top + (step_y - 1) / 2
    matrix = np.array([[step_x, 0, start_x], [0, step_y, start_y]])
    return cv2.warpAffine(part, matrix, size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)


def _filtered(
    pixels: Samples, left: int, top: int, right: int, bottom: int, across: Samples, down: Samples
) -> Samples:
    """A box of the image, low-pass filtered. Past the image its outermost pixels repeat."""
    x, y = len(across) // 2, len(down) // 2
    x1, y1 = min(max(left - x, 0), pixels.shape[1] - 1), min(max(top - y, 0), len(pixels) - 1)
    part = pixels[y1 : bottom + y, x1 : right + x]
    if x or y:
        part = cv2.sepFilter2D(part, -1, across, down, borderType=cv2.BORDER_REPLICATE)
    over = [max(one, 0) for one in (-top, bottom - len(pixels), -left, right - pixels.shape[1])]
    if any(over):
        part = cv2.copyMakeBorder(part, over[0], over[1], over[2], over[3], cv2.BORDER_REPLICATE)
    return part[max(top - y1, 0) :, max(left - x1, 0) :][: bottom - top, : right - left]


@lru_cache(maxsize=256)
def _low_pass(step: float) -> Samples:
    """A windowed sinc for sampling every `step` pixels."""
    reach = 0 if step <= _UNFILTERED_STEP else 3 if step <= 2 else round(2 * step)
    offsets = np.arange(-reach, reach + 1)
    weights = np.sinc(offsets / max(step, 1)) * np.sinc(offsets / (reach + 1))
    return np.asarray(weights / weights.sum())
