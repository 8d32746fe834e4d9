"""The log of imports. It lets one be undone, and lets a run's import wait for its manifest.

An entry holds the overrides that the import replaced, and those that it put in their place.
"""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import WellframedError
from wellframed.manifest.parquet import read_parquet, write_parquet
from wellframed.manifest.snapshot import (
    ID_PATTERN,
    Snapshot,
    id_in,
    new_id,
    read_history,
    time_of,
)
from wellframed.manifest.spans import list_paths
from wellframed.overrides.changes import Changes, StoredOverride, by_pair, to_table
from wellframed.overrides.stored import SCHEMA, read_overrides, update_overrides
from wellframed.overrides.table import Pair
from wellframed.storage import NotFound, Store

IMPORTS, PENDING = "state/imports", "state/pending-imports"


class Entry(NamedTuple):
    before: dict[Pair, StoredOverride]
    after: dict[Pair, StoredOverride]

    @classmethod
    def of(cls, changes: Changes, stored: pa.Table) -> "Entry":
        touched = [*changes.written, *changes.removed]
        found = by_pair(stored, {key for key, _ in touched})
        return cls({pair: found[pair] for pair in touched if pair in found}, changes.written)

    @property
    def pairs(self) -> list[Pair]:
        return list(self.before | self.after)

    def changes_to(self, stored: pa.Table) -> Changes:
        """It leaves alone each override that someone has changed in the meantime."""
        now, changes = by_pair(stored, {key for key, _ in self.pairs}), Changes()
        for pair in self.pairs:
            if now.get(pair) != self.before.get(pair):
                changes.counts["left, as changed since"] += 1
            elif pair in self.after:
                changes.written[pair] = self.after[pair]
                changes.counts["restored"] += 1
            else:
                changes.removed.append(pair)
                changes.counts["removed"] += 1
        return changes

    def apply(self, stored: pa.Table) -> pa.Table:
        return self.changes_to(stored).apply(stored)


def import_now(dest: Store, changes: Changes) -> str | None:
    """Returns the import's id, or None if it changed nothing."""
    identifier = new_id() if changes else None

    def logged(stored: pa.Table) -> pa.Table:
        merged = changes.apply(stored)
        if identifier:  # first, so that no change is ever without its entry
            _write(dest, f"{IMPORTS}/{identifier}.parquet", Entry.of(changes, stored))
        return merged

    update_overrides(dest, logged)
    return identifier


def import_with_manifest(dest: Store, entry: Entry, manifest: str) -> None:
    """Call it before that manifest is published. `finish_imports` then applies it, or drops it."""
    _write(dest, f"{PENDING}/{manifest}.parquet", entry)


def finish_imports(dest: Store, current: Snapshot | None, *, has_lease: bool) -> None:
    """Without the lease, an import whose manifest is not there may be that of a run at work."""
    paths = _paths(dest, PENDING)
    published = {snapshot.id for snapshot in read_history(dest, current)} if paths else set()
    for path in paths:
        if id_in(path) in published:
            try:
                entry = _read(dest, path)
            except NotFound:  # another process has just finished it
                continue
            _write(dest, f"{IMPORTS}/{id_in(path)}.parquet", entry)
            update_overrides(dest, entry.apply)
        if has_lease or id_in(path) in published:
            dest.delete([path])


def list_imports(dest: Store) -> dict[str, Entry]:
    """By id, newest first."""
    return {id_in(path): _read(dest, path) for path in reversed(_paths(dest, IMPORTS))}


def plan_undo(dest: Store, identifier: str | None) -> Changes:
    """With no id, of the last import."""
    paths = [path for path in _paths(dest, IMPORTS) if identifier in (None, id_in(path))]
    if not paths:
        raise WellframedError(
            f"{dest.address} keeps no import {identifier or 'to undo'}: --history lists those of "
            "the last keep_days"
        )
    entry = _read(dest, paths[-1])
    return Entry(entry.after, entry.before).changes_to(read_overrides(dest).table)


def forget_old_imports(dest: Store, keep_days: float) -> None:
    cutoff = datetime.now(UTC) - timedelta(days=keep_days)
    dest.delete(path for path in _paths(dest, IMPORTS) if time_of(path) < cutoff)


def _paths(dest: Store, folder: str) -> list[str]:
    return list_paths(dest, folder, rf"{ID_PATTERN}\.parquet")


def _write(dest: Store, path: str, entry: Entry) -> None:
    sides = [
        to_table(overrides).append_column("side", pa.repeat(side, len(overrides)))
        for side, overrides in entry._asdict().items()
    ]
    write_parquet(dest, path, pa.concat_tables(sides))


def _read(dest: Store, path: str) -> Entry:
    table = read_parquet(dest, path)
    sides = (table.filter(pc.field("side") == side).select(SCHEMA.names) for side in Entry._fields)
    return Entry(*map(by_pair, sides))
