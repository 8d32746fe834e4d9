"""Find again what a lost or damaged pointer or part held."""

from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import WellframedError
from wellframed.layout import POINTER
from wellframed.manifest.cleanup import ledger_paths
from wellframed.manifest.inventory import Inventory
from wellframed.manifest.parquet import Damaged, read_parquet
from wellframed.manifest.rows import among
from wellframed.manifest.schema import SCHEMA
from wellframed.manifest.snapshot import (
    Part,
    Snapshot,
    id_in,
    read_current,
    read_history,
    read_snapshot,
    snapshot_path,
)
from wellframed.manifest.spans import PartReader, Span, snapshot_paths
from wellframed.storage import Store


class Pointer(NamedTuple):
    snapshot: Snapshot
    tag: str | None  # what replaces the pointer's file
    damaged: list[str]  # of the snapshot's two copies


def find_pointer(dest: Store) -> Pointer:
    """The current snapshot, from whichever copy is whole; without a pointer, the newest one."""
    try:
        current, tag = read_current(dest)
    except Damaged:
        current, tag = None, dest.read_tagged(POINTER)[1]
    if current is not None:
        copy = _whole_snapshot(dest, current.id)
        if copy is None:
            return Pointer(current, tag, [snapshot_path(current.id)])
        return Pointer(copy, tag, [] if copy == current else [POINTER])
    for path in reversed(snapshot_paths(dest)):
        if newest := _whole_snapshot(dest, id_in(path)):
            return Pointer(newest, tag, [POINTER])
    raise WellframedError(f"{dest.address} holds no manifest")


def recover_rows(dest: Store, current: Snapshot, part: Part, files: Inventory) -> pa.Table:
    """An earlier manifest's rows in the part's range, where their thumbnails are still live."""
    span = Span(part.first_key, part.last_key + "\0")
    rows = SCHEMA.empty_table()
    for earlier in read_history(dest, current)[1:]:
        with suppress(Damaged):
            rows = PartReader(dest, earlier.parts, SCHEMA).within(span)
            break
    rows = rows.filter(pc.and_not(rows["thumbnail"].is_valid(), files.lost(rows, "thumbnail")))
    for path in ledger_paths(dest):
        with suppress(Damaged):
            superseded = span.select(read_parquet(dest, path))["path"]
            rows = rows.filter(pc.invert(among(rows["thumbnail"], superseded)))
    return rows


def _whole_snapshot(dest: Store, identifier: str) -> Snapshot | None:
    with suppress(Damaged):
        return read_snapshot(dest, identifier)
    return None
