"""What a manifest knows of the photos that overrides name."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.boxes import Size
from wellframed.manifest.rows import columns
from wellframed.manifest.snapshot import Snapshot
from wellframed.manifest.spans import read_part
from wellframed.storage import Store


class KnownPhoto(NamedTuple):
    checksum: str
    size: Size


KnownPhotos = dict[str, KnownPhoto | str]  # by key: the photo, or why it could not be used
KeysById = dict[str, set[str]]


def photos_in_manifest(
    dest: Store, snapshot: Snapshot | None, keys: Collection[str]
) -> KnownPhotos:
    """Keys that the manifest lacks are left out. Only the parts that may hold one are read."""
    wanted, found = pa.array(keys, pa.string()), KnownPhotos()
    for part in snapshot.parts if snapshot else []:
        inside = pc.and_(
            pc.greater_equal(wanted, part.first_key), pc.less_equal(wanted, part.last_key)
        )
        if not inside.true_count:
            continue
        rows = read_part(dest, part, columns("key", "checksum", "width", "height", "error"))
        rows = rows.filter(pc.is_in(rows["key"], wanted.filter(inside)))
        for row in rows.group_by(rows.column_names, use_threads=False).aggregate([]).to_pylist():
            if row["checksum"] is None:
                found.setdefault(row["key"], row["error"])
            else:
                found[row["key"]] = KnownPhoto(row["checksum"], (row["width"], row["height"]))
    return found


def keys_in_manifest(dest: Store, snapshot: Snapshot | None, ids: Collection[str]) -> KeysById:
    parts = snapshot.parts if snapshot and ids else []
    return keys_by_id((read_part(dest, part, columns("key", "id")) for part in parts), ids)


def keys_by_id(tables: Iterable[pa.Table], ids: Collection[str]) -> KeysById:
    """From tables with the columns `key` and `id`. Ids that none of them has are left out."""
    wanted, found = pa.array(ids, pa.string()), KeysById()
    for table in tables:
        for row in table.filter(pc.is_in(table["id"], wanted)).select(["key", "id"]).to_pylist():
            found.setdefault(row["id"], set()).add(row["key"])
    return found
