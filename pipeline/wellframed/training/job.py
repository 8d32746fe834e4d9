"""The driver of a training run: prepare, run Ray Train, and make a model of the best epoch."""

import hashlib
import json
import logging
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Any

import ray
import ray.data
from ray.exceptions import RayTaskError
from ray.train import CheckpointConfig, FailureConfig, RunConfig, ScalingConfig, TrainingFailedError
from ray.train.torch import TorchTrainer
from ray.util.queue import Queue

from wellframed.errors import WellframedError
from wellframed.executors.cluster import cluster_address
from wellframed.models.export import model_files
from wellframed.models.folder import CARD, UNFINISHED
from wellframed.network.model import Network
from wellframed.storage import Store
from wellframed.storage.arrow import arrow_filesystem
from wellframed.training.card import model_card
from wellframed.training.curves import draw_curves
from wellframed.training.epochs import (
    HISTORY,
    SELECTION_SCORE,
    SELECTION_WEIGHTS,
    Epoch,
    read_history,
    read_state,
)
from wellframed.training.prepare import Preparer
from wellframed.training.recipe import Recipe
from wellframed.training.samples import Prepared
from wellframed.training.setup import Setup
from wellframed.training.worker import train_worker

log = logging.getLogger(__name__)

CURVES = "curves.png"
RESTARTS = 2  # of the workers, each from the last checkpoint
_PREPARED_AT_ONCE = 32
_WORKER_ENVIRONMENT = {
    # glibc otherwise returns each large tensor to the kernel, which costs a third of a CPU's step.
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    # oneDNN compiles a CPU kernel for each layer and view shape, and by default keeps only 1,024.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": str(2**16),
}


def train(setup: Setup, out: Store, say: Callable[[str], None]) -> None:
    """Write a model into `out`. The same call after an interruption goes on from the last epoch."""
    recipe = setup.recipe
    scaling = _scaling(recipe)
    scored = sum(len(example.ratings) > 0 for example in setup.train)
    with_scores = "" if recipe.region_head else f", {scored:,} of them with scored crops"
    validated = len(setup.validation)
    say(f"Training on {len(setup.train):,} photos{with_scores}; validating on {validated:,}")
    log.info("Decoding and labelling the photos that the cache lacks")
    prepared = _prepare(setup, bool(scaling.use_gpu))
    log.info("Starting %d training workers; checkpoints go to %s", recipe.workers, UNFINISHED)

    def show(history: list[Epoch]) -> None:
        say(_progress_line(history[-1], recipe))
        out.write(CURVES, draw_curves(history))

    filesystem, checkpoints = arrow_filesystem(out, UNFINISHED)
    with _progress_to(show) as progress:
        trainer = TorchTrainer(
            train_worker,
            train_loop_config={
                "setup": setup,
                "prepared": prepared,
                "progress": progress,
                "private": cluster_address() is None,
            },
            scaling_config=scaling,
            run_config=RunConfig(  # type: ignore[call-arg]  # mypy sees Ray Train V1's class
                name=_run_name(setup),
                storage_path=checkpoints,
                storage_filesystem=filesystem,
                checkpoint_config=CheckpointConfig(2, checkpoint_score_attribute=SELECTION_SCORE),
                failure_config=FailureConfig(max_failures=RESTARTS),
                worker_runtime_env={"env_vars": _WORKER_ENVIRONMENT},
            ),
        )
        try:
            result = trainer.fit()
        except TrainingFailedError as error:
            cause = str(error).strip().splitlines()[-1]
            raise WellframedError(f"training stopped: {cause}") from error

    best, last = result.get_best_checkpoint(SELECTION_SCORE, "max"), result.checkpoint
    assert best is not None and last is not None
    with best.as_directory() as best_folder, last.as_directory() as last_folder:
        weights = read_state(Path(best_folder))["averaged"]
        kept, history = read_history(Path(best_folder))[-1], read_history(Path(last_folder))
    network = Network(
        recipe.architecture.model_copy(update={"keeps_subjects": kept["keeps_subjects"]})
    )
    network.load_state_dict(weights)
    if recipe.architecture.keeps_subjects and not kept["keeps_subjects"]:
        say("These labels crop into subjects, so this model may too. Heads are still kept.")
    files = {
        CURVES: draw_curves(history),
        HISTORY: json.dumps(history, indent=1).encode(),
        CARD: model_card(setup, kept).encode(),
    }
    for name, content in (files | model_files(network)).items():  # the settings come last
        out.write(name, content, durable=True)
    filesystem.delete_dir(checkpoints)
    say(f"Kept epoch {kept['epoch']}. Use it with --model {out.address}")


class _Prepare:
    def __init__(self, setup: Setup, device: str) -> None:
        self._prepare = Preparer(setup, device)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        return row | {"prepared": pickle.dumps(self._prepare(row["id"]))}


def _prepare(setup: Setup, on_gpus: bool) -> list[Prepared]:
    count, recipe = len(setup.examples), setup.recipe
    indices = ray.data.range(count, override_num_blocks=-(-count // _PREPARED_AT_ONCE))
    indices.context.raise_original_map_exception = True
    rows = indices.map(
        _Prepare,
        fn_constructor_args=[setup, "cuda" if on_gpus else "cpu"],
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=recipe.workers),
        num_cpus=recipe.threads,
        num_gpus=int(on_gpus),
    )
    try:
        done = {row["id"]: pickle.loads(row["prepared"]) for row in rows.iter_rows()}
    except RayTaskError as error:
        raise error.cause if isinstance(error.cause, WellframedError) else error from None
    return [done[index] for index in range(count)]


def _run_name(setup: Setup) -> str:
    """Ray Train resumes any run of the same name, so other settings or labels need another."""
    start = setup.start and setup.start.identity
    digest = hashlib.sha256(f"{setup.recipe.model_dump_json()} {start}".encode())
    for example in setup.examples:
        digest.update(example.fingerprint())
    return digest.hexdigest()[:12]


def _scaling(recipe: Recipe) -> ScalingConfig:
    cpus, gpus = (int(ray.cluster_resources().get(kind, 0)) for kind in ("CPU", "GPU"))
    if cpus <= recipe.workers * recipe.threads:  # Ray would wait for ever
        raise WellframedError(
            f"{recipe.workers} workers need {recipe.workers * recipe.threads} CPUs and Ray Data "
            f"at least one more, but Ray has {cpus}"
        )
    if recipe.device == "gpu" and gpus < recipe.workers:
        raise WellframedError(f"--device gpu needs {recipe.workers} GPUs, and Ray has {gpus}")
    return ScalingConfig(
        num_workers=recipe.workers,
        use_gpu=recipe.device != "cpu" and gpus >= recipe.workers,
        resources_per_worker={"CPU": recipe.threads},
    )


def _progress_line(epoch: Epoch, recipe: Recipe) -> str:
    figures = epoch["validation"]
    measures = "".join(
        f", {name} {figures[name]['value']:.3f}" for name in SELECTION_WEIGHTS if name in figures
    )
    loss = sum(epoch["losses"].values())
    return f"Epoch {epoch['epoch']}/{recipe.epochs}: loss {loss:.3f}{measures}"


@contextmanager
def _progress_to(show: Callable[[list[Epoch]], None]) -> Iterator[Queue]:
    """Workers' output is kept off the terminal, so progress comes back through a queue."""
    progress = Queue(actor_options={"num_cpus": 0})

    def relay() -> None:
        for history in iter(progress.get, None):
            show(history)

    thread = Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield progress
    finally:
        progress.put(None)
        thread.join()
