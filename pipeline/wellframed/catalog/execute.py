"""The stages on Ray Data, in either layout. Import it only inside `ray_session`."""

import threading
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import pyarrow as pa
import ray
import ray.data
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from wellframed.catalog.blocks import BLOCKS_AT_ONCE, largest_block, useful_workers, waves
from wellframed.catalog.plan import Plan
from wellframed.catalog.reach import check_dest, check_source, readable_key
from wellframed.errors import WellframedError
from wellframed.models.lookup import is_gbvs
from wellframed.stages.batches import Cpu, Scorer
from wellframed.stages.job import Job

# An actor spends most of its time on one CPU, shortlisting windows, so several share a GPU.
_ACTORS_PER_GPU = 5
_CPUS_PER_GPU_ACTOR = 3  # its own, and the two whose decoding it keeps up with
_WHOLE_BLOCKS: dict[str, Any] = {"batch_size": None, "batch_format": "pyarrow"}


class Shipped:
    """A job, weights and all, put in the object store once."""

    def __init__(self, job: Job) -> None:
        self.run, self._reference = job.run, ray.put(job)

    def fetch(self) -> Job:
        job: Job = ray.get(self._reference)
        return job


class Crop:
    """The fused CPU actor."""

    def __init__(self, job: Shipped) -> None:
        self._job = job.fetch()
        self._cpu = Cpu(self._job, decides=True)
        self._checked = False

    def __call__(self, block: pa.Table) -> pa.Table:
        if not self._checked:  # its node may have joined after the run's own check
            check_dest(self._job.dest, self._job.run)
            self._checked = True
        return self._cpu.crop(block)


class Score:
    """The GPU actor."""

    def __init__(self, job: Shipped) -> None:
        import torch

        self._scorer = Scorer(job.fetch(), "cuda" if torch.cuda.is_available() else "cpu")

    def __call__(self, block: pa.Table) -> pa.Table:
        return self._scorer(block)


def view(block: pa.Table, job: Shipped) -> pa.Table:
    return _cpu_of_this_process(job).view(block)


def render(block: pa.Table, job: Shipped) -> pa.Table:
    return _cpu_of_this_process(job).render(block)


_process = threading.local()


def _cpu_of_this_process(shipped: Shipped) -> Cpu:
    """Ray reuses a process for many tasks, and they share its decoder."""
    if getattr(_process, "run", None) != shipped.run:
        job = shipped.fetch()
        check_dest(job.dest, job.run)
        if hasattr(_process, "cpu"):
            _process.cpu.close()
        _process.run, _process.cpu = job.run, Cpu(job, decides=False)
    cpu: Cpu = _process.cpu
    return cpu


class RayExecutor:
    def __init__(self, plan: Plan) -> None:
        self._plan, job = plan, plan.job
        resources = ray.cluster_resources()
        cpus, self._gpus = int(resources.get("CPU", 0)), int(resources.get("GPU", 0))
        self.workers = useful_workers(job.settings.workers or max(cpus, 1), plan.counts.to_do)
        self.device = "gpu" if self._takes_gpus() else "cpu"
        self._shipped = Shipped(job)

    def results(self) -> Iterator[pa.Table]:
        plan = self._plan
        try:
            self._check_nodes()
            for blocks in waves(plan.work(), plan.counts.to_do, self.workers, plan.job.settings):
                photos = ray.data.from_blocks(blocks)
                photos.context.raise_original_map_exception = True
                rows = self._on_gpus(photos) if self.device == "gpu" else self._on_cpus(photos)
                yield from rows.iter_batches(prefetch_batches=0, **_WHOLE_BLOCKS)
        except RayError as error:
            if isinstance(error, RayTaskError) and isinstance(error.cause, WellframedError):
                # Ray has added lines of its own advice to the message.
                raise type(error.cause)(str(error.cause).partition("\n")[0]) from None
            raise

    def _on_cpus(self, photos: ray.data.Dataset) -> ray.data.Dataset:
        # The pool may shrink, so that idle actors make room for those of a lost node.
        pool = ray.data.ActorPoolStrategy(
            min_size=1,
            initial_size=self.workers,
            max_size=self.workers,
            max_tasks_in_flight_per_actor=BLOCKS_AT_ONCE,
            max_concurrent_calls_per_actor=BLOCKS_AT_ONCE,
            enable_true_multi_threading=True,
        )
        return photos.map_batches(
            Crop, fn_constructor_args=[self._shipped], compute=pool, num_cpus=1, **_WHOLE_BLOCKS
        )

    def _on_gpus(self, photos: ray.data.Dataset) -> ray.data.Dataset:
        actors = min(self._gpus * _ACTORS_PER_GPU, max(self.workers // _CPUS_PER_GPU_ACTOR, 1))
        tasks: dict[str, Any] = {
            "compute": ray.data.TaskPoolStrategy(size=self.workers),
            **_WHOLE_BLOCKS,
        }
        scored = photos.map_batches(partial(view, job=self._shipped), **tasks).map_batches(
            Score,
            fn_constructor_args=[self._shipped],
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=actors, max_size=actors),
            num_cpus=0,
            num_gpus=1 / _ACTORS_PER_GPU,
            batch_size=largest_block(self._plan.job.settings),
            batch_format="pyarrow",
        )
        return scored.map_batches(partial(render, job=self._shipped), **tasks)

    def _takes_gpus(self) -> bool:
        settings = self._plan.job.settings
        if settings.device == "cpu" or (settings.device == "auto" and is_gbvs(settings.model)):
            return False
        probe = ray.remote(num_cpus=0, num_gpus=1 / _ACTORS_PER_GPU)(_has_torch)
        if self._gpus and ray.get(probe.remote()):
            return True
        if settings.device == "gpu":
            lack = "the GPU nodes lack the train extra" if self._gpus else "Ray sees no GPU"
            raise WellframedError(f"--device gpu, but {lack}")
        return False

    def _check_nodes(self) -> None:
        job = self._plan.job
        here = ray.get_runtime_context().get_node_id()
        nodes = [
            node["NodeID"]
            for node in ray.nodes()  # type: ignore[no-untyped-call]
            if node["Alive"] and node["Resources"].get("CPU") and node["NodeID"] != here
        ]
        if not nodes:
            return
        key = readable_key(job.source, next(self._plan.work()))
        check = ray.remote(num_cpus=0)(_check_node)
        pinned = [NodeAffinitySchedulingStrategy(node, soft=True) for node in nodes]
        ray.get([check.options(scheduling_strategy=at).remote(self._shipped, key) for at in pinned])


def _has_torch() -> bool:
    return all(find_spec(package) for package in ("torch", "timm"))


def _check_node(shipped: Shipped, key: str | None) -> None:
    job = shipped.fetch()
    check_dest(job.dest, job.run)
    check_source(job.source, key)
