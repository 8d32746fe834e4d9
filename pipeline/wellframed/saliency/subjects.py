"""Subjects from a learned mask: one for each connected part."""

import cv2
import numpy as np

from wellframed.boxes import Box, Floats, Size
from wellframed.records import Subject

MIN_PEAK = 0.1  # a map that stays under this has no subject
MIN_PART = 0.05  # a part with less than this fraction of the largest part's mass is dropped
MAX_SUBJECTS = 8


def subjects_in_mask(probability: Floats, size: Size) -> tuple[Subject, ...]:
    """[h, w] from 0 to 1, stretched over a photo of this size -> subjects, most salient first.

    Parts are cut at half the map's peak, so that an unsure map still names its best guess.
    """
    peak = float(probability.max())
    if not peak >= MIN_PEAK:
        return ()
    level = peak / 2
    count, labels = cv2.connectedComponents((probability > level).view(np.uint8))
    background, *masses = np.bincount(labels.ravel(), probability.ravel(), count).tolist()
    total, least = background + sum(masses), MIN_PART * max(masses)
    largest = sorted(range(1, count), key=lambda label: -masses[label - 1])[:MAX_SUBJECTS]
    subjects = []
    for label in (one for one in largest if masses[one - 1] >= least):
        part = labels == label
        x, y, width, height = cv2.boundingRect(part.view(np.uint8))
        own = probability if count == 2 else probability * (part | (labels == 0))
        x1, x2 = _edges(own[y : y + height].max(0).tolist(), x, x + width, level, size[0])
        y1, y2 = _edges(own[:, x : x + width].max(1).tolist(), y, y + height, level, size[1])
        inside = float(own[y : y + height, x : x + width].sum())
        subjects.append(Subject(Box(x1, y1, x2, y2), min(inside / total, 1)))
    return tuple(sorted(subjects, key=lambda subject: -subject.share))


def _edges(profile: list[float], start: int, stop: int, level: float, pixels: int) -> Size:
    """The pixels at which the profile falls to `level` around these cells, by interpolation."""

    def beyond(last: int, step: int) -> float:
        if not 0 <= last + step < len(profile):
            return 0.5
        return (profile[last] - level) / (profile[last] - profile[last + step])

    scale = pixels / len(profile)
    near = min(round(scale * (start + 0.5 - beyond(start, -1))), pixels - 1)
    return near, max(round(scale * (stop - 0.5 + beyond(stop - 1, 1))), near + 1)
