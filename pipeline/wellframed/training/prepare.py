"""The stage before the epochs: all that is computed once for each photo.

It runs the catalogue job's own read, decode and infer stages, with their crash isolation.
"""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import astuple

import cv2
import numpy as np
import torch

from wellframed.boxes import Box, Floats, Size
from wellframed.labels.example import Example, PeopleLabels
from wellframed.labels.heatmap import pseudo_heatmap
from wellframed.labels.model_labelled import agreed_people
from wellframed.models.folder import ModelFolder
from wellframed.models.given_people import GivenPeople
from wellframed.models.learned import LearnedModel
from wellframed.models.people import BodyDetector, partition_box
from wellframed.network.runner import TorchRunner
from wellframed.records import View
from wellframed.saliency.gbvs import gbvs_map
from wellframed.stages.infer import infer
from wellframed.stages.loader import Loader
from wellframed.storage import read_file
from wellframed.training.cache import Arrays
from wellframed.training.labellers.region_labeller import RegionLabeller
from wellframed.training.photo_cache import copy_size, encode_copy
from wellframed.training.samples import Prepared, Samples
from wellframed.training.setup import Setup
from wellframed.training.teachers import Teachers

TARGET_SIDE = 64

PhotoKey = Sequence[object]  # a photo's checksum and the size of its view, for cache keys


class Preparer:
    """A photo is decoded, and a network loaded, only when the cache lacks something."""

    def __init__(self, setup: Setup, device: str) -> None:
        self._setup, self._recipe, self._cache = setup, setup.recipe, setup.cache
        self._examples, self._device = setup.examples, device
        self._views = Loader(setup.recipe.architecture.view_size)
        self._copies = Loader(functools.partial(copy_size, setup.recipe.architecture))
        self._view_of = functools.lru_cache(maxsize=1)(self._views.view)
        self._label_regions = RegionLabeller(setup.recipe, setup.cache, device)

    def __call__(self, index: int) -> Prepared:
        example, recipe = self._examples[index], self._recipe
        checksum = example.checksum or _checksum(example.photo)
        key = [checksum, recipe.architecture.view_size(example.size)]
        if recipe.region_head:
            people, regions = self._label_regions(
                example, checksum, lambda size: self._view(example, size).pixels
            )
            return Prepared(
                self._copy(example, example.photo, checksum), people=people, regions=regions
            )
        if example.split == "validation":
            view = self._cache.get_or_compute("views", key, lambda: [self._view(example).pixels])
            return Prepared(view=view)
        prepared = Prepared(
            teacher_targets=self._teacher_targets(example, key), people=self._people(example, key)
        )
        if not recipe.frozen:
            prepared = prepared._replace(photo=self._copy(example, example.photo, checksum))
            if mask := example.subject_mask:
                prepared = prepared._replace(mask=self._copy(example, mask, _checksum(mask)))
        if not example.has_crops:
            return prepared
        return prepared._replace(
            person=self._person(example, key),
            heatmap=self._heatmap(example, key),
            features=self._features(example, key),
        )

    def samples(self) -> Samples:
        """Prepare all photos in this process."""
        return self._setup.samples([self(index) for index in range(len(self._examples))])

    def _view(self, example: Example, size: Size | None = None) -> View:
        """At the network's own size, unless another model needs another."""
        if size is None:
            return self._view_of(example.photo)
        return self._views.cut(example.photo, Box(0, 0, *example.size), size)

    def _copy(self, example: Example, address: str, checksum: str) -> str:
        size = copy_size(self._recipe.architecture, example.size)
        return self._cache.get_or_compute(
            "photos", [checksum, size], lambda: encode_copy(self._copies.view(address).pixels)
        )

    def _person(self, example: Example, photo_key: PhotoKey) -> Floats | None:
        source = self._setup.people
        if source is None and self._recipe.trains_detection_head:
            return None
        if isinstance(source, GivenPeople):
            return partition_box(source.of_photo(example.photo, example.size) or [], example.size)

        def find() -> Arrays:
            view = self._view(example)
            people = self._detect(view) if source else infer(self._model, view).people
            return [partition_box(people or [], view.size)]

        inputs = [*photo_key, (source or self._start_folder).identity]
        return self._cache.read(self._cache.get_or_compute("people", inputs, find))[0]

    def _teacher_targets(self, example: Example, photo_key: PhotoKey) -> str | None:
        if not self._setup.teachers:
            return None
        inputs = [*photo_key, *(teacher.identity for teacher in self._setup.teachers)]
        view = functools.partial(self._view, example)
        return self._cache.get_or_compute("scores", inputs, lambda: self._teachers(example, view))

    def _people(self, example: Example, photo_key: PhotoKey) -> PeopleLabels | None:
        labeller = self._setup.labeller
        if labeller is None or example.people is not None:
            return None

        def label() -> Arrays:
            view = self._view(example)
            own = infer(self._model, view).people
            return astuple(agreed_people(self._label(view) or [], own))

        inputs = [*photo_key, labeller.identity, self._start_folder.identity]
        return PeopleLabels(*self._cache.read(self._cache.get_or_compute("labels", inputs, label)))

    def _heatmap(self, example: Example, photo_key: PhotoKey) -> str | None:
        threshold, square = self._setup.rating_threshold, (TARGET_SIDE, TARGET_SIDE)
        if not len(example.ratings):
            return None
        if self._recipe.heatmap_target == "saliency":
            return self._cache.get_or_compute(
                "saliency",
                photo_key,
                lambda: [cv2.resize(gbvs_map(self._view(example).pixels), square)],
            )
        return self._cache.get_or_compute(
            "heatmaps",
            [example.size, example.rated_crops.tolist(), example.ratings.tolist(), threshold],
            lambda: [pseudo_heatmap(example, threshold, TARGET_SIDE).astype(np.float32)],
        )

    def _features(self, example: Example, photo_key: PhotoKey) -> tuple[str, ...]:
        recipe, start = self._recipe, self._setup.start
        if not recipe.frozen:
            return ()
        architecture, bfloat16 = recipe.architecture, recipe.uses_bfloat16(self._device)
        weights = "imagenet" if recipe.pretrained else recipe.seed
        network = start.identity if start else [architecture.trunk, weights]

        def encode(step: int) -> Arrays:
            pixels = np.ascontiguousarray(self._view(example).pixels[None, :, ::step])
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
    def _detect(self) -> BodyDetector:
        assert self._setup.people is not None
        return self._setup.people.load(self._device, self._recipe.threads)

    @functools.cached_property
    def _label(self) -> BodyDetector:
        assert self._setup.labeller is not None
        return self._setup.labeller.load(self._device, self._recipe.threads)

    @functools.cached_property
    def _teachers(self) -> Teachers:
        device = None if self._device == "cpu" else self._device
        return Teachers(self._setup.teachers, device, self._recipe.threads)


def _checksum(address: str) -> str:
    return hashlib.sha256(read_file(address)).hexdigest()
