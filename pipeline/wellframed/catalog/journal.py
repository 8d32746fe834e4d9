"""Finished rows that no manifest holds yet. The run after a killed one starts from them."""

import time
import uuid

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.catalog.recipe import look_of
from wellframed.catalog.spans import SPAN_ROWS, describe, find_parts, list_paths
from wellframed.manifest.parquet import write_parquet
from wellframed.manifest.record import Recipe, Record
from wellframed.manifest.schema import SCHEMA
from wellframed.stages.job import digest
from wellframed.storage import Store

JOURNALS = "state/journal"
JOURNAL_PATTERN = r"[0-9a-f]{12}/\d{8}-[0-9a-f]{8}\.parquet"
FLUSH_SECONDS = 10.0


class Journal:
    """A run takes up only the rows made from the same manifest with the same look.

    So a run with a wrong option, stopped in time, leaves no trace in the next manifest.
    """

    def __init__(self, dest: Store, base: Record | None, recipe: Recipe) -> None:
        name = digest(base and base.id, recipe.source, look_of(recipe), recipe.generation)
        self._dest, self._folder = dest, f"{JOURNALS}/{name}/"
        paths = list_paths(dest, JOURNALS, JOURNAL_PATTERN)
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
            path = f"{self._folder}{len(self.parts):08d}-{uuid.uuid4().hex[:8]}.parquet"
            write_parquet(self._dest, path, rows)
            self.parts.append(describe(path, rows))
        self._waiting, self._waiting_rows = [], 0
        self._dest.delete(pc.unique(results["claim"]).drop_null().to_pylist())

    def discard(self) -> None:
        """Once a manifest holds its rows."""
        self._dest.delete(part.path for part in self.parts)
        self.parts = []
