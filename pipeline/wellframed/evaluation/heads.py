"""Heads cut: the measure that docs/evaluation.md defines. Its numbers are not ours to tune."""

import numpy as np

from wellframed.boxes import Box, Floats, Size, area, share_inside, widest_window
from wellframed.labels.example import PeopleLabels

HEAD_RATIOS = (1.0, 16 / 9, 9 / 16, 3.0)
KEPT = 0.9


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
    return bool((share_inside(np.array([crop], float), heads) < KEPT).any())
