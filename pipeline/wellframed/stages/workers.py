"""The stages chained as the executors run them. Blocks go in and come out as Arrow tables.

On CPUs `CpuWorker.crop` does it all. With GPUs it is `CpuWorker.decode`, `GpuWorker` and
`CpuWorker.render`.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial

import pyarrow as pa

from wellframed.stages.base import WorkItem
from wellframed.stages.isolated import IsolatedStages, model_stages, pixel_stages
from wellframed.stages.job import Job
from wellframed.stages.needs import needs_of
from wellframed.stages.read import Read
from wellframed.stages.tables import read_items, results_table, with_progress
from wellframed.stages.write import Write

_READERS = 6  # enough to hide a bucket's latency from one core
_LARGE_BYTES = 32 * 2**20  # of larger photos, a worker holds one at a time


class CpuWorker:
    """One core's work. Threads read and write while the child process computes."""

    def __init__(self, job: Job, *, with_model: bool = True) -> None:
        self._settings = settings = job.settings
        self._read, self.write = Read(job.source.read, settings.limits), Write(job)
        stages = partial(pixel_stages, job.spec, settings, with_model=with_model)
        self._pixels = IsolatedStages(stages, settings.limits)
        self._readers = ThreadPoolExecutor(_READERS)
        self._large = threading.Lock()

    def crop(self, block: pa.Table) -> pa.Table:
        """The plan's work -> RESULT_SCHEMA."""
        items = self._start(block)
        list(self._readers.map(self.process, items))
        self.write(items)
        return results_table(items)

    def decode(self, block: pa.Table) -> pa.Table:
        """The plan's work -> the same with network-size pixels."""
        items = self._start(block)
        list(self._readers.map(partial(self.process, renders=False), items))
        return with_progress(block, items)

    def render(self, block: pa.Table) -> pa.Table:
        """Work with crops -> RESULT_SCHEMA. It reads the photos again rather than ship them."""
        items = self._start(block)
        list(self._readers.map(self.process, (item for item in items if item.needs.render)))
        self.write(items)
        return results_table(items)

    def process(self, item: WorkItem, *, renders: bool = True) -> None:
        """All the stages before write."""
        with self._large if (item.size or 0) > _LARGE_BYTES else nullcontext():
            is_first_read = item.checksum is None
            self._read([item])
            if is_first_read:
                item.needs = needs_of(item, self._settings)
            if not renders:
                item.needs.render = []
            self._pixels([item])
            item.data = None

    def close(self) -> None:
        """Blocks under way are given up."""
        self._pixels.close()
        self._readers.shutdown(cancel_futures=True)
        self.write.close()

    def _start(self, block: pa.Table) -> list[WorkItem]:
        self._pixels.start()
        return read_items(block, self._settings)


class GpuWorker:
    """Work with network-size pixels -> work with crops, in one batch on a torch device."""

    def __init__(self, job: Job, device: str | None) -> None:
        self._settings = job.settings
        self._stages = model_stages(job.spec, job.settings, device)

    def __call__(self, block: pa.Table) -> pa.Table:
        items = read_items(block, self._settings)
        for stage in self._stages:
            stage(items)
        return with_progress(block, items)
