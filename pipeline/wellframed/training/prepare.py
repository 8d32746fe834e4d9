"""The stage before the epochs: all that is worked out once for each photo.

People and saliency come from the code that the catalogue job runs.
"""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import astuple

import cv2
import numpy as np
import torch

from wellframed.boxes import Floats
from wellframed.labels.example import PeopleLabels
from wellframed.labels.heatmap import pseudo_heatmap
from wellframed.labels.model_labelled import agreed_people
from wellframed.models.folder import ModelFolder
from wellframed.models.given_people import GivenPeople
from wellframed.models.learned import LearnedModel
from wellframed.models.people import BodyFinder, partition_box
from wellframed.network.runner import TorchRunner
from wellframed.records import View
from wellframed.saliency.gbvs import gbvs_map
from wellframed.storage import read_file
from wellframed.training.cache import Arrays
from wellframed.training.samples import Prepared, Samples
from wellframed.training.setup import Setup
from wellframed.training.teachers import Teachers

TARGET_SIDE = 64


class Preparer:
    """Networks are loaded only when the cache lacks something."""

    def __init__(self, setup: Setup, device: str) -> None:
        self._setup, self._recipe, self._cache = setup, setup.recipe, setup.cache
        self._device = device
        self._view = functools.lru_cache(maxsize=1)(self._view_of)

    def __call__(self, index: int) -> Prepared:
        example = self._setup.train[index]
        checksum = example.checksum or hashlib.sha256(read_file(example.photo)).hexdigest()
        photo_key = [checksum, self._recipe.architecture.view_size(example.size)]
        by_models = Prepared(
            teacher_targets=self._teacher_targets(index, photo_key),
            people=self._people(index, photo_key),
        )
        if not example.has_crops:
            return by_models
        return by_models._replace(
            person=self._person(index, photo_key),
            heatmap=self._heatmap(index, photo_key),
            features=self._features(index, photo_key),
        )

    def samples(self) -> Samples:
        """Prepare all photos in this process."""
        examples = self._setup.train
        return Samples(examples, list(map(self, range(len(examples)))), self._recipe, self._cache)

    def _view_of(self, index: int) -> View:
        return self._setup.train[index].view(self._recipe.architecture.view_size)

    def _person(self, index: int, photo_key: Sequence[object]) -> Floats | None:
        source, example = self._setup.people, self._setup.train[index]
        if source is None and self._recipe.trains_detection_head:
            return None
        if isinstance(source, GivenPeople):
            return partition_box(source.of_photo(example.photo, example.size) or [], example.size)

        def find() -> Arrays:
            view = self._view(index)
            people = self._detect(view) if source else self._model.decide([view], [])[0].people
            return [partition_box(people or [], view.size)]

        key = self._cache.get_or_compute(
            "people", [*photo_key, (source or self._start_folder).identity], find
        )
        return self._cache.read(key)[0]

    def _teacher_targets(self, index: int, photo_key: Sequence[object]) -> str | None:
        if not self._setup.teachers:
            return None
        inputs = [*photo_key, *(teacher.identity for teacher in self._setup.teachers)]
        return self._cache.get_or_compute(
            "scores", inputs, lambda: self._teachers(self._setup.train[index])
        )

    def _people(self, index: int, photo_key: Sequence[object]) -> PeopleLabels | None:
        labeller = self._setup.labeller
        if labeller is None or self._setup.train[index].people is not None:
            return None

        def label() -> Arrays:
            view = self._view(index)
            own = self._model.decide([view], [])[0].people
            return astuple(agreed_people(self._label(view) or [], own))

        key = self._cache.get_or_compute(
            "labels", [*photo_key, labeller.identity, self._start_folder.identity], label
        )
        return PeopleLabels(*self._cache.read(key))

    def _heatmap(self, index: int, photo_key: Sequence[object]) -> str | None:
        example, threshold = self._setup.train[index], self._setup.rating_threshold
        if not len(example.ratings):
            return None
        if self._recipe.heatmap_target == "saliency":
            square = TARGET_SIDE, TARGET_SIDE
            return self._cache.get_or_compute(
                "saliency",
                photo_key,
                lambda: [cv2.resize(gbvs_map(self._view(index).pixels), square)],
            )
        return self._cache.get_or_compute(
            "heatmaps",
            [example.size, example.rated_crops.tolist(), example.ratings.tolist(), threshold],
            lambda: [pseudo_heatmap(example, threshold, TARGET_SIDE).astype(np.float32)],
        )

    def _features(self, index: int, photo_key: Sequence[object]) -> tuple[str, ...]:
        recipe, start = self._recipe, self._setup.start
        if not recipe.frozen:
            return ()
        architecture, bfloat16 = recipe.architecture, recipe.uses_bfloat16(self._device)
        weights = "imagenet" if recipe.pretrained else recipe.seed
        network = start.identity if start else [architecture.trunk, weights]

        def encode(step: int) -> Arrays:
            pixels = np.ascontiguousarray(self._view(index).pixels[None, :, ::step])
            runner = self._runner
            with torch.autocast(self._device, torch.bfloat16, enabled=bfloat16):
                return [one[0].half().cpu().numpy() for one in runner.encode(pixels).features]

        inputs = [*photo_key, network, architecture.scorer.normalise, bfloat16]
        return tuple(
            self._cache.get_or_compute("features", [*inputs, step], functools.partial(encode, step))
            for step in ((1, -1) if recipe.mirror is True else (1,))
        )

    @functools.cached_property
    def _runner(self) -> TorchRunner:
        return TorchRunner(self._setup.first_network(), self._device, self._recipe.threads)

    @functools.cached_property
    def _start_folder(self) -> ModelFolder:
        return self._setup.start or ModelFolder.read()

    @functools.cached_property
    def _model(self) -> LearnedModel:
        return self._start_folder.load(threads=self._recipe.threads)

    @functools.cached_property
    def _detect(self) -> BodyFinder:
        assert self._setup.people is not None
        return self._setup.people.load(self._device, self._recipe.threads)

    @functools.cached_property
    def _label(self) -> BodyFinder:
        assert self._setup.labeller is not None
        return self._setup.labeller.load(self._device, self._recipe.threads)

    @functools.cached_property
    def _teachers(self) -> Teachers:
        device = None if self._device == "cpu" else self._device
        return Teachers(self._setup.teachers, device, self._recipe.threads)
