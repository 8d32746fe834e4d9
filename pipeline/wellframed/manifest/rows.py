"""Set operations on tables of manifest rows."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wellframed.layout import MISSING_VERSION
from wellframed.manifest.schema import FILE_COLUMNS, FILES_SCHEMA, SCHEMA


def columns(*names: str) -> pa.Schema:
    return pa.schema(SCHEMA.field(name) for name in names)


def among(values: pa.ChunkedArray, others: pa.ChunkedArray | Iterable[str]) -> pa.ChunkedArray:
    if not isinstance(others, pa.ChunkedArray | pa.Array):
        others = pa.array(list(others), pa.string())
    return pc.is_in(values, others)


def without(table: pa.Table, column: str, others: pa.Table) -> pa.Table:
    """The rows whose value in `column` no row of `others` has."""
    return table.filter(pc.invert(among(table[column], others[column])))


def latest(rows: pa.Table) -> pa.Table:
    """The last row of each photo and rendition, sorted by both."""
    pair = ["key", "rendition"]
    numbered = rows.select(pair).append_column("row", pa.arange(0, len(rows)))
    last = numbered.group_by(pair, use_threads=False).aggregate([("row", "max")])
    return rows.take(last.sort_by([(name, "ascending") for name in pair])["row_max"])


def replace(rows: pa.Table, name: str, values: pa.ChunkedArray | pa.Array) -> pa.Table:
    return rows.set_column(rows.schema.get_field_index(name), rows.field(name), values)


def look_up(rows: pa.Table, table: pa.Table, name: str) -> pa.ChunkedArray:
    """For each row, the column `name` of `table` at the same key; null where there is none."""
    return table[name].take(pc.index_in(rows["key"], table["key"]))


def same(first: pa.ChunkedArray, second: pa.ChunkedArray) -> pa.ChunkedArray:
    """Like equality, but null equals null and nothing else."""
    return pc.coalesce(pc.equal(first, second), pc.and_(first.is_null(), second.is_null()))


def files_of(rows: pa.Table) -> pa.Table:
    """The thumbnails and maps that the rows name, as FILES_SCHEMA, which they may have already."""
    if "path" in rows.column_names:
        return rows
    tables = [pa.table([rows["key"], rows[name]], schema=FILES_SCHEMA) for name in FILE_COLUMNS]
    return pa.concat_tables(tables).drop_null()


def count_flags(rows: pa.Table) -> Counter[str]:
    counts = pc.value_counts(pc.list_flatten(rows["flags"])).to_pylist()
    return Counter({one["values"]: one["counts"] for one in counts})


def count_photos(rows: pa.Table) -> int:
    """The rows are sorted by key."""
    return int(_starts_a_photo(rows).sum())


def photo_indices(rows: pa.Table, photos: pa.Table) -> pa.Array:
    """Each row's place in `photos`, or null. Both are sorted by key, which spares most hashing."""
    is_first = _starts_a_photo(rows)
    keys, runs = rows["key"].filter(is_first), pa.array(is_first.cumsum() - 1, pa.int32())
    if keys.equals(photos["key"]):
        return runs
    return pc.index_in(keys, photos["key"]).combine_chunks().take(runs)


def _starts_a_photo(rows: pa.Table) -> NDArray[np.bool_]:
    is_first = np.ones(len(rows), bool)
    is_first[1:] = pc.not_equal(rows["key"][1:], rows["key"][:-1])
    return is_first


def pairs(keys: pa.ChunkedArray, renditions: pa.ChunkedArray | str) -> pa.ChunkedArray:
    """One text for each photo and rendition, to look rows up by. No rendition holds a slash."""
    return pc.binary_join_element_wise(renditions, keys, "/", null_handling="replace")


def present(rows: pa.Table) -> pa.Table:
    """Leave out the photos that are still listed, but were taken down as their store lacks them."""
    is_gone = pc.and_(pc.equal(rows["version"], MISSING_VERSION), pc.equal(rows["status"], "error"))
    return rows.filter(pc.invert(is_gone.fill_null(False))) if pc.any(is_gone).as_py() else rows
