"""Subjects from a learned mask: one for each connected part."""

import cv2
import numpy as np

from wellframed.boxes import Floats, Size, frame, to_box
from wellframed.records import Subject
from wellframed.saliency.maps import size_of

LEAST_PEAK = 0.1  # a map that is nowhere this sure has no subject
SPECK = 0.05  # a part with less than this share of the largest part's mass is dropped
MOST_SUBJECTS = 8


def subjects_in_mask(probability: Floats, size: Size) -> tuple[Subject, ...]:
    """[h, w] from 0 to 1, stretched over a photo of this size -> subjects, most salient first.

    Parts are cut at half the map's peak, so that an unsure map still names its best guess.
    """
    peak = float(probability.max())
    if not peak >= LEAST_PEAK:
        return ()
    level = peak / 2
    count, found, stats, _ = cv2.connectedComponentsWithStats((probability > level).view(np.uint8))
    labels = np.asarray(found, dtype=np.intp)
    masses = np.bincount(labels.ravel(), probability.ravel(), count)
    masses[0] = 0  # the background
    scale = frame(size) / frame(size_of(probability))
    total = float(probability.sum())
    subjects = []
    for label in np.argsort(-masses, kind="stable")[:MOST_SUBJECTS]:
        if masses[label] < SPECK * masses.max():
            break
        x, y, width, height = (int(value) for value in stats[label, :4])
        rows, columns = slice(y, y + height), slice(x, x + width)
        own = np.where((labels == label) | (labels == 0), probability, 0)
        x1, x2 = _crossings(own[rows].max(axis=0), columns, level)
        y1, y2 = _crossings(own[:, columns].max(axis=1), rows, level)
        box = to_box(np.array([x1, y1, x2, y2]) * scale, size)
        subjects.append(Subject(box, min(float(own[rows, columns].sum()) / total, 1)))
    return tuple(sorted(subjects, key=lambda subject: -subject.share))


def _crossings(profile: Floats, span: slice, level: float) -> tuple[float, float]:
    """Where the profile falls to `level` on each side of `span`, linear between cell centres."""

    def reach(last: int, step: int) -> float:
        if not 0 <= last + step < len(profile):
            return 0.5
        return float((profile[last] - level) / (profile[last] - profile[last + step]))

    return span.start + 0.5 - reach(span.start, -1), span.stop - 0.5 + reach(span.stop - 1, 1)
