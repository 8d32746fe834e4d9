"""The write stage: store the new files, and give each item its manifest rows."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from wellframed.manifest.journal import write_claim
from wellframed.manifest.schema import FILES_SCHEMA
from wellframed.stages.base import Stage, WorkItem
from wellframed.stages.job import Job
from wellframed.stages.rows import File, rows_and_files

_WRITERS = 12  # enough to hide a bucket's latency from one core


class Write(Stage):
    """Failed items get rows too. A fault in DEST is no photo's fault, so it is raised."""

    name = "write"

    def __init__(self, job: Job) -> None:
        self._job, self._writers = job, ThreadPoolExecutor(_WRITERS)

    def __call__(self, items: Sequence[WorkItem]) -> None:
        with self._timed(items):
            files: list[tuple[str, File]] = []
            for item in items:
                if not item.is_archived:
                    item.rows, new_files = rows_and_files(item, self._job)
                    files += [(item.key, file) for file in new_files]
            if files:
                columns = [[key for key, _ in files], [file.path for _, file in files]]
                claim = write_claim(self._job.dest, pa.table(columns, schema=FILES_SCHEMA))
                self.store([file for _, file in files])
                for item in items:
                    item.claim = claim

    def process(self, item: WorkItem) -> None:
        self([item])

    def store(self, files: Sequence[File]) -> None:
        """Something has to name them first, so that a takedown finds them after a kill."""
        list(self._writers.map(self._write, files))

    def close(self) -> None:
        self._writers.shutdown(cancel_futures=True)

    def _write(self, file: File) -> None:
        self._job.dest.write(
            file.path, file.data, content_type=file.content_type, cache_control=file.cache_control
        )
