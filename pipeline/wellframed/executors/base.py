"""What the job asks of an executor, and which one it takes."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from wellframed.executors.cluster import cluster_address, ray_session
from wellframed.executors.local import is_small, without_ray
from wellframed.planning.plan import Plan
from wellframed.stages.job import Job


class Executor(Protocol):
    device: str
    workers: int

    def results(self) -> Generator[pa.Table, None, None]:
        """Blocks of RESULT_SCHEMA, in any order."""


Start = Callable[[Job, Plan], AbstractContextManager[Executor]]


@contextmanager
def on_ray(job: Job, plan: Plan) -> Iterator[Executor]:
    if cluster_address():  # nodes on one machine unpack the job's folder anew once it connects
        import_module("wellframed.executors.ray_data")
    # Ray reports dead workers on stdout, which is the summary's.
    session = ray_session(workers_restore_home=True)
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), session:
        from wellframed.executors.ray_data import RayExecutor

        yield RayExecutor(job, plan)


def start_executor(job: Job, plan: Plan) -> AbstractContextManager[Executor]:
    return without_ray(job, plan) if is_small(plan) else on_ray(job, plan)
