"""A run from epoch to epoch: train, validate and checkpoint. It does not depend on Ray."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import nn

from wellframed.evaluation.measure import measure_photo
from wellframed.evaluation.report import summarise
from wellframed.models.folder import model_around
from wellframed.network.model import Features
from wellframed.network.runner import CachingRunner, TorchRunner
from wellframed.training.optimisation import Trainer
from wellframed.training.plan import SampleSpec, plan_epoch
from wellframed.training.samples import Sample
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
}
MIN_GAIN = 0.05  # in selection score, for dropping the cost of leaving out a subject

Epoch = dict[str, Any]  # an entry of history.json
Loader = Callable[[list[list[SampleSpec]]], Iterable[Sequence[Sample]]]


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
        if rank == 0:
            network, on = self.trainer.averaged, str(device)
            runner = TorchRunner(network, on)
            if recipe.frozen:
                runner = CachingRunner(network, on, {} if cached is None else cached)
            self.model = model_around(runner, recipe.architecture, setup.people, on, None)

    @property
    def finished(self) -> bool:
        return len(self.history) >= self._recipe.epochs

    def run_epoch(self, loader: Loader) -> Epoch:
        """Only the first worker validates."""
        recipe, done = self._recipe, len(self.history)
        torch.manual_seed(hash((recipe.seed, done, self._rank)))  # a resumed run is then the same
        steps = plan_epoch(self._setup.train, recipe, done)
        losses = self.trainer.fit(loader([step[self._rank :: recipe.workers] for step in steps]))
        result = self._validate() if self._rank == 0 else {}
        self.history.append({"epoch": done + 1, "losses": losses} | result)
        return self.history[-1]

    def _validate(self) -> Epoch:
        """A house style may crop into subjects, which the rule that keeps them would forbid."""
        keeps_subjects = self._recipe.architecture.keeps_subjects
        result = self._measure(keeps_subjects)
        if keeps_subjects and self._setup.start and "iou_ratio_given" in result["validation"]:
            without = self._measure(keeps_subjects=False)
            if without[SELECTION_SCORE] > result[SELECTION_SCORE] + MIN_GAIN:
                return without
        return result

    def _measure(self, keeps_subjects: bool) -> Epoch:
        self.model.keeps_subjects = keeps_subjects
        examples, view_size = self._setup.validation, self._recipe.architecture.view_size
        figures = summarise([measure_photo(self.model, e.view(view_size), e) for e in examples])
        return {
            "validation": {name: asdict(figure) for name, figure in figures.items()},
            SELECTION_SCORE: sum(
                SELECTION_WEIGHTS[name] * figures[name].value
                for name in SELECTION_WEIGHTS
                if name in figures
            ),
            "keeps_subjects": keeps_subjects,
        }

    def save(self, folder: Path) -> None:
        torch.save(self.trainer.state(), folder / STATE)
        (folder / HISTORY).write_text(json.dumps(self.history, indent=1))

    def restore(self, folder: Path) -> None:
        self.trainer.restore(read_state(folder))
        self.history = read_history(folder)


def read_state(folder: Path) -> dict[str, Any]:
    state: dict[str, Any] = torch.load(folder / STATE, map_location="cpu", weights_only=True)
    return state


def read_history(folder: Path) -> list[Epoch]:
    history: list[Epoch] = json.loads((folder / HISTORY).read_bytes())
    return history
