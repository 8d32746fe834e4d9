"""Delete the thumbnails, maps and manifests whose time is up.

A run deletes no file for being found in DEST. It must be in the ledger of retired files, which
gets its paths only from manifests, journals and workers' claims, and the current manifest must
not name it, nor a journal or an `add` that can still be taken up. It then goes at once if its photo
has left the catalogue, or else after `keep_days`.
"""

import posixpath
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.layout import MANIFESTS, OUTPUT_FOLDERS
from wellframed.manifest.added import read_added
from wellframed.manifest.change_log import FOLDER, log_deleted
from wellframed.manifest.journal import (
    RANDOM_NAME,
    claim_paths,
    journal_paths,
    journals_from,
    read_claims,
)
from wellframed.manifest.lease import Lease, OtherRun
from wellframed.manifest.parquet import read_parquet, write_parquet
from wellframed.manifest.rows import columns, files_of, present, without
from wellframed.manifest.schema import FILE_COLUMNS, FILES_SCHEMA
from wellframed.manifest.snapshot import (
    ID_PATTERN,
    Part,
    Snapshot,
    new_id,
    read_current,
    read_history,
    time_of,
)
from wellframed.manifest.spans import PartReader, find_parts, list_paths, spans_over
from wellframed.storage import Store

RETIRED = "state/retired"
TAKEDOWN_DUE = "state/takedown-due"  # there from before a photo leaves until its files are gone
SUMMARIES = "runs"
NAMING_FILES = columns("key", "version", "status", *FILE_COLUMNS)

_DELETE_BATCH = 5000


def retire(dest: Store, when: str, files: pa.Table) -> None:
    """Enter files in the ledger. Their time starts at the id `when`."""
    if len(files):
        write_parquet(dest, f"{RETIRED}/{when}/{uuid.uuid4().hex}.parquet", files)


def ledger_paths(dest: Store) -> list[str]:
    return list_paths(dest, RETIRED, f"{ID_PATTERN}/{RANDOM_NAME}")


def clean_up(dest: Store, current: Snapshot, keep_days: float, lease: Lease) -> int:
    """Returns how many thumbnails and maps it deleted. Killed midway, it can be run again."""
    lease.confirm()
    if read_current(dest)[0] != current:
        raise OtherRun(f"another run published to {dest.address}, so this one gives way")
    unfinished = _retire_leftovers(dest, current, keep_days)
    cutoff = datetime.now(UTC) - timedelta(days=keep_days)
    _delete_manifests(dest, current, cutoff)  # first, so that none outlives its thumbnails
    summaries = list_paths(dest, SUMMARIES, rf"{ID_PATTERN}\.json")
    dest.delete(path for path in summaries if time_of(path) < cutoff)

    ledger = ledger_paths(dest)
    expired = [path for path in ledger if time_of(path) < cutoff]
    if not expired and dest.stat(TAKEDOWN_DUE) is None:
        return 0
    kept = [path for path in ledger if time_of(path) >= cutoff]
    deleted = _sweep(dest, current, unfinished, expired, kept, lease)
    dest.delete([*expired, TAKEDOWN_DUE])
    return deleted


def _retire_leftovers(dest: Store, current: Snapshot, keep_days: float) -> list[Part]:
    """Killed runs and dead workers leave files that no manifest may name.

    Returns the parts of the journals that stay.
    """
    unfinished: list[Part] = []
    journals: list[str] = []
    for _, group in groupby(journal_paths(dest), posixpath.dirname):
        paths = list(group)
        parts = _resumable(dest, current, paths, keep_days)
        unfinished += parts
        journals += [] if parts else paths
    claims = claim_paths(dest)
    if not claims and not journals:
        return unfinished
    when = new_id()
    if claims:
        retire(dest, when, read_claims(dest, claims))
    for path in journals:
        retire(dest, when, files_of(read_parquet(dest, path, NAMING_FILES.names)))
    dest.write(TAKEDOWN_DUE, b"", durable=True)  # their photos may have been deleted since
    dest.delete([*claims, *journals])
    return unfinished


