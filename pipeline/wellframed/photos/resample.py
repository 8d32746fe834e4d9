"""Scale pixels to about Lanczos quality, in a fraction of its time.

Halving takes an image to within twice the wanted size. A short filter then removes the detail
that would alias, and a cubic resize does the rest.
"""

import math

import cv2
import numpy as np

from wellframed.boxes import Floats, Pixels, Size

Region = tuple[float, float, float, float]  # a box that may start and end within a pixel

_UNFILTERED_STEP = 1.2  # so slight a reduction is as near to Lanczos with the cubic alone
_UNSEEN_SHIFT = 0.08  # of a pixel
_MOST_LEAD = 12


def halve(pixels: Pixels) -> Pixels:
    """The mean of each 2x2 block. An odd last row or column is dropped."""
    height, width = (side // 2 for side in pixels.shape[:2])
    even = pixels[: 2 * height, : 2 * width]
    return np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def resample(pixels: Pixels, region: Region, size: Size) -> Pixels:
    """`region` scaled to `size`. It may reach past the far edges by less than a pixel."""
    x1, y1, x2, y2 = region
    step_x, step_y = (x2 - x1) / size[0], (y2 - y1) / size[1]
    (lead_x, left, shift_x), (lead_y, top, shift_y) = _start(x1, step_x), _start(y1, step_y)
    width, height = (
        math.ceil((lead + side) * step)
        for lead, side, step in ((lead_x, size[0], step_x), (lead_y, size[1], step_y))
    )
    across, down = _low_pass(step_x, shift_x), _low_pass(step_y, shift_y)
    reach_x, reach_y = len(across) // 2, len(down) // 2
    part = _cut(pixels, left - reach_x, top - reach_y, width + 2 * reach_x, height + 2 * reach_y)
    if shift_x or shift_y:  # sepFilter2D is quick only with symmetric weights
        part = np.asarray(cv2.filter2D(part, -1, down[:, None]), np.uint8)
        part = np.asarray(cv2.filter2D(part, -1, across[None]), np.uint8)
    elif reach_x or reach_y:
        part = np.asarray(cv2.sepFilter2D(part, -1, across, down), np.uint8)
    part = part[reach_y : reach_y + height, reach_x : reach_x + width]
    # Given factors, not a size, OpenCV keeps the exact scale and may add a few pixels at the end.
    scaled = cv2.resize(part, None, fx=1 / step_x, fy=1 / step_y, interpolation=cv2.INTER_CUBIC)
    wanted = scaled[lead_y : lead_y + size[1], lead_x : lead_x + size[0]]
    return np.ascontiguousarray(wanted, np.uint8)


def _start(edge: float, step: float) -> tuple[int, int, float]:
    """How many steps before `edge` to start, at which pixel, and what shift is left to make.

    OpenCV scales only from whole pixels. Starting where a step lands on one, and dropping the
    surplus, is much cheaper than shifting the image by a fraction of a pixel.
    """
    for lead in range(_MOST_LEAD):
        start = edge - lead * step
        if abs(start - round(start)) <= _UNSEEN_SHIFT:
            return lead, round(start), 0.0
    return 0, round(edge), edge - round(edge)


def _low_pass(step: float, shift: float) -> Floats:
    """A windowed sinc for sampling every `step` pixels, centred `shift` pixels off its middle."""
    if step <= _UNFILTERED_STEP and shift == 0:
        return np.ones(1)
    step = max(step, 1)
    reach = 3 if step <= 2 else round(2 * step)
    offsets = np.arange(-reach, reach + 1) - shift
    weights: Floats = np.sinc(offsets / step) * np.sinc(offsets / (reach + 1))
    return weights / float(weights.sum())


def _cut(pixels: Pixels, left: int, top: int, width: int, height: int) -> Pixels:
    """Past the image's edges its outermost pixels repeat, so that no dark line creeps in."""
    rows, columns = pixels.shape[:2]
    inside = pixels[max(top, 0) : top + height, max(left, 0) : left + width]
    above, below, before, after = (
        max(over, 0) for over in (-top, top + height - rows, -left, left + width - columns)
    )
    if not (above or below or before or after):
        return inside
    padded = cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REPLICATE)
    return np.asarray(padded, np.uint8)
