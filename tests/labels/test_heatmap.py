import math

import numpy as np
import pytest

from wellframed.labels.example import Example
from wellframed.labels.heatmap import mean_rating, pseudo_heatmap


def rated(ratings, split="train"):
    crops = np.array([[0.0, 0, 20, 10], [0, 0, 10, 10], [10, 0, 20, 5]])
    return Example("made-up", "", (20, 10), split, rated_crops=crops, ratings=np.array(ratings))


@pytest.mark.parametrize(("threshold", "left"), [(1.5, 1 / (1 + math.exp(2))), (5, 0)])
def test_highly_rated_crops_are_weighted_by_a_softmax(threshold, left):
    heatmap = pseudo_heatmap(rated([1, 2, 4]), threshold, side=2)
    np.testing.assert_allclose(heatmap, [[left, 1 - left], [left, 0]])


def test_only_training_ratings_set_the_bar():
    others = [rated([5, 5, 5], split) for split in ("validation", "test")]
    assert mean_rating([rated([1, 2, 3]), *others]) == 2
