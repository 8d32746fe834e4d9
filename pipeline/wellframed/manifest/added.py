"""Photos that `add` has cropped and that no manifest holds yet.

Each call writes its rows before its files, so a killed call's files are found too. It takes no
lease. The next run takes the rows up, or deletes the files.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pyarrow as pa

from wellframed.manifest.parquet import read_parquet, write_parquet
from wellframed.manifest.schema import SCHEMA
from wellframed.manifest.snapshot import ID_PATTERN, new_id
from wellframed.manifest.spans import list_paths
from wellframed.storage import NotFound, Store

ADDED = "state/added"
ADDED_SCHEMA = pa.schema(
    [
        *SCHEMA,
        ("entry", pa.string()),  # the file that holds the row
        ("list_version", pa.string()),  # of SOURCE at the time, if that is a list
    ]
)
_READERS = 16


def record_added(dest: Store, rows: pa.Table, list_version: str | None) -> str:
    path = f"{ADDED}/{new_id()}.parquet"
    for name, value in (("entry", path), ("list_version", list_version)):
        rows = rows.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(rows)))
    write_parquet(dest, path, rows)
    return path


def added_paths(dest: Store) -> list[str]:
    return list_paths(dest, ADDED, rf"{ID_PATTERN}\.parquet")


def read_added(dest: Store) -> pa.Table:
    """Oldest first."""

    def read(path: str) -> pa.Table:
        with suppress(NotFound):  # a run has just taken it up
            return read_parquet(dest, path, ADDED_SCHEMA.names)
        return ADDED_SCHEMA.empty_table()

    with ThreadPoolExecutor(_READERS) as readers:
        tables = [ADDED_SCHEMA.empty_table(), *readers.map(read, added_paths(dest))]
    return pa.concat_tables(tables, promote_options="default").combine_chunks()
