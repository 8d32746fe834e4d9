"""Work through a catalogue a span of keys at a time, so that memory holds only one span's rows."""

import hashlib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.layout import MANIFESTS
from wellframed.manifest.parquet import Damaged, parse_parquet, read_parquet, reporting_damage
from wellframed.manifest.snapshot import ID_PATTERN, Part
from wellframed.storage import NotFound, Store

SPAN_ROWS = 120_000
_READERS = 8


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


def spans_over(parts: Iterable[Part]) -> list[Span]:
    """Spans that cover all keys. They break where parts add up to a full span."""
    starts, rows = {""}, 0
    for part in sorted(parts, key=lambda part: part.first_key):
        if rows and rows + part.rows > SPAN_ROWS:
            starts.add(part.first_key)
            rows = 0
        rows += part.rows
    ordered = sorted(starts)
    return [*(Span(*ends) for ends in pairwise(ordered)), Span(ordered[-1], None)]


class PartReader:
    """The parts' rows, span by span. If spans come in order, each part is read once."""

    def __init__(self, store: Store, parts: Sequence[Part], schema: pa.Schema) -> None:
        self._store, self._parts, self._schema = store, parts, schema
        self._held: dict[str, pa.Table] = {}

    def within(self, span: Span) -> pa.Table:
        """In the order of the parts."""
        parts = [part for part in self._parts if span.meets(part)]
        self._held = {part.path: self._held[part.path] for part in parts if part.path in self._held}
        missing = [part for part in parts if part.path not in self._held]
        # Only the requests get threads: Arrow's allocator keeps what each thread has freed.
        with ThreadPoolExecutor(_READERS) as readers:
            contents = readers.map(partial(read_part_bytes, self._store), missing)
            for part, data in zip(missing, contents, strict=True):
                self._held[part.path] = _parse_part(self._store, part, data, self._schema)
        tables = [
            self._held[part.path] if span.holds(part) else span.select(self._held[part.path])
            for part in parts
        ]
        return pa.concat_tables(tables) if tables else self._schema.empty_table()


def read_part(store: Store, part: Part, schema: pa.Schema) -> pa.Table:
    return _parse_part(store, part, read_part_bytes(store, part), schema)


def _parse_part(store: Store, part: Part, data: bytes, schema: pa.Schema) -> pa.Table:
    """A column that is newer than the file is null."""
    with reporting_damage(store, part.path):
        table = parse_parquet(data, schema.names)
        return pa.concat_tables([schema.empty_table(), table], promote_options="default")


def read_part_bytes(store: Store, part: Part) -> bytes:
    try:
        data = store.read(part.path)
    except NotFound:
        raise Damaged.at(store, part.path, "missing") from None
    if part.sha256 is not None and hashlib.sha256(data).hexdigest() != part.sha256:
        raise Damaged.at(store, part.path)
    return data


def describe(path: str, table: pa.Table, sha256: str | None = None) -> Part:
    ends = pc.min_max(table["key"]).as_py()
    first, last = ends["min"] or "", ends["max"] or ""
    return Part(path=path, rows=len(table), first_key=first, last_key=last, sha256=sha256)


def find_parts(store: Store, paths: Sequence[str]) -> list[Part]:
    """For files that no snapshot describes."""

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


def snapshot_paths(dest: Store) -> list[str]:
    return list_paths(dest, MANIFESTS, rf"{ID_PATTERN}/manifest\.json")