def _resumable(
    dest: Store, current: Snapshot, paths: Sequence[str], keep_days: float
) -> list[Part]:
    """One journal's parts; none if no run can take it up, or if it holds a deleted photo."""
    age = datetime.now(UTC) - max(map(time_of, paths))
    if not paths[0].startswith(journals_from(current)) or age > timedelta(days=keep_days):
        return []
    parts = find_parts(dest, paths)
    journal, manifest = (PartReader(dest, some, NAMING_FILES) for some in (parts, current.parts))
    for span in spans_over([*current.parts, *parts]):
        if len(without(present(journal.within(span)), "key", present(manifest.within(span)))):
            return []
    return parts


def _delete_manifests(dest: Store, current: Snapshot, cutoff: datetime) -> None:
    """A manifest's time starts when the next one replaces it."""
    paths = list_paths(
        dest, MANIFESTS, rf"{ID_PATTERN}/(manifest\.json|(part-\d+|{FOLDER}/[\w-]+)\.parquet)"
    )
    old = [path for path in paths if time_of(path) < cutoff and current.id not in path]
    if not old:
        return
    history = read_history(dest, current)
    kept = {snapshot.previous for snapshot in history if time_of(snapshot.id) >= cutoff}
    old = [path for path in old if path.split("/")[1] not in kept]
    dest.delete(path for path in old if path.endswith(".json"))  # from here on, it is not listed
    dest.delete(path for path in old if path.endswith(".parquet"))


def _sweep(
    dest: Store,
    current: Snapshot,
    unfinished: Sequence[Part],
    expired: Sequence[str],
    kept: Sequence[str],
    lease: Lease,
) -> int:
    live, just_added = [*current.parts, *unfinished], files_of(read_added(dest))
    expired_parts, kept_parts = find_parts(dest, expired), find_parts(dest, kept)
    in_use = PartReader(dest, live, NAMING_FILES)
    old_ledger = PartReader(dest, expired_parts, FILES_SCHEMA)
    young_ledger = PartReader(dest, kept_parts, FILES_SCHEMA)
    deleted, taken_down = 0, []
    for span in spans_over([*live, *expired_parts, *kept_parts]):
        old, young = old_ledger.within(span), young_ledger.within(span)
        if not len(old) and not len(young):
            continue
        rows = in_use.within(span)
        gone = without(young, "key", present(rows))
        # A file can be retired, made again and retired again: its latest entry counts.
        due = pa.concat_tables([without(old, "path", young), gone])
        due = without(due, "path", pa.concat_tables([files_of(rows), just_added]))
        deleted += delete_files(dest, due, lease, current)
        taken_down.append(gone.select(["key"]))
    if any(map(len, taken_down)):
        _forget(dest, kept, pa.concat_tables(taken_down))
    return deleted


def output_paths(files: pa.Table) -> pa.Array:
    """Only these are ever deleted, whatever a damaged record may name."""
    paths = pc.unique(files["path"])
    return paths.filter(pc.match_substring_regex(paths, f"^({'|'.join(OUTPUT_FOLDERS)})/"))


def delete_files(dest: Store, files: pa.Table, lease: Lease, current: Snapshot) -> int:
    paths = output_paths(files)
    if len(paths):
        log_deleted(dest, current.id, files, is_new=current.id in lease.published)
    for start in range(0, len(paths), _DELETE_BATCH):
        lease.confirm()
        dest.delete(paths.slice(start, _DELETE_BATCH).to_pylist())
    return len(paths)


def _forget(dest: Store, ledger: Sequence[str], photos: pa.Table) -> None:
    """Drop the photos from the ledger, so that their files are not deleted a second time."""
    for path in ledger:
        entries = read_parquet(dest, path)
        left = without(entries, "key", photos)
        if not len(left):
            dest.delete([path])
        elif len(left) < len(entries):
            write_parquet(dest, path, left)
