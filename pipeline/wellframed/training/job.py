"""The driver of a training run: start Ray Train, then turn the best checkpoint into a model."""

import hashlib
import json
import pickle
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

import ray
from ray.train import CheckpointConfig, FailureConfig, RunConfig, ScalingConfig, TrainingFailedError
from ray.train.torch import TorchTrainer
from ray.util.queue import Queue

from wellframed.errors import WellframedError
from wellframed.labels.example import Example
from wellframed.models.folder import CARD
from wellframed.network.export import model_files
from wellframed.network.whole import Network
from wellframed.training.card import model_card
from wellframed.training.recipe import Recipe
from wellframed.training.worker import HISTORY, read_state, train_worker

RESTARTS = 2  # of the workers, each from the last checkpoint


def train(recipe: Recipe, examples: list[Example], out: Path, say: Callable[[str], None]) -> None:
    """Write a model into `out`. The same call after an interruption goes on from the last epoch."""
    shares = {
        split: [example for example in examples if example.split == split]
        for split in ("train", "validation")
    }
    checkpoints = out / "checkpoints" / _run_name(recipe, examples)
    with _lines_to(say) as lines:
        trainer = TorchTrainer(
            train_worker,
            train_loop_config={"recipe": recipe, "lines": lines, **shares},
            scaling_config=_scaling(recipe),
            run_config=RunConfig(
                name=checkpoints.name,
                storage_path=str(checkpoints.parent),
                checkpoint_config=CheckpointConfig(2, checkpoint_score_attribute="merit"),
                failure_config=FailureConfig(max_failures=RESTARTS),
            ),
        )
        try:
            result = trainer.fit()
        except TrainingFailedError as error:
            cause = str(error).strip().splitlines()[-1]
            raise WellframedError(f"training stopped: {cause}") from error

    best, last = result.get_best_checkpoint("merit", "max"), result.checkpoint
    assert best is not None and last is not None
    network = Network(recipe.architecture)
    with best.as_directory() as best_folder, last.as_directory() as last_folder:
        network.load_state_dict(read_state(Path(best_folder))["averaged"])
        kept = json.loads((Path(best_folder) / HISTORY).read_bytes())[-1]
        history = (Path(last_folder) / HISTORY).read_bytes()
    files = {CARD: model_card(recipe, examples, kept).encode(), HISTORY: history}
    for name, content in (files | model_files(network)).items():
        (out / name).write_bytes(content)
    shutil.rmtree(checkpoints)
    with suppress(OSError):  # an unfinished run with another recipe keeps its own
        checkpoints.parent.rmdir()
    say(f"Kept epoch {kept['epoch']}. Use it with --model {out}")


def _run_name(recipe: Recipe, examples: list[Example]) -> str:
    """Ray Train resumes any run of the same name, so other settings or labels need another."""
    digest = hashlib.sha256(recipe.model_dump_json().encode())
    for example in examples:
        digest.update(pickle.dumps(example))
    return digest.hexdigest()[:12]


def _scaling(recipe: Recipe) -> ScalingConfig:
    gpus = int(ray.cluster_resources().get("GPU", 0))
    if recipe.device == "gpu" and gpus < recipe.workers:
        raise WellframedError(
            f"{recipe.workers} GPU workers were asked for, but Ray has {gpus} GPUs"
        )
    return ScalingConfig(
        num_workers=recipe.workers,
        use_gpu=recipe.device != "cpu" and gpus >= recipe.workers,
        resources_per_worker={"CPU": recipe.threads},
    )


@contextmanager
def _lines_to(say: Callable[[str], None]) -> Iterator[Queue]:
    """Workers' output is kept off the terminal, so progress comes back through a queue."""
    lines = Queue(actor_options={"num_cpus": 0})

    def relay() -> None:
        for line in iter(lines.get, None):
            say(line)

    thread = Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield lines
    finally:
        lines.put(None)
        thread.join()
