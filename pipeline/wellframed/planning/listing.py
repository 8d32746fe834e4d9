"""SOURCE's photos, held sorted by key so that they can be compared a span at a time."""

import bisect
from collections.abc import Collection, Iterable
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.manifest import spans
from wellframed.manifest.rows import among
from wellframed.sources import PHOTO_SCHEMA
from wellframed.tables.ordering import is_increasing, take_consuming


class Listing:
    """SOURCE's photos, sorted by key."""

    def __init__(self, batches: Iterable[pa.RecordBatch]) -> None:
        table = pa.Table.from_batches(batches, PHOTO_SCHEMA)
        if not is_increasing(table["key"]):
            columns = dict(zip(table.column_names, table.columns, strict=True))
            del table
            table = take_consuming(columns, pc.sort_indices(columns["key"]))
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    def split(self, span: spans.Span, rows_per_photo: int) -> list[spans.Span]:
        """The span, cut up if its photos have far more rows than a span should."""
        start, stop = self._bounds(span)
        step = max(spans.SPAN_ROWS // rows_per_photo, 1)
        marks = [self._key(index) for index in range(start + step, stop - step // 2, step)]
        starts = [span.start, *marks]
        return [*(spans.Span(*ends) for ends in pairwise(starts)), span._replace(start=starts[-1])]

    def within(self, span: spans.Span) -> pa.Table:
        start, stop = self._bounds(span)
        return self._table[start:stop].combine_chunks()

    def find(self, keys: pa.Array) -> pa.Table:
        """The listed photos that have these keys."""
        if not len(keys):
            return PHOTO_SCHEMA.empty_table()
        return self._table.filter(among(self._table["key"], keys.cast(pa.string())))

    def holding(self, keys: pa.Array) -> list[str]:
        return list(self.find(keys)["key"].to_pylist())

    def leave_out(self, keys: Collection[str]) -> None:
        """The keys have to be listed. Slices spare a copy of the whole listing."""
        gaps = pairwise([-1, *sorted(map(self._position, keys)), len(self)])
        self._table = pa.concat_tables(self._table[last + 1 : end] for last, end in gaps)

    def _bounds(self, span: spans.Span) -> tuple[int, int]:
        stop = len(self) if span.stop is None else self._position(span.stop)
        return self._position(span.start), stop

    def _position(self, key: str) -> int:
        return bisect.bisect_left(range(len(self)), key, key=self._key)

    def _key(self, index: int) -> str:
        return str(self._table["key"][index].as_py())
