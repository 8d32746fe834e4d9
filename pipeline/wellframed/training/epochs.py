"""A run from epoch to epoch: train, validate and checkpoint. It does not depend on Ray."""

import itertools
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from wellframed.evaluation.measure import Cases, measure_photo
from wellframed.evaluation.report import summarise
from wellframed.models.folder import model_around
from wellframed.network.model import Features
from wellframed.network.runner import CachingRunner, TorchRunner
from wellframed.training.optimisation import Trainer
from wellframed.training.plan import SampleSpec, plan_epoch
from wellframed.training.samples import Sample, Samples
from wellframed.training.setup import Setup

STATE, HISTORY = "state.pt", "history.json"
SELECTION_SCORE = "merit"  # its key in history.json
# The selection score is a weighted sum of those validation measures that the labels give.
SELECTION_WEIGHTS = {
    "srcc": 1.0,
    "iou_ratio_given": 1.0,
    "iou_free": 0.5,
    "subject_f": 0.5,
    "heads_cut": -1.0,
    "total_loss": -1.0,  # of a region head
}
MIN_GAIN = 0.05  # in selection score, for dropping the cost of leaving out a subject

Epoch = dict[str, Any]  # an entry of history.json
Loader = Callable[[Samples, list[list[SampleSpec]]], Iterable[Sequence[Sample]]]


class Epochs:
    """One worker's side of the run. `cached` holds a frozen trunk's validation features."""

    def __init__(
        self,
        setup: Setup,
        device: torch.device,
        rank: int = 0,
        distribute: Callable[[nn.Module], nn.Module] = lambda module: module,
        cached: dict[bytes, Features] | None = None,
    ) -> None:
        self._setup, self._rank = setup, rank
        recipe = self._recipe = setup.recipe
        steps = recipe.epochs * len(plan_epoch(setup.train, recipe, 0))
        self.trainer = Trainer(setup.first_network(), recipe, steps, device, distribute)
        self.history: list[Epoch] = []
        if rank == 0 and not recipe.region_head:
            network, on = self.trainer.averaged, str(device)
            runner = TorchRunner(network, on)
            if recipe.frozen:
                runner = CachingRunner(network, on, {} if cached is None else cached)
            self.model = model_around(runner, recipe.architecture, setup.people, on, None)

    @property
    def finished(self) -> bool:
        return len(self.history) >= self._recipe.epochs

    def run_epoch(self, samples: Samples, loader: Loader = Samples.batches) -> Epoch:
        """Only the first worker validates."""
        recipe, done = self._recipe, len(self.history)
        torch.manual_seed(hash((recipe.seed, done, self._rank)))  # a resumed run is then the same
        steps = plan_epoch(self._setup.train, recipe, done)
        own = [step[self._rank :: recipe.workers] for step in steps]
        epoch: Epoch = {"epoch": done + 1, "losses": self.trainer.fit(loader(samples, own))}
        if self._rank == 0 and recipe.region_head:
            epoch |= self._validate_regions(samples, loader)
        elif self._rank == 0:
            epoch |= self._validate_crops(samples)
        self.history.append(epoch)
        return epoch

    def _validate_regions(self, samples: Samples, loader: Loader) -> Epoch:
        """The losses on the same augmented validation photos in each epoch."""
        recipe = self._recipe.model_copy(update={"workers": 1, "repeats": {}})
        steps = plan_epoch(self._setup.validation, recipe, 0)
        for spec in itertools.chain(*steps):
            spec["example"] += len(self._setup.train)
        losses = self.trainer.losses(loader(samples, steps))
        losses["total"] = np.sum(list(losses.values()), 0).tolist()
        photos = [{f"{name}_loss": [one]} for name, values in losses.items() for one in values]
        return _result(photos, recipe.architecture.keeps_subjects)

    def _validate_crops(self, samples: Samples) -> Epoch:
        """A house style may crop into subjects, which the rule that keeps them would forbid."""
        keeps_subjects = self._recipe.architecture.keeps_subjects
        result = self._measure(samples, keeps_subjects)
        if keeps_subjects and self._setup.start and "iou_ratio_given" in result["validation"]:
            without = self._measure(samples, keeps_subjects=False)
            if without[SELECTION_SCORE] > result[SELECTION_SCORE] + MIN_GAIN:
                return without
        return result

    def _measure(self, samples: Samples, keeps_subjects: bool) -> Epoch:
        self.model.keeps_subjects = keeps_subjects
        photos = [measure_photo(self.model, *photo) for photo in samples.validation_views()]
        return _result(photos, keeps_subjects)

    def save(self, folder: Path) -> None:
        torch.save(self.trainer.state(), folder / STATE)
        (folder / HISTORY).write_text(json.dumps(self.history, indent=1))

    def restore(self, folder: Path) -> None:
        self.trainer.restore(read_state(folder))
        self.history = read_history(folder)


def _result(photos: Sequence[Cases], keeps_subjects: bool) -> Epoch:
    figures = summarise(photos)
    weighted = (SELECTION_WEIGHTS.get(name, 0) * figure.value for name, figure in figures.items())
    return {
        "validation": {name: asdict(figure) for name, figure in figures.items()},
        SELECTION_SCORE: sum(weighted),
        "keeps_subjects": keeps_subjects,
    }


def read_state(folder: Path) -> dict[str, Any]:
    state: dict[str, Any] = torch.load(folder / STATE, map_location="cpu", weights_only=True)
    return state


def read_history(folder: Path) -> list[Epoch]:
    history: list[Epoch] = json.loads((folder / HISTORY).read_bytes())
    return history
