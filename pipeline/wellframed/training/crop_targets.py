"""What the scorer should give for a view of a photo: its labelled crops, then its teachers'."""

from typing import Any

import numpy as np
from numpy.random import Generator

from wellframed.boxes import Floats, fraction_inside, iou
from wellframed.framing.protocols import random_windows
from wellframed.labels.example import Example
from wellframed.training.augment import Transform
from wellframed.training.cache import Arrays

NO_GROUP = -1
POINTS_PER_IOU = 4.0  # puts overlap with a best crop on the scale of the ratings
# Windows for each best crop: of its ratio, of the photo's, and of any.
OF_ITS_RATIO, OF_THE_PHOTOS, OF_ANY = 20, 6, 18
MAX_PAIRS = 16
LABELLED_FRACTION = 2 / 3  # of a sample's crops, at most, if there are teachers


def crop_targets(
    example: Example,
    teacher_targets: Arrays | None,
    transform: Transform,
    count: int,
    random: Generator,
) -> dict[str, Any]:
    boxes, ratings, groups, overlaps = _ranked_crops(example, random)
    room = count if teacher_targets is None else round(LABELLED_FRACTION * count)
    chosen = random.permutation(len(boxes))[:room]
    boxes, missing = boxes[chosen], count - len(chosen)
    scores = np.full((count, 2), np.nan, np.float32)
    if teacher_targets is not None:
        in_view = fraction_inside(transform.region[None], teacher_targets[0])[0] > 0.999
        added = random.permutation(np.flatnonzero(in_view))[:missing]
        boxes = np.vstack([boxes, teacher_targets[0][added]])
        scores[len(chosen) : len(boxes)] = teacher_targets[1][added]
    crops = np.vstack(
        [transform.apply_to_boxes(boxes), np.tile([0, 0, 1, 1], (count - len(boxes), 1))]
    )
    return {
        "aspect": np.float32(transform.sides[0] / transform.sides[1]),
        "crops": crops.astype(np.float32),
        "ratings": np.pad(ratings[chosen], (0, missing)).astype(np.float32),
        "groups": np.pad(groups[chosen], (0, missing), constant_values=NO_GROUP),
        "overlaps": np.append(overlaps[chosen], [np.nan] * missing).astype(np.float32),
        "teacher_targets": scores,
        "rated": len(example.ratings) > 0,
    }


def _ranked_crops(example: Example, random: Generator) -> tuple[Floats, Floats, np.ndarray, Floats]:
    """Rated crops as they are; else windows rated by their overlap with the best, and pairs."""
    if count := len(example.ratings):
        return example.rated_crops, example.ratings, np.zeros(count, int), np.full(count, np.nan)
    windows: Floats = np.zeros((0, 4))
    overlaps: Floats = np.zeros(0)
    if len(example.best_crops):
        x1, y1, x2, y2 = random.choice(example.best_crops)
        ratios = (x2 - x1) / (y2 - y1), example.size[0] / example.size[1]
        aspects = np.append(
            np.repeat(ratios, (OF_ITS_RATIO, OF_THE_PHOTOS)),
            np.exp(random.uniform(-0.5, 0.65, OF_ANY)),
        )
        windows = random_windows(example.size, aspects, random)
        overlaps = POINTS_PER_IOU * iou(windows, example.best_crops).max(1)
    pairs = random.permutation(len(example.pairs))[:MAX_PAIRS]
    return (
        np.vstack([windows, example.pairs[pairs].reshape(-1, 4)]),
        np.concatenate([overlaps, np.kron(example.pair_margins[pairs], [1, 0])]),
        np.concatenate([np.zeros(len(windows), int), np.repeat(1 + np.arange(len(pairs)), 2)]),
        np.append(overlaps, [np.nan] * 2 * len(pairs)),
    )
