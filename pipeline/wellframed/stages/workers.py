"""The stages chained as the executors run them. Blocks go in and come out as Arrow tables."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial

import pyarrow as pa

from wellframed.models.remote import Device
from wellframed.stages.base import WorkItem
from wellframed.stages.isolated import IsolatedStages, pixel_stages
from wellframed.stages.job import Job
from wellframed.stages.needs import needs_of
from wellframed.stages.read import Read
from wellframed.stages.split import SplitStages
from wellframed.stages.tables import read_items, results_table
from wellframed.stages.write import Write

_READERS = 6  # enough to hide a bucket's latency from one core
_LARGE_BYTES = 32 * 2**20  # of larger photos, a worker holds one at a time


class Worker(ABC):
    """One core's work. Threads read and write while the child process computes."""

    _pixels: IsolatedStages | SplitStages

    def __init__(self, job: Job) -> None:
        self._settings = job.settings
        self._read, self.write = Read(job.source.read, job.settings.limits), Write(job)
        self._readers = ThreadPoolExecutor(_READERS)

    def start(self) -> None:
        """Wait until the child process is ready."""
        self._pixels.start()

    def crop(self, block: pa.Table) -> pa.Table:
        """The plan's work -> RESULT_SCHEMA."""
        self.start()
        items = read_items(block)
        self._process_all(items)
        self.write(items)
        return results_table(items)

    def close(self) -> None:
        """Blocks under way are given up."""
        self._pixels.close()
        self._readers.shutdown(cancel_futures=True)
        self.write.close()

    @abstractmethod
    def _process_all(self, items: Sequence[WorkItem]) -> None:
        """All the stages before write."""

    def _fetch(self, item: WorkItem) -> WorkItem:
        self._read([item])
        item.needs = needs_of(item, self._settings)
        return item


class CpuWorker(Worker):
    """The model runs in the child too, so each photo goes there once."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        stages = partial(pixel_stages, job.spec, job.settings)
        self._pixels = IsolatedStages(stages, job.settings.limits)
        self._large = threading.Lock()

    def process(self, item: WorkItem) -> None:
        """All the stages before write."""
        with self._large if (item.size or 0) > _LARGE_BYTES else nullcontext():
            self._pixels([self._fetch(item)])
            item.data = None

    def _process_all(self, items: Sequence[WorkItem]) -> None:
        list(self._readers.map(self.process, items))


class GpuFeeder(Worker):
    """The networks run on `device`. Give it several blocks at once, to fill the waits."""

    def __init__(self, job: Job, device: Device) -> None:
        super().__init__(job)
        self._pixels = self._split = SplitStages(job.spec, job.settings, device)

    def _process_all(self, items: Sequence[WorkItem]) -> None:
        self._split(self._read_ahead(items))

    def _read_ahead(self, items: Sequence[WorkItem]) -> Iterator[WorkItem]:
        ahead: deque[tuple[int, Future[WorkItem]]] = deque()
        for item in items:
            ahead.append((item.size or 0, self._readers.submit(self._fetch, item)))
            while len(ahead) > _READERS or sum(size for size, _ in ahead) > _LARGE_BYTES:
                yield ahead.popleft()[1].result()
        while ahead:
            yield ahead.popleft()[1].result()
