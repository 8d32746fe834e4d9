"""`wellframed overrides`: import, remove or export editors' overrides."""

import argparse
from collections import Counter
from functools import partial

import pyarrow as pa

from wellframed.config import load_settings
from wellframed.errors import WellframedError
from wellframed.manifest.snapshot import Snapshot, read_current
from wellframed.overrides.changes import Changes, Lookups, plan_import, plan_removal
from wellframed.overrides.export import State, training_table, with_states
from wellframed.overrides.history import read_revisions
from wellframed.overrides.imports import finish_imports, import_now, list_imports, plan_undo
from wellframed.overrides.known_photos import keys_in_manifest, photos_in_manifest
from wellframed.overrides.stored import OVERRIDES, read_overrides
from wellframed.overrides.table import read_edits, read_pairs, write_table
from wellframed.planning.run_settings import remembered_settings
from wellframed.settings import CropSettings
from wellframed.sources import open_source
from wellframed.storage import Store, open_parent, open_store
from wellframed.tables.parse import TABLE_SUFFIXES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no option it counts them. Tables are CSV or Parquet, also in a bucket."
    parser.add_argument("dest", metavar="DEST", help="what `wellframed crop` wrote to")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--import", dest="edits", metavar="FILE", help="merge this table into DEST's overrides")
    add("--remove", metavar="FILE|KEY", help="remove those in a table, or all of one photo's")
    add(
        "--undo",
        nargs="?",
        const="",
        metavar="ID",
        help="undo the last import, or this one",
    )
    add("--history", action="store_true", help="list the imports that can still be undone")
    add("--export", metavar="FILE", help="write all overrides, each with its state")
    add("--training-table", metavar="FILE", help="write the editors' crops for `wellframed train`")
    add = parser.add_argument
    add(
        "--reconfirm",
        action="store_true",
        help="with --import: also for photos replaced since",
    )
    add(
        "--overwrite",
        action="store_true",
        help="with --import: replace later changes too",
    )
    add("--config", metavar="FILE", help="the run's settings, for [source] and [dest]")


def run(arguments: argparse.Namespace) -> int:
    for option in ("reconfirm", "overwrite"):
        if getattr(arguments, option) and arguments.edits is None:
            raise WellframedError(f"--{option} goes with --import FILE")
    named = load_settings(CropSettings, arguments.config)
    dest = open_store(arguments.dest, named.dest)
    dest.check_reachable()
    snapshot = read_current(dest)[0]
    finish_imports(dest, snapshot, has_lease=False)
    overrides = read_overrides(dest)
    if snapshot is None and not overrides.exist:
        raise WellframedError(
            f"{dest.address} holds no manifest: a first run takes overrides with `crop --overrides`"
        )
    settings = remembered_settings(snapshot.run_settings, named) if snapshot else named
    if arguments.history:
        for identifier, entry in list_imports(dest).items():
            print(f"{identifier}  overrides changed: {len(entry.pairs):,}")
    elif arguments.edits is None and arguments.remove is None and arguments.undo is None:
        print(_report(arguments, dest, snapshot, settings, overrides.table))
    else:
        changes = _changes(arguments, dest, snapshot, settings, overrides.table)
        imported = import_now(dest, changes)
        print(changes.text())
        if imported:
            print(f"The next `wellframed crop` does these photos again. To undo: --undo {imported}")
    return 0


def _changes(
    arguments: argparse.Namespace,
    dest: Store,
    snapshot: Snapshot | None,
    settings: CropSettings,
    stored: pa.Table,
) -> Changes:
    if arguments.undo is not None:
        return plan_undo(dest, arguments.undo or None)
    lookups = Lookups(
        partial(photos_in_manifest, dest, snapshot),
        partial(keys_in_manifest, dest, snapshot),
        partial(read_revisions, dest),
    )
    if arguments.edits is not None:
        edits = read_edits(arguments.edits, settings.dest)
        options = {"reconfirm": arguments.reconfirm, "overwrite": arguments.overwrite}
        return plan_import(edits, stored, settings, lookups, **options)
    is_table = arguments.remove.lower().endswith(TABLE_SUFFIXES)
    named = read_pairs(arguments.remove, settings.dest) if is_table else arguments.remove
    return plan_removal(stored, named, lookups.keys)


def _report(
    arguments: argparse.Namespace,
    dest: Store,
    snapshot: Snapshot | None,
    settings: CropSettings,
    stored: pa.Table,
) -> str:
    photos = photos_in_manifest(dest, snapshot, set(stored["key"].to_pylist()))
    if arguments.training_table is not None:
        source = snapshot and open_source(snapshot.run_settings.source, settings, dest)
        crops = source and training_table(stored, photos, settings.outputs, source.locate)
        if not crops:
            raise WellframedError(f"no active override in {dest.address} is a crop to learn from")
        _write(arguments.training_table, crops, dest, settings)
        return f"Wrote {len(crops):,} crops to {arguments.training_table}."
    table = with_states(stored, photos, settings.outputs)
    if arguments.export is not None:
        _write(arguments.export, table, dest, settings)
    counts = Counter(table["state"].to_pylist())
    return f"Overrides: {', '.join(f'{counts[state]:,} {state}' for state in State)}."


def _write(address: str, table: pa.Table, dest: Store, settings: CropSettings) -> None:
    store, name = open_parent(address, settings.dest)
    if store.locate(name) == dest.locate(OVERRIDES):
        raise WellframedError(f"{address} is DEST's own copy of the overrides: name another file")
    write_table(address, table, settings.dest)
