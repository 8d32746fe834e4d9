"""What each Ray Train worker runs: epochs fed by Ray Data, validation and checkpoints."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import ray.data
import ray.train
import ray.train.torch
import torch
from torch import Tensor

from wellframed.evaluation.measure import measure_photo
from wellframed.evaluation.report import summarise
from wellframed.labels.example import Example
from wellframed.models.learned import LearnedModel
from wellframed.network.runner import TorchRunner
from wellframed.training.learner import Learner
from wellframed.training.lessons import make_lesson
from wellframed.training.plan import Showing, plan_epoch
from wellframed.training.recipe import Recipe

STATE, HISTORY = "state.pt", "history.json"
STEPS_PER_BLOCK = 8
# What an epoch is judged by: the validation measures that exist, each with its sign.
MERIT = {"srcc": 1.0, "iou_ratio_given": 1.0, "subject_f": 0.5, "heads_cut": -1.0}


def train_worker(config: dict[str, Any]) -> None:
    recipe: Recipe = config["recipe"]
    examples: list[Example] = config["train"]
    rank = ray.train.get_context().get_world_rank()
    torch.set_num_threads(recipe.threads)
    ratings = np.concatenate([example.ratings for example in examples])
    learner = Learner(
        recipe,
        mean_rating=float(ratings.mean()) if len(ratings) else 0.0,
        total_steps=recipe.epochs * len(plan_epoch(examples, recipe, 0)),
        device=ray.train.torch.get_device(),
        # A batch without crop labels leaves the scorer unused.
        distribute=partial(
            ray.train.torch.prepare_model, parallel_strategy_kwargs={"find_unused_parameters": True}
        ),
    )
    history: list[dict[str, Any]] = []
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            learner.restore(read_state(Path(folder)))
            history = json.loads((Path(folder) / HISTORY).read_bytes())

    for epoch in range(len(history), recipe.epochs):
        torch.manual_seed(hash((recipe.seed, epoch, rank)))  # so that a resumed run is the same
        steps = [step[rank :: recipe.workers] for step in plan_epoch(examples, recipe, epoch)]
        losses = learner.learn(_batches(examples, steps, recipe))
        if rank > 0:
            ray.train.report({})  # every worker must, though only the first has anything to say
            continue
        figures = _validate(learner, config["validation"])
        judged = {name: figures[name]["value"] for name in MERIT if name in figures}
        history.append({"epoch": epoch + 1, "losses": losses, "validation": figures})
        with tempfile.TemporaryDirectory() as folder:
            torch.save(learner.state(), Path(folder) / STATE)
            (Path(folder) / HISTORY).write_text(json.dumps(history, indent=1))
            merit = sum(MERIT[name] * value for name, value in judged.items())
            ray.train.report({"merit": merit}, ray.train.Checkpoint.from_directory(folder))
        shown = "".join(f", {name} {value:.3f}" for name, value in judged.items())
        loss = sum(losses.values())
        config["lines"].put(f"Epoch {epoch + 1}/{recipe.epochs}: loss {loss:.3f}{shown}")


def read_state(folder: Path) -> dict[str, Any]:
    state: dict[str, Any] = torch.load(folder / STATE, map_location="cpu", weights_only=True)
    return state


def _batches(
    examples: list[Example], steps: list[list[Showing]], recipe: Recipe
) -> Iterator[dict[str, Tensor]]:
    """Each worker streams its own share of the plan, so the order does not depend on timing."""

    def lesson(showing: Any) -> dict[str, Any]:
        cv2.setNumThreads(1)
        return dict(make_lesson(examples[showing["example"]], showing, recipe.crops_per_photo))

    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    showings = [showing for step in steps for showing in step]
    dataset = ray.data.from_items(showings, override_num_blocks=-(-len(steps) // STEPS_PER_BLOCK))
    for batch in dataset.map(lesson).iter_batches(batch_size=recipe.batch_size):
        yield {name: torch.from_numpy(np.stack(list(column))) for name, column in batch.items()}


def _validate(learner: Learner, examples: list[Example]) -> dict[str, dict[str, float]]:
    architecture = learner.recipe.architecture
    model = LearnedModel(TorchRunner(learner.averaged, str(learner.device)), architecture)
    photos = [measure_photo(model, architecture.view_size, example) for example in examples]
    return {name: asdict(figure) for name, figure in summarise(photos).items()}
