"""The stages. On CPUs, `Cpu.crop` does it all; with GPUs, `Cpu.view`, `Scorer`, `Cpu.render`."""

import pickle
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial

import pyarrow as pa

from wellframed.errors import PhotoError, WellframedError
from wellframed.manifest.parquet import write_parquet
from wellframed.manifest.schema import SCHEMA, ErrorKind, Row
from wellframed.photos import check_bytes
from wellframed.records import Target, View
from wellframed.stages.isolation import Isolated, TransientError
from wellframed.stages.job import Job
from wellframed.stages.pixels import Made, PixelWorker, targets_of
from wellframed.stages.task import File, Task, checksum_of, conclude, order_for
from wellframed.storage import StorageError, Unavailable

CLAIMS = "state/claims"
FILES_SCHEMA = pa.schema([("key", pa.string()), ("path", pa.string())])
RESULT_SCHEMA = pa.schema(
    [
        *SCHEMA,
        ("outcome", pa.string()),
        ("changed", pa.bool_()),  # whether the row differs from the earlier one
        ("rendered", pa.bool_()),
        ("unreachable", pa.bool_()),  # SOURCE did not answer
        ("claim", pa.string()),  # the block's claim, to be dropped once its rows are safe
        ("seconds", pa.float64()),  # that the block took
    ]
)

_READERS, _WRITERS = 6, 12  # enough to hide a bucket's latency from one core
_LARGE_BYTES = 32 * 2**20  # of larger photos, a worker holds one at a time


class Cpu:
    """One core's work. Threads read and write while the isolated process computes."""

    def __init__(self, job: Job, *, decides: bool) -> None:
        self._job = job
        make = partial(PixelWorker, job.spec, job.settings, decides=decides)
        self._pixels = Isolated(make, job.settings.limits)
        self._readers = ThreadPoolExecutor(_READERS)
        self._writers = ThreadPoolExecutor(_WRITERS)
        self._large = threading.Lock()

    def crop(self, block: pa.Table) -> pa.Table:
        """Photos with their earlier rows -> RESULT_SCHEMA."""
        self._pixels.start()
        return self._store(self._each(_tasks(block), self._crop))

    def view(self, block: pa.Table) -> pa.Table:
        """Photos with their earlier rows -> tasks with network-size pixels."""
        self._pixels.start()
        return _pack(self._each(_tasks(block), self._view))

    def render(self, block: pa.Table) -> pa.Table:
        """Tasks with decisions -> RESULT_SCHEMA. It reads photos again rather than ship them."""
        tasks = _unpack(block)
        due = [task for task in tasks if task.order.render or task.order.maps]
        self._each([task for task in due if not task.failure], self._make)
        return self._store(tasks)

    def close(self) -> None:
        """Blocks under way are given up."""
        self._pixels.close()
        self._readers.shutdown(cancel_futures=True)
        self._writers.shutdown(cancel_futures=True)

    def _crop(self, task: Task, data: bytes) -> None:
        if task.order.decide or task.order.render:
            self._make(task, data)

    def _view(self, task: Task, data: bytes) -> None:
        if task.order.decide:
            task.view = self._pixels.call(PixelWorker.view, task.key, data)

    def _make(self, task: Task, data: bytes) -> None:
        task.made = self._pixels.call(
            PixelWorker.make, task.key, data, task.order, task.made.decision
        )

    def _each(self, tasks: list[Task], step: Callable[[Task, bytes], None]) -> list[Task]:
        def attempt(task: Task) -> None:
            try:
                with self._large if (task.size or 0) > _LARGE_BYTES else nullcontext():
                    step(task, self._read(task))
            except PhotoError as error:
                task.fail(ErrorKind.PHOTO, error)
            except (StorageError, TransientError) as error:
                task.fail(ErrorKind.PASSING, error)
                task.unreachable = isinstance(error, Unavailable)

        list(self._readers.map(attempt, tasks))
        return tasks

    def _read(self, task: Task) -> bytes:
        check_bytes(task.size or 0, self._job.settings.limits)
        data = self._job.source.read(task.key)
        checksum = checksum_of(data)
        if task.checksum is None:
            task.checksum = checksum
            task.order = order_for(task, self._job)
        elif task.checksum != checksum:
            raise TransientError("the photo was replaced while it was being cropped")
        return data

    def _store(self, tasks: Sequence[Task]) -> pa.Table:
        """Write the files. A fault in DEST is no photo's fault, so it stops the run."""
        rows: list[Row] = []
        files: list[tuple[str, File]] = []
        for task in tasks:
            new_rows, new_files = conclude(task, self._job)
            rows += [row | _report(task, row) for row in new_rows]
            files += [(task.key, file) for file in new_files]
        claim = self._claim(files) if files else None
        list(self._writers.map(self._write, (file for _, file in files)))
        block = {"claim": claim, "seconds": time.time() - min(task.started for task in tasks)}
        return pa.Table.from_pylist([row | block for row in rows], RESULT_SCHEMA)

    def _claim(self, files: Sequence[tuple[str, File]]) -> str:
        """Name the files before writing them, so that a takedown finds a killed run's too."""
        claim = f"{CLAIMS}/{uuid.uuid4().hex}.parquet"
        columns = [[key for key, _ in files], [file.path for _, file in files]]
        write_parquet(self._job.dest, claim, pa.table(columns, schema=FILES_SCHEMA))
        return claim

    def _write(self, file: File) -> None:
        self._job.dest.write(
            file.path, file.data, content_type=file.content_type, cache_control=file.cache_control
        )


class Scorer:
    """Tasks with network-size pixels -> tasks with decisions, in one batch on a torch device."""

    def __init__(self, job: Job, device: str) -> None:
        self._model = job.spec.load(device, threads=1)
        self._settings = job.settings

    def __call__(self, block: pa.Table) -> pa.Table:
        tasks = _unpack(block)
        alike = defaultdict(list)  # only an editor's override sets a photo apart
        for task in tasks:
            if task.view is not None:
                targets = targets_of(self._settings, task.order.overrides, task.view.size)
                alike[targets].append((task, task.view))
        for targets, viewed in alike.items():
            self._decide(viewed, targets)
        return _pack(tasks)

    def _decide(self, viewed: Sequence[tuple[Task, View]], targets: Sequence[Target]) -> None:
        try:
            decisions = self._model.decide([view for _, view in viewed], targets)
        except WellframedError as error:  # one photo's given people are wrong: find it
            for task, view in viewed:
                if len(viewed) > 1:
                    self._decide([(task, view)], targets)
                else:
                    task.fail(ErrorKind.PASSING, error)
        else:
            for (task, view), decision in zip(viewed, decisions, strict=True):
                task.made, task.view = Made(view.size, decision), None


def _report(task: Task, row: Row) -> Row:
    rendered = not task.failure and row["rendition"] in task.made.thumbnails
    return {
        "outcome": str(task.outcome),
        "changed": rendered or row != task.known.get(row["rendition"]),
        "rendered": rendered,
        "unreachable": task.unreachable,
    }


def _tasks(block: pa.Table) -> list[Task]:
    return [
        Task(**photo | {"known": {row["rendition"]: row for row in photo["known"]}})
        for photo in block.to_pylist()
    ]


def _pack(tasks: Sequence[Task]) -> pa.Table:
    return pa.table({"task": pa.array([pickle.dumps(task) for task in tasks], pa.large_binary())})


def _unpack(block: pa.Table) -> list[Task]:
    return [pickle.loads(task.as_buffer()) for task in block["task"]]
