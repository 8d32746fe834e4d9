"""A photo's edges, in the order left, top, right, bottom: their colour, and whether it is plain."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wellframed.boxes import Pixels

SAMPLES = 64  # along each edge
NEAR = 10  # levels from an edge's median, within which a noisy pixel has the same colour
MOSTLY = 0.75  # of an edge; a subject may touch the rest
SEAM = 3  # levels by which a ground may vary before a bar of one colour would show beside it
WHITE = 225  # from this level on a ground is a studio's or a page's, and seldom a scene's
MIN_TOLERANCE = 2  # levels; lossy formats round a flat ground by this much

GRAZE = 0.2  # of an edge: the most that a rounded subject touches without being cut off
GRAZE_DEPTH = 0.03  # of the side: this far in, such a subject is at least twice as wide
CLEAR_OF_RINGING = 8  # pixels

Image = NDArray[Any]


class Ground(NamedTuple):
    colour: tuple[int, ...]
    tolerance: int  # levels by which its own pixels differ from that, after smoothing
    noise: float  # their mean difference from their neighbours


def from_each_edge(image: Image) -> tuple[Image, Image, Image, Image]:
    """Views of the image in which each edge in turn is the first row."""
    turned = image.swapaxes(0, 1)
    return turned, image, turned[::-1], image[::-1]


def may_be_surrounded(stored: Image, has_alpha: bool) -> bool:
    """From pixels as a file stores them: of 8 or 16 bits, in any colour space and orientation."""
    lines = _sampled_edges(np.atleast_3d(stored)) >> 8 * (stored.itemsize - 1)
    if has_alpha and lines[..., -1].min() < 128:
        return True
    return min(stored.shape[:2]) >= 8 and bool(_flat_pairs(lines.astype(np.int16)).any())


def ground_of(pixels: Pixels) -> Ground | None:
    """The colour that two opposite edges share, if it is even enough to be extended."""
    lines = _sampled_edges(pixels).astype(np.int16)
    pairs = (lines[first::2].reshape(-1, 3) for first in np.flatnonzero(_flat_pairs(lines)))
    return next(filter(None, map(_even_ground, pairs)), None)


def _even_ground(line: Image) -> Ground | None:
    colour = np.median(line, axis=0).round()
    offsets = (line - colour)[np.abs(line - colour).max(1) <= NEAR]
    if len(offsets) < SAMPLES:
        return None
    # Noise cancels in the mean of a few samples. A gradient or a vignette does not.
    means = offsets[: len(offsets) // 8 * 8].reshape(-1, 8, 3).mean(1)
    # On white, a shadow may reach a short stretch of the edge.
    drift = np.sort(np.abs(means).max(1))[-3 if colour.min() >= WHITE else -1]
    noise = float(np.abs(np.diff(offsets, axis=0)).mean())
    if drift > SEAM + noise / 2:
        return None
    tolerance = MIN_TOLERANCE + round(min(drift, SEAM) + noise / 2)
    return Ground(tuple(colour.astype(int).tolist()), tolerance, noise)


def plain_edges(foreground: Pixels) -> tuple[bool, ...]:
    """For each edge, whether the subject keeps clear of it or only grazes it."""
    plain = []
    for mask in from_each_edge(foreground):
        touching, further_in = (
            np.count_nonzero(mask[row]) / mask.shape[1] for row in (0, int(GRAZE_DEPTH * len(mask)))
        )
        plain.append(bool(touching <= min(GRAZE, further_in / 2)))
    return tuple(plain)


def faint_edges(pixels: Pixels, ground: Ground) -> tuple[bool, ...]:
    """For each edge, whether all that reaches it is a shadow's tail or a near subject's ringing."""
    faint = []
    for lines in from_each_edge(pixels):
        rows = lines[[0, min(CLEAR_OF_RINGING, len(lines) - 1)]] - np.array(ground.colour)
        at_edge, further_in = np.quantile(np.abs(rows).max(2), 0.98, axis=1)
        faint.append(bool(at_edge <= max(2 * SEAM + ground.tolerance, further_in / 5)))
    return tuple(faint) if min(ground.colour) >= WHITE else (False,) * 4


def _sampled_edges(image: Image) -> Image:
    """[4, SAMPLES, channels]"""
    places = 2 * np.arange(SAMPLES) + 1
    return np.stack(
        [one[0][places * one.shape[1] // (2 * SAMPLES)] for one in from_each_edge(image)]
    )


def _flat_pairs(lines: Image) -> Image:
    """[2]: whether the left and right edges are mostly of one colour, and the top and bottom."""
    medians = np.sort(lines, axis=1)[:, SAMPLES // 2]
    is_flat = (np.abs(lines - medians[:, None]).max(2) <= NEAR).sum(1) >= MOSTLY * SAMPLES
    agree = np.abs(medians[:2] - medians[2:]).max(1) <= 2 * SEAM
    pairs: Image = is_flat[:2] & is_flat[2:] & agree
    return pairs
