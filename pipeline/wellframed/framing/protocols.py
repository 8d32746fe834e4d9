"""Candidate sets that know no head rules: those of the paper's protocol, and of training."""

import itertools

import numpy as np
from numpy.random import Generator

from wellframed.boxes import Floats, Size, frame, widest_window
from wellframed.framing.heads import Constraints
from wellframed.framing.windows import ZOOMS, aspects_for, windows_holding

BINS = 12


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
    """Every zoom and place of the job's own grid; with no ratio, of seven shapes."""
    aspects = aspects_for(size, aspect)
    nothing = Constraints(np.zeros(0, bool))
    return np.vstack([windows_holding(nothing, np.zeros((0, 4)), size, one, 0) for one in aspects])


def random_windows(size: Size, aspects: Floats, random: Generator) -> Floats:
    """One of each ratio. As among the job's, some are the widest and some touch the frame."""
    zooms = np.minimum(random.uniform(ZOOMS[-1] - 0.05, 1.1, (len(aspects), 1)), 1)
    sides = zooms * [widest_window(size, aspect) for aspect in aspects]
    corners = (size - sides) * random.uniform(-0.1, 1.1, sides.shape).clip(0, 1)
    return np.hstack([corners, corners + sides])
