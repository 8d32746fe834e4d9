"""What each Ray Train worker runs."""

import os
import sys
import tempfile
import uuid
from functools import partial
from pathlib import Path
from typing import Any

import ray.train
import ray.train.collective
import ray.train.torch
import torch

from wellframed.training.epochs import SELECTION_SCORE, Epochs
from wellframed.training.loader import ray_batches
from wellframed.training.setup import Setup


def train_worker(config: dict[str, Any]) -> None:
    setup: Setup = config["setup"]
    rank = ray.train.get_context().get_world_rank()
    if config["private"]:
        _regroup_on_loopback()
    torch.set_num_threads(setup.recipe.threads)
    # A batch without crop labels leaves the scorer unused.
    distribute = partial(
        ray.train.torch.prepare_model, parallel_strategy_kwargs={"find_unused_parameters": True}
    )
    epochs = Epochs(setup, ray.train.torch.get_device(), rank, distribute)
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            epochs.restore(Path(folder))
    samples = setup.samples(config["prepared"])
    while not epochs.finished:
        epoch = epochs.run_epoch(samples, ray_batches)
        if rank > 0:
            ray.train.report({})  # Ray Train waits until every worker has reported
            continue
        with tempfile.TemporaryDirectory() as folder:
            epochs.save(Path(folder))
            ray.train.report(
                {SELECTION_SCORE: epoch[SELECTION_SCORE]},
                ray.train.Checkpoint.from_directory(folder),
            )
        config["progress"].put(epochs.history)


def _regroup_on_loopback() -> None:
    """torch's TCP rendezvous listens on every interface, so a local run uses a file instead."""
    group = torch.distributed
    backend, rank, workers = group.get_backend(), group.get_rank(), group.get_world_size()
    rendezvous = Path(tempfile.gettempdir()) / f"wellframed-{uuid.uuid4().hex}"
    address = ray.train.collective.broadcast_from_rank_zero(f"file://{rendezvous}")
    group.destroy_process_group()
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    group.init_process_group(backend, address, world_size=workers, rank=rank)
