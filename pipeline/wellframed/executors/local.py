"""The CPU stages without Ray, for a run that would be over before Ray had started."""

import os
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue

import pyarrow as pa

from wellframed.executors.blocks import BLOCKS_AT_ONCE, useful_workers, waves
from wellframed.executors.cluster import native_stderr_hidden, ray_is_asked_for
from wellframed.planning.plan import Plan
from wellframed.stages.job import Job
from wellframed.stages.workers import CpuWorker

MOST_PHOTOS = 200
_MOST_WORKERS = 4  # unless told otherwise: a container may see far more cores than it may use


def is_small(plan: Plan) -> bool:
    on_cpus = plan.settings.device != "gpu"
    return plan.counts.to_do <= MOST_PHOTOS and on_cpus and not ray_is_asked_for()


class LocalExecutor:
    """Each worker decodes in a process of its own, as it does under Ray."""

    device = "cpu"

    def __init__(self, job: Job, plan: Plan, stack: ExitStack) -> None:
        self._plan = plan
        wanted = plan.settings.workers or min(os.cpu_count() or 1, _MOST_WORKERS)
        self.workers = useful_workers(wanted, plan.counts.to_do)
        self._threads = ThreadPoolExecutor(self.workers * BLOCKS_AT_ONCE)
        stack.callback(self._threads.shutdown, cancel_futures=True)
        cpus = [CpuWorker(job) for _ in range(self.workers)]
        for cpu in cpus:
            stack.callback(cpu.close)  # before the threads are waited for
        self._free: SimpleQueue[CpuWorker] = SimpleQueue()
        for cpu in cpus * BLOCKS_AT_ONCE:
            self._free.put(cpu)

    def results(self) -> Generator[pa.Table, None, None]:
        plan = self._plan
        for blocks in waves(plan.work(), plan.counts.to_do, self.workers, plan.settings):
            for done in as_completed([self._threads.submit(self._crop, one) for one in blocks]):
                yield done.result()

    def _crop(self, block: pa.Table) -> pa.Table:
        cpu = self._free.get()
        try:
            return cpu.crop(block)
        finally:
            self._free.put(cpu)


@contextmanager
def without_ray(job: Job, plan: Plan) -> Iterator[LocalExecutor]:
    with native_stderr_hidden(), ExitStack() as stack:
        yield LocalExecutor(job, plan, stack)
