"""The stages on Ray Data, in either layout. Import it only inside `ray_session`."""

import logging
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import ray
import ray.data
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from wellframed.errors import WellframedError
from wellframed.executors.blocks import (
    BLOCKS_AT_ONCE,
    BLOCKS_AT_ONCE_WITH_GPUS,
    useful_workers,
    waves,
)
from wellframed.executors.cluster import limit_exit_time, restore_home
from wellframed.executors.gpu_actors import AnyActor, network_actors
from wellframed.executors.node_checks import check_dest, check_source, readable_key
from wellframed.models.base import ModelSpec
from wellframed.models.folder import LOOK_GRAPH, SCORER_GRAPH, ModelFolder
from wellframed.models.lookup import is_gbvs
from wellframed.planning.plan import Plan
from wellframed.stages.isolation import StartFailed
from wellframed.stages.job import Job
from wellframed.stages.workers import CpuWorker, GpuFeeder

_SPARE_STARTS = 3
TORCH_DEVICE = "cuda"
_WHOLE_BLOCKS: dict[str, Any] = {"batch_size": None, "batch_format": "pyarrow"}

logger = logging.getLogger(__name__)


class JobRef:
    """A job, weights and all, put in the object store once."""

    def __init__(self, job: Job) -> None:
        self._reference = ray.put(job)

    def fetch(self) -> Job:
        restore_home()
        limit_exit_time()
        job: Job = ray.get(self._reference)
        return job


class CropActor:
    """One core's worker. With `gpu_actors`, the networks run on those."""

    def __init__(self, job: JobRef, gpu_actors: list[Any]) -> None:
        self._job, self._checked = job.fetch(), False
        self._gpus = AnyActor(gpu_actors) if gpu_actors else None
        self._worker = GpuFeeder(self._job, self._gpus) if self._gpus else CpuWorker(self._job)
        with suppress(StartFailed):  # the first block meets it again, and tells the user
            self._worker.start()  # now, since Ray Data is still busy starting actors of its own

    def __call__(self, block: pa.Table) -> pa.Table:
        if not self._checked:  # its node may have joined after the run's own check
            check_dest(self._job.dest, self._job.run)
            if self._gpus:
                self._gpus.pick()  # so that the wait for the first one counts as start-up
            self._checked = True
        return self._worker.crop(block)


class RayExecutor:
    def __init__(self, job: Job, plan: Plan) -> None:
        self._job, self._plan = job, plan
        resources = ray.cluster_resources()
        cpus, self._gpus = int(resources.get("CPU", 0)), int(resources.get("GPU", 0))
        self.workers = useful_workers(job.settings.workers or max(cpus, 1), plan.counts.to_do)
        self.device = "gpu" if self._takes_gpus() else "cpu"
        self._job_ref = JobRef(replace(job, spec=_for_workers(job.spec, self.device)))

    def results(self) -> Generator[pa.Table, None, None]:
        plan = self._plan
        try:
            self._check_nodes()
            at_once = BLOCKS_AT_ONCE_WITH_GPUS if self.device == "gpu" else BLOCKS_AT_ONCE
            gpus = min(self._gpus, self.workers) if self.device == "gpu" else 0
            with network_actors(self._job.spec, TORCH_DEVICE, gpus, self.workers * at_once) as gpu:
                for blocks in waves(plan.work(), plan.counts.to_do, self.workers, plan.settings):
                    rows = self._cropped(ray.data.from_blocks(blocks), gpu, at_once)
                    yield from rows.iter_batches(prefetch_batches=0, **_WHOLE_BLOCKS)
        except RayError as error:
            if isinstance(error, RayTaskError) and isinstance(error.cause, WellframedError):
                # Ray has added lines of its own advice to the message.
                raise type(error.cause)(str(error.cause).partition("\n")[0]) from None
            raise

    def _cropped(
        self, photos: ray.data.Dataset, gpu_actors: list[Any], blocks_at_once: int
    ) -> ray.data.Dataset:
        _configure(photos.context, self.workers)
        # The pool may shrink, so that idle actors make room for those of a lost node, and regrow.
        pool = ray.data.ActorPoolStrategy(
            min_size=1,
            initial_size=self.workers,
            max_size=self.workers,
            max_tasks_in_flight_per_actor=blocks_at_once,
            max_concurrent_calls_per_actor=blocks_at_once,
            enable_true_multi_threading=True,
        )
        return photos.map_batches(
            CropActor,
            fn_constructor_args=[self._job_ref, gpu_actors],
            compute=pool,
            num_cpus=1,
            **_WHOLE_BLOCKS,
        )

    def _takes_gpus(self) -> bool:
        settings = self._job.settings
        if settings.device == "cpu" or is_gbvs(settings.model):  # GBVS has no network
            return False
        probe = ray.remote(num_cpus=0, num_gpus=1)(_device_fault)
        fault = ray.get(probe.remote(TORCH_DEVICE)) if self._gpus else "Ray sees no GPU"
        if fault and settings.device == "gpu":
            raise WellframedError(f"--device gpu, but {fault}")
        if fault and self._gpus:
            logger.warning("Running on the CPUs, since %s.", fault)
        return not fault

    def _check_nodes(self) -> None:
        job = self._job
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
        ray.get([check.options(scheduling_strategy=at).remote(self._job_ref, key) for at in pinned])


def _for_workers(spec: ModelSpec, device: str) -> ModelSpec:
    """Each worker has three copies of the weights that it is sent."""
    graphs = (LOOK_GRAPH, SCORER_GRAPH) if device == "cpu" else ()
    return spec.with_only(*graphs) if isinstance(spec, ModelFolder) else spec


def _configure(context: ray.data.DataContext, workers: int) -> None:
    context.raise_original_map_exception = True
    # By default one actor that dies as it starts ends the run. A lost node can take many at once.
    context.max_consecutive_actor_init_deaths = workers + _SPARE_STARTS
    # An actor is given no more blocks than it can run, so the default of 1.75 is never reached.
    context.autoscaling_config.actor_pool_util_upscaling_threshold = 1.0


def _device_fault(device: str) -> str | None:
    """Torch can report a GPU whose driver or architecture it cannot use, so this computes on it."""
    restore_home()
    try:
        import timm  # noqa: F401
        import torch
    except ImportError:
        return "the GPU nodes lack the train extra"
    try:
        ones = torch.ones(1, 1, 8, 8, device=device)
        torch.nn.functional.conv2d(ones, ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        return f"CUDA does not work on the GPU nodes ({str(error).splitlines()[0]})"
    return None


def _check_node(job_ref: JobRef, key: str | None) -> None:
    job = job_ref.fetch()
    check_dest(job.dest, job.run)
    check_source(job.source, key)
