"""Finished rows that no manifest holds yet. The run after a killed one starts from them."""

import time

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.catalog.recipe import look_of
from wellframed.catalog.spans import SPAN_ROWS, describe, find_parts, list_paths
from wellframed.manifest.parquet import write_parquet
from wellframed.manifest.schema import SCHEMA
from wellframed.manifest.snapshot import ID_PATTERN, RunSettings, Snapshot, new_id
from wellframed.stages.job import digest
from wellframed.storage import Store

JOURNALS = "state/journal"
FLUSH_SECONDS = 10.0

_FIRST_RUN = "first"  # in place of the id of the manifest that a run began from
_BELOW_BASE = rf"[0-9a-f]{{12}}/\d{{8}}-{ID_PATTERN}\.parquet"


def journal_paths(dest: Store) -> list[str]:
    return list_paths(dest, JOURNALS, f"({_FIRST_RUN}|{ID_PATTERN})/{_BELOW_BASE}")


def journals_from(base: Snapshot | None) -> str:
    """The folder of the runs that began from this manifest."""
    return f"{JOURNALS}/{base.id if base else _FIRST_RUN}/"


class Journal:
    """A run takes up only the rows made from the same manifest with the same look.

    So a run with a wrong option, stopped in time, leaves no trace in the next manifest.
    """

    def __init__(self, dest: Store, base: Snapshot | None, recipe: RunSettings) -> None:
        name = digest(recipe.source, look_of(recipe), recipe.generation)
        self._dest, self._folder = dest, f"{journals_from(base)}{name}/"
        paths = journal_paths(dest)
        self.parts = find_parts(dest, [path for path in paths if path.startswith(self._folder)])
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
            path = f"{self._folder}{len(self.parts):08d}-{new_id()}.parquet"
            write_parquet(self._dest, path, rows)
            self.parts.append(describe(path, rows))
        self._waiting, self._waiting_rows = [], 0
        self._dest.delete(pc.unique(results["claim"]).drop_null().to_pylist())

    def discard(self) -> None:
        """Once a manifest holds its rows."""
        self._dest.delete(part.path for part in self.parts)
        self.parts = []
