"""The stage before the epochs: each photo's main person, heatmap target and frozen features.

People and saliency come from the code that the catalogue job runs.
"""

import functools
from collections.abc import Sequence

import cv2
import numpy as np
import torch

from wellframed.boxes import Floats
from wellframed.labels.heatmap import pseudo_heatmap
from wellframed.models.folder import ModelFolder
from wellframed.models.given_people import GivenPeople
from wellframed.models.learned import LearnedModel
from wellframed.models.people import BodyFinder, partition_box
from wellframed.network.runner import TorchRunner
from wellframed.records import View
from wellframed.saliency.gbvs import gbvs_map
from wellframed.training.cache import Arrays
from wellframed.training.lessons import Lessons, Prepared
from wellframed.training.setup import Setup

TARGET_SIDE = 64


class Preparer:
    """Networks are loaded only when the cache lacks something."""

    def __init__(self, setup: Setup, device: str) -> None:
        self._setup, self._recipe, self._cache = setup, setup.recipe, setup.cache
        self._device = device
        self._view = functools.lru_cache(maxsize=1)(self._view_of)

    def __call__(self, index: int) -> Prepared:
        example = self._setup.train[index]
        if not example.has_crops:
            return Prepared()
        seen = [example.checksum, self._recipe.architecture.view_size(example.size)]
        return Prepared(
            self._person(index, seen), self._heatmap(index, seen), self._features(index, seen)
        )

    def lessons(self) -> Lessons:
        """Prepare all photos in this process."""
        examples = self._setup.train
        return Lessons(examples, list(map(self, range(len(examples)))), self._recipe, self._cache)

    def _view_of(self, index: int) -> View:
        return self._setup.train[index].view(self._recipe.architecture.view_size)

    def _person(self, index: int, seen: Sequence[object]) -> Floats | None:
        source, example = self._setup.people, self._setup.train[index]
        if source is None and self._recipe.teaches_finder:
            return None
        if isinstance(source, GivenPeople):
            return partition_box(source.of_photo(example.photo, example.size) or [], example.size)

        def find() -> Arrays:
            view = self._view(index)
            people = self._detect(view) if source else self._model.decide([view], [])[0].people
            return [partition_box(people or [], view.size)]

        key = self._cache.keep("people", [*seen, (source or self._lender).identity], find)
        return self._cache.read(key)[0]

    def _heatmap(self, index: int, seen: Sequence[object]) -> str | None:
        example, bar = self._setup.train[index], self._setup.rating_bar
        if not len(example.ratings):
            return None
        if self._recipe.heatmap_target == "saliency":
            square = TARGET_SIDE, TARGET_SIDE
            return self._cache.keep(
                "saliency", seen, lambda: [cv2.resize(gbvs_map(self._view(index).pixels), square)]
            )
        return self._cache.keep(
            "heatmaps",
            [example.size, example.rated_crops.tolist(), example.ratings.tolist(), bar],
            lambda: [pseudo_heatmap(example, bar, TARGET_SIDE).astype(np.float32)],
        )

    def _features(self, index: int, seen: Sequence[object]) -> tuple[str, ...]:
        recipe, start = self._recipe, self._setup.start
        if not recipe.frozen:
            return ()
        architecture, bfloat16 = recipe.architecture, recipe.uses_bfloat16(self._device)
        weights = "imagenet" if recipe.pretrained else recipe.seed
        maker = start.identity if start else [architecture.trunk, weights]

        def see(step: int) -> Arrays:
            pixels = np.ascontiguousarray(self._view(index).pixels[None, :, ::step])
            runner = self._runner
            with torch.autocast(self._device, torch.bfloat16, enabled=bfloat16):
                return [one[0].half().cpu().numpy() for one in runner.see(pixels).features]

        made_of = [*seen, maker, architecture.scorer.normalise, bfloat16]
        return tuple(
            self._cache.keep("features", [*made_of, step], functools.partial(see, step))
            for step in ((1, -1) if recipe.mirror else (1,))
        )

    @functools.cached_property
    def _runner(self) -> TorchRunner:
        return TorchRunner(self._setup.first_network(), self._device, self._recipe.threads)

    @functools.cached_property
    def _lender(self) -> ModelFolder:
        return self._setup.start or ModelFolder.read()

    @functools.cached_property
    def _model(self) -> LearnedModel:
        return self._lender.load(threads=self._recipe.threads)

    @functools.cached_property
    def _detect(self) -> BodyFinder:
        assert self._setup.people is not None
        return self._setup.people.load(self._device, self._recipe.threads)
