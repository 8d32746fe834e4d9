"""The predicted content heatmap beside its pseudo ground truth, as in the paper's figure 6."""

import functools
from collections.abc import Sequence

import cv2
import numpy as np

from wellframed.boxes import Floats, Pixels
from wellframed.evaluation.measure import Cases
from wellframed.labels.example import Example
from wellframed.labels.heatmap import mean_rating, pseudo_heatmap
from wellframed.models.base import Model
from wellframed.records import View
from wellframed.stages.infer import infer

DRAWN = 12
PANEL = (288, 192)
RATED_BEST, SCORED_BEST = (255, 220, 0), (0, 110, 255)


class HeatmapEvaluator:
    """It needs the training split, for the mean rating and for the mean heatmap as a baseline."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._train = [one for one in examples if one.split == "train" and len(one.ratings)]
        self._mean_rating = mean_rating(self._train)
        self._mean = functools.cache(self._mean_heatmap)
        self.strips: list[Pixels] = []

    def measure(self, model: Model, view: View, example: Example) -> Cases:
        if not (self._train and len(example.ratings)):
            return {}
        heatmap = infer(model, view).heatmap
        if heatmap is None:
            return {}
        truth = pseudo_heatmap(example, self._mean_rating, len(heatmap))
        if len(self.strips) < DRAWN:
            scores = model.score(view, example.rated_crops)
            self.strips.append(_strip(view, example, scores, truth, heatmap))
        error, of_mean = (
            float(np.abs(one - truth).mean()) for one in (heatmap, self._mean(len(truth)))
        )
        return {"heatmap_error": [error], "heatmap_lead_on_mean": [of_mean - error]}

    def picture(self) -> bytes:
        """A PNG with a row for each photo: the best crops, the ground truth, the prediction."""
        return cv2.imencode(".png", np.vstack(self.strips)[..., ::-1])[1].tobytes()

    def _mean_heatmap(self, side: int) -> Floats:
        mean: Floats = np.mean(
            [pseudo_heatmap(one, self._mean_rating, side) for one in self._train], 0
        )
        return mean


def _strip(view: View, example: Example, scores: Floats, *heatmaps: Floats) -> Pixels:
    photo = cv2.resize(view.pixels, PANEL, interpolation=cv2.INTER_AREA)
    panels = [photo.copy()]
    for values, colour in ((example.ratings, RATED_BEST), (scores, SCORED_BEST)):
        box = example.rated_crops[values.argmax()] * np.tile(np.divide(PANEL, view.size), 2)
        x1, y1, x2, y2 = box.astype(int).tolist()
        cv2.rectangle(panels[0], (x1, y1), (x2, y2), colour, 3 if colour == RATED_BEST else 1)
    for heatmap in heatmaps:
        levels = cv2.resize(np.rint(255 * heatmap).astype(np.uint8), PANEL)
        colours = cv2.applyColorMap(levels, cv2.COLORMAP_TURBO)[..., ::-1].copy()
        panels.append(cv2.addWeighted(photo, 0.45, colours, 0.55, 0))
    return np.hstack(panels).astype(np.uint8)
