"""Measures of one photo's subjects and crops against its mask of salient objects.

A mask is [H, W], true on the objects, at the photo's full size.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from wellframed.boxes import Box, Mask, fraction_inside, iou, widest_window
from wellframed.records import Subject

ALPHA = 0.5
SUBJECT_RATIOS = {"1:1": 1.0, "16:9": 16 / 9, "9:16": 9 / 16}
MIN_PART = 0.05  # of the largest part's area; smaller ones are noise in the outline
MIN_IOU = 0.5
MAX_LOST = 0.1


class BoxAccuracy(NamedTuple):
    precision: float
    recall: float
    f: float


class PartCounts(NamedTuple):
    """Over many photos, the fraction found is the sum of `found` over the sum of `parts`."""

    found: int
    parts: int


def mask_box(mask: Mask) -> Box | None:
    """The bounding box of all objects; None for an empty mask."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return Box(x, y, x + width, y + height) if width else None


def first_subject_accuracy(subjects: Sequence[Subject], mask: Mask) -> BoxAccuracy:
    """Greco et al.'s measures of the first subject's box; zeros if there is no subject."""
    truth = mask_box(mask)
    if truth is None or not subjects:
        return BoxAccuracy(0.0, 0.0, 0.0)
    boxes = np.array([subjects[0].box, truth], dtype=np.float64)
    inside = fraction_inside(boxes, boxes)
    precision, recall = float(inside[1, 0]), float(inside[0, 1])
    f = (1 + ALPHA) * precision * recall / (ALPHA * precision + recall) if recall else 0.0
    return BoxAccuracy(precision, recall, f)


def mask_parts(mask: Mask) -> list[Box]:
    """The boxes of the mask's 8-connected parts, without the tiny ones."""
    stats = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:].tolist()
    least = MIN_PART * max((pixels for *_, pixels in stats), default=0)
    return [Box(x, y, x + w, y + h) for x, y, w, h, pixels in stats if pixels >= least]


def subjects_found(subjects: Sequence[Subject], mask: Mask) -> PartCounts:
    """A part is found by a box with IoU of at least 0.5. Pairs are one to one, best first."""
    parts = mask_parts(mask)
    if not parts or not subjects:
        return PartCounts(0, len(parts))
    boxes = np.array([subject.box for subject in subjects], dtype=np.float64)
    overlaps = iou(boxes, np.array(parts, dtype=np.float64))
    found = 0
    while overlaps.max() >= MIN_IOU:
        subject, part = np.unravel_index(overlaps.argmax(), overlaps.shape)
        overlaps[subject, :] = overlaps[:, part] = 0
        found += 1
    return PartCounts(found, len(parts))


def subject_cut(crop: Box, mask: Mask, aspect: float) -> bool | None:
    """Whether the crop loses over a tenth of the mask; None if no such window holds it all."""
    whole = mask_box(mask)
    width, height = widest_window((mask.shape[1], mask.shape[0]), aspect)
    if whole is None or whole.width > round(width) or whole.height > round(height):
        return None
    total = np.count_nonzero(mask)
    lost = total - np.count_nonzero(mask[crop.y1 : crop.y2, crop.x1 : crop.x2])
    return bool(lost > MAX_LOST * total)
