"""Work through a catalogue a span of keys at a time, so that memory holds only one span's rows."""

import bisect
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.manifest.parquet import read_parquet
from wellframed.manifest.snapshot import Part
from wellframed.sources import PHOTO_SCHEMA
from wellframed.storage import Store

SPAN_ROWS = 200_000
_READERS = 8
# With 64-bit offsets, ten million keys can be one sorted column.
_LARGE_PHOTO_SCHEMA = pa.schema(
    field.with_type(pa.large_string()) if field.type == pa.string() else field
    for field in PHOTO_SCHEMA
)


class Span(NamedTuple):
    """The keys from `start` up to but not including `stop`; None is the end."""

    start: str
    stop: str | None

    def meets(self, part: Part) -> bool:
        return part.last_key >= self.start and (self.stop is None or part.first_key < self.stop)

    def holds(self, part: Part) -> bool:
        return part.first_key >= self.start and (self.stop is None or part.last_key < self.stop)

    def select(self, table: pa.Table) -> pa.Table:
        inside = pc.greater_equal(table["key"], self.start)
        if self.stop is not None:
            inside = pc.and_(inside, pc.less(table["key"], self.stop))
        return table.filter(inside)


def spans_over(parts: Iterable[Part], marks: Iterable[str] = ()) -> list[Span]:
    """Spans that cover all keys. They break at `marks`, and where parts add up to a full span."""
    starts, rows = {"", *marks}, 0
    for part in sorted(parts, key=lambda part: part.first_key):
        if rows and rows + part.rows > SPAN_ROWS:
            starts.add(part.first_key)
            rows = 0
        rows += part.rows
    ordered = sorted(starts)
    return [*(Span(*ends) for ends in pairwise(ordered)), Span(ordered[-1], None)]


class Listing:
    """SOURCE's photos, sorted by key."""

    def __init__(self, batches: Iterable[pa.RecordBatch]) -> None:
        large = (batch.cast(_LARGE_PHOTO_SCHEMA) for batch in batches)
        self._table = pa.Table.from_batches(large, _LARGE_PHOTO_SCHEMA).combine_chunks()
        self._table = self._table.sort_by("key")

    def __len__(self) -> int:
        return len(self._table)

    def marks(self, rows_per_photo: int) -> list[str]:
        step = max(SPAN_ROWS // rows_per_photo, 1)
        return [self._key(index) for index in range(step, len(self), step)]

    def within(self, span: Span) -> pa.Table:
        def position(key: str) -> int:
            return bisect.bisect_left(range(len(self)), key, key=self._key)

        start, stop = position(span.start), len(self) if span.stop is None else position(span.stop)
        # A copy, whose offsets start from nought and so fit 32 bits.
        return self._table.take(pa.arange(start, stop)).cast(PHOTO_SCHEMA)

    def holding(self, keys: pa.Array) -> list[str]:
        """Those of the keys that are listed."""
        listed = self._table["key"]
        found: list[str] = listed.filter(pc.is_in(listed, keys.cast(listed.type))).to_pylist()
        return found

    def _key(self, index: int) -> str:
        return str(self._table["key"][index].as_py())


class PartReader:
    """The parts' rows, span by span. If spans come in order, each part is read once."""

    def __init__(self, store: Store, parts: Sequence[Part], schema: pa.Schema) -> None:
        self._store, self._parts, self._schema = store, parts, schema
        self._held: dict[str, pa.Table] = {}

    def within(self, span: Span) -> pa.Table:
        """In the order of the parts."""
        parts = [part for part in self._parts if span.meets(part)]
        self._held = {part.path: self._held[part.path] for part in parts if part.path in self._held}
        missing = [part.path for part in parts if part.path not in self._held]
        with ThreadPoolExecutor(_READERS) as readers:
            self._held.update(zip(missing, readers.map(self._read, missing), strict=True))
        tables = [
            self._held[part.path] if span.holds(part) else span.select(self._held[part.path])
            for part in parts
        ]
        return pa.concat_tables(tables) if tables else self._schema.empty_table()

    def _read(self, path: str) -> pa.Table:
        """A column that is newer than the file is null, as it is for `read_manifest`."""
        table = read_parquet(self._store, path, self._schema.names)
        return pa.concat_tables([self._schema.empty_table(), table], promote_options="default")


def describe(path: str, table: pa.Table) -> Part:
    ends = pc.min_max(table["key"]).as_py()
    return Part(path=path, rows=len(table), first_key=ends["min"] or "", last_key=ends["max"] or "")


def find_parts(store: Store, paths: Sequence[str]) -> list[Part]:
    """For files that no record describes."""

    def read(path: str) -> Part:
        return describe(path, read_parquet(store, path, ["key"]))

    with ThreadPoolExecutor(_READERS) as readers:
        return list(readers.map(read, paths))


def list_paths(store: Store, folder: str, pattern: str) -> list[str]:
    """The sorted files in `folder` whose path below it is `pattern`. Others are not ours."""
    paths: list[str] = []
    for batch in store.list(folder):
        ours = pc.match_substring_regex(batch["key"], f"^{folder}/{pattern}$")
        paths += batch["key"].filter(ours).to_pylist()
    return sorted(paths)
