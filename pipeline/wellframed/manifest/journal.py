"""Work that no manifest holds yet. The run after a killed one starts from it.

A worker writes a claim, which names its files, before it writes them. The driver appends the
finished rows to the journal, and then drops the claim. So every file is recorded at all times.
"""

import posixpath
import time
import uuid

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.manifest.parquet import read_parquet, write_parquet
from wellframed.manifest.schema import FILES_SCHEMA, SCHEMA
from wellframed.manifest.snapshot import ID_PATTERN, Part, Snapshot, digest, new_id, time_of
from wellframed.manifest.spans import SPAN_ROWS, describe, find_parts, list_paths
from wellframed.storage import Store

JOURNALS, CLAIMS = "state/journal", "state/claims"
RANDOM_NAME = r"[0-9a-f]{32}\.parquet"
FLUSH_SECONDS = 10.0

_FIRST_RUN = "first"  # in place of the id of the manifest that a run began from
_OF_SOURCE = "source-"  # version 0.1 named the folder after the settings, with no prefix
_BELOW_BASE = rf"({_OF_SOURCE})?[0-9a-f]{{12}}/\d{{8}}-{ID_PATTERN}\.parquet"


def write_claim(dest: Store, files: pa.Table) -> str:
    path = f"{CLAIMS}/{uuid.uuid4().hex}.parquet"
    write_parquet(dest, path, files)
    return path


def claim_paths(dest: Store) -> list[str]:
    return list_paths(dest, CLAIMS, RANDOM_NAME)


def read_claims(dest: Store, paths: list[str]) -> pa.Table:
    claims = (read_parquet(dest, path) for path in paths)
    return pa.concat_tables([FILES_SCHEMA.empty_table(), *claims])


def journal_paths(dest: Store) -> list[str]:
    return list_paths(dest, JOURNALS, f"({_FIRST_RUN}|{ID_PATTERN})/{_BELOW_BASE}")


def journals_from(base: Snapshot | None) -> str:
    """The folder of the runs that began from this manifest."""
    return f"{JOURNALS}/{base.id if base else _FIRST_RUN}/"


class Journal:
    def __init__(self, dest: Store, base: Snapshot | None, source: str) -> None:
        self._dest, runs = dest, journals_from(base)
        self._folder = f"{runs}{_OF_SOURCE}{digest(source)}"
        paths = [
            path
            for path in journal_paths(dest)
            if posixpath.dirname(path) == self._folder
            or (path.startswith(runs) and not path.startswith(runs + _OF_SOURCE))
        ]
        # What unfinished runs from the same manifest and SOURCE left, oldest first.
        self.earlier_parts = find_parts(dest, sorted(paths, key=time_of))
        self.parts: list[Part] = []
        self._waiting: list[pa.Table] = []
        self._waiting_rows = 0
        self._flushed = time.monotonic()

    def add(self, results: pa.Table) -> None:
        self._waiting.append(results)
        self._waiting_rows += len(results)
        if time.monotonic() - self._flushed > FLUSH_SECONDS or self._waiting_rows > SPAN_ROWS // 4:
            self.flush()

    def flush(self) -> None:
        self._flushed = time.monotonic()
        if not self._waiting:
            return
        results = pa.concat_tables(self._waiting)
        rows = results.filter(results["changed"]).select(SCHEMA.names)
        if len(rows):
            number = len(self.earlier_parts) + len(self.parts)
            path = f"{self._folder}/{number:08d}-{new_id()}.parquet"
            self.parts.append(describe(path, rows, write_parquet(self._dest, path, rows)))
        self._waiting, self._waiting_rows = [], 0
        self._dest.delete(pc.unique(results["claim"]).drop_null().to_pylist())

    def discard(self) -> None:
        """Call it once a manifest has taken its rows, or has retired their files."""
        self._dest.delete(part.path for part in [*self.earlier_parts, *self.parts])
