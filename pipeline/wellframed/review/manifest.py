"""A manifest, read a span of keys at a time."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.manifest.rows import among
from wellframed.manifest.schema import SCHEMA
from wellframed.manifest.shared_ids import one_row_for_all_ids
from wellframed.manifest.snapshot import Snapshot, require_current
from wellframed.manifest.spans import PartReader, Span, read_part, spans_over
from wellframed.manifest.takedowns import read_tombstones
from wellframed.storage import Store


@dataclass(frozen=True)
class Manifest:
    store: Store
    snapshot: Snapshot
    key_part: str = ""  # only the keys that contain this, in any case
    taken_down: tuple[str, ...] = ()  # their rows stay until the next run, and are left out

    @classmethod
    def current(cls, store: Store, key_part: str = "") -> "Manifest":
        store.check_reachable()
        snapshot = require_current(store)
        return cls(store, snapshot, key_part, tuple(one.key for one in read_tombstones(store)))

    def stream(self, schema: pa.Schema, spans: list[Span] | None = None) -> Iterator[pa.Table]:
        """Each span's rows: one for each key and rendition, sorted. No photo lies in two spans.

        The schema must have `key`, `id` and `rendition`.
        """
        reader = PartReader(self.store, self.snapshot.parts, schema)
        for span in spans or spans_over(self.snapshot.parts):
            rows = one_row_for_all_ids(reader.within(span))
            if self.key_part:
                rows = rows.filter(pc.match_substring(rows["key"], self.key_part, ignore_case=True))
            if self.taken_down:
                rows = rows.filter(pc.invert(among(rows["key"], self.taken_down)))
            yield rows

    def rows_of(self, keys: Collection[str]) -> pa.Table:
        found = [
            _with_keys(read_part(self.store, part, SCHEMA), keys)
            for part in self.snapshot.parts
            if any(part.first_key <= key <= part.last_key for key in keys)
        ]
        return one_row_for_all_ids(pa.concat_tables([SCHEMA.empty_table(), *found]))


def _with_keys(rows: pa.Table, keys: Collection[str]) -> pa.Table:
    return rows.filter(among(rows["key"], keys))


def cropped(rows: pa.Table) -> pa.Table:
    is_ok = pc.equal(rows["status"], "ok")
    return rows if pc.all(is_ok).as_py() else rows.filter(is_ok)  # a filter copies every column
