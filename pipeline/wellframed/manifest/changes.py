"""`read_changes`: what a database or a CDN has to do to follow the catalogue."""

import os
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import WellframedError
from wellframed.manifest.change_log import (
    AFTER,
    BEFORE,
    BOOKKEEPING,
    LOG_SCHEMA,
    difference,
    identities,
    read_deleted,
)
from wellframed.manifest.parquet import Damaged
from wellframed.manifest.rows import among, files_of, without
from wellframed.manifest.schema import SCHEMA
from wellframed.manifest.snapshot import Snapshot, read_history, require_current
from wellframed.manifest.spans import PartReader, read_part, spans_over
from wellframed.settings import S3Access
from wellframed.storage import Store, open_store

_FIRST = ("key", "id", "rendition", "change", "thumbnail", "old_thumbnail")
_OTHERS = [name for name in SCHEMA.names if name not in (*_FIRST, *BOOKKEEPING)]
CHANGES_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in _FIRST),
        *map(SCHEMA.field, _OTHERS),
        ("manifest", pa.string()),
    ]
)
_REMEDY = (
    "load the whole manifest afresh with read_manifest, and follow from the id that "
    "`wellframed manifests` marks as current"
)


def read_changes(
    dest: str | os.PathLike[str], since: str | None = None, *, access: S3Access | None = None
) -> pa.Table:
    """The rows added, changed and removed since the manifest `since`, by default the one before.

    Removed rows come first. A deleted file that no other row names is a removed row with no
    rendition. The current manifest's id, to pass as `since` next time, is in the column `manifest`
    and under that name in the schema's metadata.
    """
    store = open_store(os.fspath(dest), access)
    history = read_history(store, require_current(store))
    kept = [snapshot.id for snapshot in history]
    if since is not None and since not in kept:
        raise WellframedError(
            f"{store.address} no longer keeps a manifest {since} (see keep_days): {_REMEDY}"
        )
    count = 1 if since is None else kept.index(since)
    try:
        logs = [log for at in reversed(range(count)) for log in _logs(store, *history[at : at + 2])]
    except Damaged as error:
        raise WellframedError(f"the changes were lost with a damaged file: {_REMEDY}") from error
    log = pa.concat_tables([LOG_SCHEMA.empty_table(), *logs])
    first, last = (log, log) if count <= 1 else _ends(log)
    before, after = _side(first, BEFORE), _side(last, AFTER)
    rows = _as_changes(log if count <= 1 else difference(before, after))

    deleted = pa.concat_tables(
        read_deleted(store, manifest, only_later=at == count)
        for at, manifest in enumerate(kept[: count + 1])
    )
    deleted = deleted.group_by(["key", "path"], use_threads=False).aggregate([])
    deleted = deleted.filter(pc.invert(among(deleted["path"], rows["old_thumbnail"])))
    deleted = without(deleted, "path", files_of(after))  # made again since
    files = _table(deleted.select(["key"]), "removed", deleted["path"])
    table = pa.concat_tables([files, rows]).drop_columns("manifest")
    table = table.append_column("manifest", pa.repeat(kept[0], len(table)))
    return table.replace_schema_metadata({"manifest": kept[0]})


def _logs(dest: Store, snapshot: Snapshot, previous: Snapshot | None = None) -> Iterator[pa.Table]:
    """A first manifest has no log, nor has one of version 0.1; those are compared row by row."""
    if snapshot.changes is not None:
        yield from (read_part(dest, part, LOG_SCHEMA) for part in snapshot.changes)
        return
    if previous is None and snapshot.previous is not None:
        raise WellframedError(f"the manifest before {snapshot.id} has expired: {_REMEDY}")
    old_parts = previous.parts if previous else []
    before, after = (PartReader(dest, parts, SCHEMA) for parts in (old_parts, snapshot.parts))
    for span in spans_over([*old_parts, *snapshot.parts]):
        yield difference(before.within(span), after.within(span))


def _ends(log: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Each row's first state and its last. Comparing those makes a change that was undone none."""
    numbered = pa.table({"row": identities(log), "at": pa.arange(0, len(log))})
    ends = numbered.group_by("row", use_threads=False).aggregate([("at", "min"), ("at", "max")])
    return log.take(ends["at_min"]), log.take(ends["at_max"])


def _side(log: pa.Table, side: str) -> pa.Table:
    return log.filter(pc.equal(log["side"], side))


def _as_changes(log: pa.Table) -> pa.Table:
    before, after = _side(log, BEFORE), _side(log, AFTER)
    old = pc.index_in(identities(after), identities(before))
    gone = before.filter(pc.invert(among(identities(before), identities(after))))
    changed = after.filter(old.is_valid())
    tables = [
        _table(gone.select(["key", "id", "rendition"]), "removed", gone["thumbnail"]),
        _table(changed, "changed", before["thumbnail"].take(old.drop_null())),
        _table(after.filter(old.is_null()), "added", None),
    ]
    by_key = [(name, "ascending") for name in ("key", "rendition", "id")]
    return pa.concat_tables(table.sort_by(by_key) for table in tables)


def _table(rows: pa.Table, change: str, old_thumbnails: pa.ChunkedArray | None) -> pa.Table:
    given = {name: rows[name] for name in rows.column_names}
    given |= {"change": pa.repeat(change, len(rows)), "old_thumbnail": old_thumbnails}
    columns = [
        pa.nulls(len(rows), field.type) if given.get(field.name) is None else given[field.name]
        for field in CHANGES_SCHEMA
    ]
    return pa.table(columns, schema=CHANGES_SCHEMA)
