"""`read_manifest`, for users' own code."""

import os
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from wellframed.errors import WellframedError
from wellframed.manifest.schema import SCHEMA
from wellframed.manifest.snapshot import read_current, read_snapshot
from wellframed.manifest.spans import read_part_bytes
from wellframed.settings import S3Access
from wellframed.storage import open_store


def read_manifest(
    dest: str | os.PathLike[str],
    columns: Sequence[str] | None = None,
    filter: Any = None,
    *,
    manifest: str | None = None,
    access: S3Access | None = None,
) -> pa.Table:
    """DEST's current manifest, or the earlier one with the id `manifest`, by key and rendition.

    `filter` is a pyarrow expression, like `pc.field("status") == "error"`, or the same as a list:
    `[("status", "=", "error")]`. It may use columns that `columns` leaves out.
    """
    store = open_store(os.fspath(dest), access)
    snapshot = read_current(store)[0] if manifest is None else read_snapshot(store, manifest)
    if snapshot is None:
        raise WellframedError(f"{store.address} holds no manifest {manifest or ''}".rstrip())
    names = SCHEMA.names if columns is None else list(columns)
    for name in names:
        if name not in SCHEMA.names:
            raise WellframedError(f"no column {name!r}; the manifest has {', '.join(SCHEMA.names)}")
    files = (pa.BufferReader(read_part_bytes(store, part)) for part in snapshot.parts)
    return pa.concat_tables(
        pq.read_table(file, columns=names, filters=filter, schema=SCHEMA) for file in files
    )
