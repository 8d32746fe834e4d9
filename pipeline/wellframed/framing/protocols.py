"""Sets of windows that follow no crop rules: those of the paper's protocol, and of training."""

import itertools
import math

import numpy as np
from numpy.random import Generator

from wellframed.boxes import Floats, Size, frame, widest_window
from wellframed.framing.constraints import FREE_ASPECTS
from wellframed.framing.windows import ZOOMS

BINS = 12
STEP = 1 / 5  # between neighbouring dense windows, in their own side
MAX_STEPS = 8  # along one axis
FINER = 4  # the widest window slides along one axis only, so it takes this many times more steps


def grid_anchors(size: Size) -> Floats:
    """Zeng et al. 2019: corners at the centres of the outer bins of a 12x12 grid."""
    near, far = range(4), range(BINS - 4, BINS)
    bins = np.array(list(itertools.product(near, near, far, far)))
    columns, rows = (bins[:, 2:] - bins[:, :2]).T
    width, height = columns * size[0], rows * size[1]
    usable = (2 * columns * rows >= BINS**2) & (width < 2 * height) & (height < 2 * width)
    anchors: Floats = (bins[usable] + 0.5) / BINS * frame(size)
    return anchors


def dense_windows(size: Size, aspect: float | None) -> Floats:
    """An even grid at each of the job's zooms; with no ratio, in each of the job's free shapes."""
    windows = []
    aspects = [size[0] / size[1], *FREE_ASPECTS] if aspect is None else [aspect]
    for ratio, zoom in itertools.product(aspects, ZOOMS):
        width, height = (zoom * side for side in widest_window(size, ratio))
        finer = FINER if zoom == 1 else 1
        xs, ys = _starts(width, size[0], finer), _starts(height, size[1], finer)
        windows += [(x, y, x + width, y + height) for y in ys for x in xs]
    return np.array(windows)


def random_windows(size: Size, aspects: Floats, random: Generator) -> Floats:
    """One of each ratio. As among the job's, some are the widest and some touch the frame."""
    zooms = np.minimum(random.uniform(min(ZOOMS) - 0.05, 1.1, (len(aspects), 1)), 1)
    sides = zooms * [widest_window(size, aspect) for aspect in aspects]
    corners = (size - sides) * random.uniform(-0.1, 1.1, sides.shape).clip(0, 1)
    return np.hstack([corners, corners + sides])


def _starts(side: float, limit: int, finer: int) -> Floats:
    spare = max(limit - side, 0)
    steps = min(math.ceil(finer * spare / (STEP * side) - 0.01), finer * MAX_STEPS)
    return np.linspace(0, spare, steps + 1)
