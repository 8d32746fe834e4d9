"""Heads cut: the measure that docs/evaluation.md defines. Its numbers are not ours to tune."""

import numpy as np

from wellframed.boxes import (
    Box,
    Floats,
    Size,
    area,
    fraction_inside,
    frame,
    grow,
    to_box,
    widest_window,
)
from wellframed.labels.example import PeopleLabels
from wellframed.records import View

HEAD_RATIOS = (1.0, 16 / 9, 9 / 16, 3.0)
KEPT = 0.9
FACE = np.array(
    [0.25, 0.35, -0.25, -0.2]
)  # the middle of a head, clear of most hair and background
LUMA = np.array([0.299, 0.587, 0.114])


def prominent_heads(people: PeopleLabels, size: Size) -> Floats:
    areas = area(people.bodies[~people.guessed])
    prominent = (areas >= 0.04 * size[0] * size[1]) & (areas >= 0.4 * areas.max(initial=0))
    heads: Floats = people.heads[~people.guessed][prominent]
    return heads


def head_cut(crop: Box, heads: Floats, size: Size, aspect: float) -> bool | None:
    """None if there are no heads, or no window of this ratio could hold them all."""
    if not len(heads):
        return None
    span = heads[:, 2:].max(0) - heads[:, :2].min(0)
    if (span > np.array(widest_window(size, aspect)) + 1e-6).any():
        return None
    return bool(each_head_cut(crop, heads).any())


def each_head_cut(crop: Box, heads: Floats) -> np.ndarray:
    cut: np.ndarray = fraction_inside(np.array([crop], float), heads)[0] < KEPT
    return cut


def head_traits(heads: Floats, view: View) -> dict[str, list[float]]:
    """What results are split by. Brightness is a rough stand-in for skin tone: light counts too."""
    seen = view.pixels.shape[1], view.pixels.shape[0]
    faces = (to_box(one, seen) for one in grow(heads, FACE) / frame(view.size) * frame(seen))
    return {
        "size": (area(heads) / (view.size[0] * view.size[1])).tolist(),
        "brightness": [
            float(np.median(view.pixels[y1:y2, x1:x2] @ LUMA)) for x1, y1, x2, y2 in faces
        ],
    }
