"""A run from epoch to epoch: learn, validate, remember. It knows nothing of Ray."""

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
from wellframed.network.runner import RememberingRunner, TorchRunner
from wellframed.network.whole import Features
from wellframed.training.learner import Learner
from wellframed.training.plan import SampleSpec, plan_epoch
from wellframed.training.samples import Sample
from wellframed.training.setup import Setup

STATE, HISTORY = "state.pt", "history.json"
# What an epoch is judged by: the validation measures that exist, each with its weight.
MERIT = {"srcc": 1.0, "iou_ratio_given": 1.0, "iou_free": 0.5, "subject_f": 0.5, "heads_cut": -1.0}
CLEAR_LEAD = 0.05

Epoch = dict[str, Any]  # an entry of history.json
Feed = Callable[[list[list[SampleSpec]]], Iterable[Sequence[Sample]]]


class Epochs:
    """One worker's side of the run. `seen` keeps a frozen trunk's sight of validation photos."""

    def __init__(
        self,
        setup: Setup,
        device: torch.device,
        rank: int = 0,
        distribute: Callable[[nn.Module], nn.Module] = lambda module: module,
        seen: dict[bytes, Features] | None = None,
    ) -> None:
        self._setup, self._rank = setup, rank
        recipe = self._recipe = setup.recipe
        steps = recipe.epochs * len(plan_epoch(setup.train, recipe, 0))
        self.learner = Learner(setup.first_network(), recipe, steps, device, distribute)
        self.history: list[Epoch] = []
        if rank == 0:
            network, on = self.learner.averaged, str(device)
            runner = TorchRunner(network, on)
            if recipe.frozen:
                runner = RememberingRunner(network, on, {} if seen is None else seen)
            self.model = model_around(runner, recipe.architecture, setup.people, on, None)

    @property
    def finished(self) -> bool:
        return len(self.history) >= self._recipe.epochs

    def advance(self, feed: Feed) -> Epoch:
        """Only the first worker validates."""
        recipe, done = self._recipe, len(self.history)
        torch.manual_seed(hash((recipe.seed, done, self._rank)))  # a resumed run is then the same
        steps = plan_epoch(self._setup.train, recipe, done)
        losses = self.learner.learn(feed([step[self._rank :: recipe.workers] for step in steps]))
        verdict = self._validate() if self._rank == 0 else {}
        self.history.append({"epoch": done + 1, "losses": losses} | verdict)
        return self.history[-1]

    def _validate(self) -> Epoch:
        """A house style may crop into subjects, which the rule that keeps them would forbid."""
        keeps_subjects = self._recipe.architecture.keeps_subjects
        verdict = self._measure(keeps_subjects)
        if keeps_subjects and self._setup.start and "iou_ratio_given" in verdict["validation"]:
            without = self._measure(keeps_subjects=False)
            if without["merit"] > verdict["merit"] + CLEAR_LEAD:
                return without
        return verdict

    def _measure(self, keeps_subjects: bool) -> Epoch:
        self.model.keeps_subjects = keeps_subjects
        examples, view_size = self._setup.validation, self._recipe.architecture.view_size
        figures = summarise([measure_photo(self.model, e.view(view_size), e) for e in examples])
        return {
            "validation": {name: asdict(figure) for name, figure in figures.items()},
            "merit": sum(MERIT[name] * figures[name].value for name in MERIT if name in figures),
            "keeps_subjects": keeps_subjects,
        }

    def save(self, folder: Path) -> None:
        torch.save(self.learner.state(), folder / STATE)
        (folder / HISTORY).write_text(json.dumps(self.history, indent=1))

    def restore(self, folder: Path) -> None:
        self.learner.restore(read_state(folder))
        self.history = read_history(folder)


def read_state(folder: Path) -> dict[str, Any]:
    state: dict[str, Any] = torch.load(folder / STATE, map_location="cpu", weights_only=True)
    return state


def read_history(folder: Path) -> list[Epoch]:
    history: list[Epoch] = json.loads((folder / HISTORY).read_bytes())
    return history
