"""Distillation: other models' scores for many crops of a training photo."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from wellframed.boxes import Floats, Size, frame
from wellframed.framing.protocols import random_windows
from wellframed.labels.example import Example
from wellframed.models.folder import ModelFolder
from wellframed.models.learned import OVERLAP, RATING
from wellframed.records import View

# Crops like GAICD's rated ones, windows of usual shapes, and the banners that nobody has rated.
LIKE_RATED, USUAL, OBLONG = 112, 112, 32


class Teachers:
    def __init__(self, folders: Sequence[ModelFolder], device: str | None, threads: int) -> None:
        self._models = [(folder, folder.load(device, threads)) for folder in folders]
        self._know_overlap = [one.settings.architecture.overlap_share > 0 for one in folders]

    def __call__(self, example: Example, view: Callable[[Size], View]) -> list[Floats]:
        """Crops [N, 4], and the teachers' mean scores [N, 2]; NaN where none has any."""
        crops = crops_to_score(example.size, np.random.default_rng(list(example.fingerprint())))
        scores = np.array(
            [
                model.scorer_outputs(view(folder.view_size(example.size)), crops)
                for folder, model in self._models
            ]
        )
        mean = np.full((len(crops), 2), np.nan)
        mean[:, RATING] = scores[..., RATING].mean(0)
        if any(self._know_overlap):
            mean[:, OVERLAP] = scores[self._know_overlap, :, OVERLAP].mean(0)
        return [crops, mean]


def crops_to_score(size: Size, random: Generator) -> Floats:
    margins = random.uniform(0.02, 0.3, (LIKE_RATED, 4))
    like_rated = (margins * (1, 1, -1, -1) + (0, 0, 1, 1)) * frame(size)
    usual = random.uniform(-0.6, 0.7, USUAL)
    oblong = random.choice([-0.7, 1.0], OBLONG) * random.uniform(0.8, 1.25, OBLONG)
    return np.vstack([like_rated, random_windows(size, np.exp([*usual, *oblong]), random)])
