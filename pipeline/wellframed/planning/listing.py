"""SOURCE's photos, held sorted by key so that they can be compared a span at a time."""

import bisect
from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.manifest import spans
from wellframed.sources import PHOTO_SCHEMA

# With 64-bit offsets, ten million keys can be one sorted column.
_LARGE_PHOTO_SCHEMA = pa.schema(
    field.with_type(pa.large_string()) if field.type == pa.string() else field
    for field in PHOTO_SCHEMA
)


class Listing:
    """SOURCE's photos, sorted by key."""

    def __init__(self, batches: Iterable[pa.RecordBatch]) -> None:
        large = (batch.cast(_LARGE_PHOTO_SCHEMA) for batch in batches)
        self._table = pa.Table.from_batches(large, _LARGE_PHOTO_SCHEMA).combine_chunks()
        self._table = self._table.sort_by("key")

    def __len__(self) -> int:
        return len(self._table)

    def marks(self, rows_per_photo: int) -> list[str]:
        step = max(spans.SPAN_ROWS // rows_per_photo, 1)
        return [self._key(index) for index in range(step, len(self), step)]

    def within(self, span: spans.Span) -> pa.Table:
        def position(key: str) -> int:
            return bisect.bisect_left(range(len(self)), key, key=self._key)

        start, stop = position(span.start), len(self) if span.stop is None else position(span.stop)
        # A copy, whose offsets start from nought and so fit 32 bits.
        return self._table.take(pa.arange(start, stop)).cast(PHOTO_SCHEMA)

    def holding(self, keys: pa.Array) -> list[str]:
        """Those of the keys that are listed."""
        if not len(keys):
            return []
        listed = self._table["key"]
        found: list[str] = listed.filter(pc.is_in(listed, keys.cast(listed.type))).to_pylist()
        return found

    def leave_out(self, keys: Collection[str]) -> None:
        if keys:
            listed = self._table["key"]
            self._table = self._table.filter(
                pc.invert(pc.is_in(listed, pa.array(keys, listed.type)))
            )

    def _key(self, index: int) -> str:
        return str(self._table["key"][index].as_py())
