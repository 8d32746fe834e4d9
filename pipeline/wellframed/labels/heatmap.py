"""The pseudo ground truth of the content heatmap (Zhang et al. 2022, section 3.3)."""

from collections.abc import Iterable

import numpy as np

from wellframed.boxes import Floats, cover, frame
from wellframed.labels.example import Example


def mean_rating(examples: Iterable[Example]) -> float:
    """The threshold for a highly rated crop. It comes from the training split alone."""
    ratings = [example.ratings for example in examples if example.split == "train"]
    joined = np.concatenate([[], *ratings])
    return float(joined.mean()) if len(joined) else 0.0


def pseudo_heatmap(example: Example, threshold: float, side: int) -> Floats:
    """The masks of the crops rated above `threshold`, weighted by a softmax of their ratings.

    Where none is above it, the photo's best stand in.
    """
    ratings = example.ratings
    weights = np.exp(ratings) * ((ratings > threshold) | (ratings == ratings.max()))
    x1, y1, x2, y2 = (example.rated_crops / frame(example.size)).T
    heatmap: Floats = (weights / weights.sum() * cover(y1, y2, side).T) @ cover(x1, x2, side)
    return heatmap
