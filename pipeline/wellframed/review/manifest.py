"""A manifest, read a span of keys at a time."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.manifest.rows import among
from wellframed.manifest.schema import SCHEMA
from wellframed.manifest.shared_ids import one_row_for_all_ids
from wellframed.manifest.snapshot import Snapshot, require_current
from wellframed.manifest.spans import PartReader, Span, spans_over
from wellframed.storage import Store


@dataclass(frozen=True)
class Manifest:
    store: Store
    snapshot: Snapshot
    key_part: str = ""  # only the keys that contain this, in any case

    @classmethod
    def current(cls, store: Store, key_part: str = "") -> "Manifest":
        store.check_reachable()
        return cls(store, require_current(store), key_part)

    def stream(self, schema: pa.Schema, spans: list[Span] | None = None) -> Iterator[pa.Table]:
        """Each span's rows: one for each key and rendition, sorted. No photo lies in two spans.

        The schema must have `key`, `id` and `rendition`.
        """
        reader = PartReader(self.store, self.snapshot.parts, schema)
        for span in spans or spans_over(self.snapshot.parts):
            rows = one_row_for_all_ids(reader.within(span))
            if self.key_part:
                rows = rows.filter(pc.match_substring(rows["key"], self.key_part, ignore_case=True))
            yield rows

    def rows_of(self, keys: Collection[str]) -> pa.Table:
        found = (rows.filter(among(rows["key"], keys)) for rows in self.stream(SCHEMA))
        return pa.concat_tables(found)


def cropped(rows: pa.Table) -> pa.Table:
    return rows.filter(pc.equal(rows["status"], "ok"))
