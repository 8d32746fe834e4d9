"""What each manifest changed, kept beside it so that reading it costs no more than the changes.

A log holds each changed row as it was and as it is, told apart by the column `side`. Deleted files
are logged apart, since a quiet night deletes expired ones without publishing a manifest.
"""

import uuid
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.layout import ID_SEPARATOR, MANIFESTS
from wellframed.manifest.parquet import read_parquet, write_parquet
from wellframed.manifest.rows import same
from wellframed.manifest.schema import FILES_SCHEMA, SCHEMA
from wellframed.manifest.spans import list_paths
from wellframed.storage import Store

FOLDER = "_changes"  # SQL engines pass over names that start with an underscore
BEFORE, AFTER = "before", "after"
LOG_SCHEMA = SCHEMA.append(pa.field("side", pa.string()))
BOOKKEEPING = ("version", "attempt")  # a change in these alone is none


def identities(rows: pa.Table) -> pa.ChunkedArray:
    parts = rows["key"], rows["rendition"], rows["id"]
    return pc.binary_join_element_wise(*parts, ID_SEPARATOR, null_handling="replace")


def difference(before: pa.Table, after: pa.Table) -> pa.Table:
    """The rows that one side lacks or has otherwise, as LOG_SCHEMA."""
    if all(before[name].equals(after[name]) for name in ("key", "rendition", "id")):
        in_before = in_after = np.arange(len(after))
    else:
        at = pc.index_in(identities(after), identities(before))
        in_before, in_after = at.drop_null().to_numpy(), np.flatnonzero(at.is_valid().to_numpy())
    is_same = _same_rows(before, in_before, after, in_after)
    sides = []
    for side, rows, matched in ((BEFORE, before, in_before), (AFTER, after, in_after)):
        differs = np.ones(len(rows), bool)
        differs[matched[is_same]] = False
        rows = rows.select(SCHEMA.names).filter(differs)
        sides.append(rows.append_column("side", pa.repeat(side, len(rows))))
    return pa.concat_tables(sides)


def _same_rows(
    before: pa.Table, in_before: np.ndarray, after: pa.Table, in_after: np.ndarray
) -> np.ndarray:
    """Lists are compared by length. What they hold changes only along with some other column."""

    def values(rows: pa.Table, name: str, at: np.ndarray) -> pa.ChunkedArray:
        column = rows[name]
        column = pc.list_value_length(column) if pa.types.is_list(column.type) else column
        return column if len(at) == len(rows) and np.all(at[1:] > at[:-1]) else column.take(at)

    compared = (name for name in SCHEMA.names if name not in (*BOOKKEEPING, "key", "rendition"))
    each = (same(values(before, x, in_before), values(after, x, in_after)) for x in compared)
    return np.asarray(reduce(pc.and_, each), bool)


def log_deleted(dest: Store, manifest: str, files: pa.Table, *, is_new: bool) -> None:
    """Call it before deleting. `is_new` says that this very run published the manifest."""
    when = "with" if is_new else "after"
    path = f"{MANIFESTS}/{manifest}/{FOLDER}/deleted-{when}-{uuid.uuid4().hex}.parquet"
    write_parquet(dest, path, files)


def read_deleted(dest: Store, manifest: str, *, only_later: bool) -> pa.Table:
    """The files deleted while this manifest was current, or only those that later runs deleted."""
    when = "after" if only_later else "(with|after)"
    paths = list_paths(dest, f"{MANIFESTS}/{manifest}/{FOLDER}", rf"deleted-{when}-\w+\.parquet")
    return pa.concat_tables([FILES_SCHEMA.empty_table(), *(read_parquet(dest, x) for x in paths)])
