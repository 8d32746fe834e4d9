"""Check DEST against its manifest, and mend what is found. It holds one part at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import WellframedError
from wellframed.layout import POINTER
from wellframed.manifest.added import added_paths
from wellframed.manifest.cleanup import clean_up, delete_files, ledger_paths
from wellframed.manifest.commit import Draft
from wellframed.manifest.inventory import Inventory
from wellframed.manifest.journal import claim_paths, journal_paths, write_claim
from wellframed.manifest.lease import Lease, read_holder
from wellframed.manifest.names import OUR_FILES, key_hash, key_hashes_in
from wellframed.manifest.parquet import Damaged, read_parquet
from wellframed.manifest.recovery import find_pointer, recover_rows
from wellframed.manifest.rows import among, files_of
from wellframed.manifest.schema import FILE_COLUMNS, FILES_SCHEMA, SCHEMA
from wellframed.manifest.snapshot import Part, Snapshot, new_id, snapshot_path
from wellframed.manifest.spans import read_part
from wellframed.manifest.takedowns import read_tombstones
from wellframed.overrides.stored import read_overrides
from wellframed.planning.guards import removal_objection
from wellframed.planning.run_settings import remembered_settings
from wellframed.settings import CropSettings
from wellframed.sources import PHOTO_SCHEMA, ListingCounts, open_source
from wellframed.storage import NotFound, Store, printable

FINDINGS = {
    "pointer": "Pointers that are lost or damaged",
    "parts": "Manifest parts that are lost or damaged",
    "state": "Damaged files in state/",
    "thumbnails": "Thumbnails that are lost or cut short",
    "maps": "Maps that are lost",
    "sources": "Listed photos that have crops, but are gone from their store",
    "unaccounted": "Files of wellframed's that nothing accounts for",
}
_EXAMPLES = 5


@dataclass
class Report:
    manifest: str
    photos: int
    files: int
    counts: Counter[str] = field(default_factory=Counter)  # by the keys of FINDINGS
    examples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    repaired: bool = False

    def add(self, finding: str, names: Iterable[str]) -> None:
        for name in names:
            self.counts[finding] += 1
            if self.counts[finding] <= _EXAMPLES:
                self.examples[finding].append(name)

    def text(self) -> str:
        lines = [f"Manifest {self.manifest}: {self.photos:,} photos, {self.files:,} files."]
        for finding, count in self.counts.items():
            lines.append(f"{FINDINGS[finding]}: {count:,}")
            lines += [f"  {printable(name)}" for name in self.examples[finding]]
        if not self.counts:
            lines.append("All is in order.")
        elif self.repaired:
            lines.append("Repaired. The next `wellframed crop` makes again whatever was lost.")
        else:
            lines.append("Nothing was changed. --repair mends these.")
        return "\n".join(lines)


def verify(
    dest: Store, named: CropSettings, *, repair: bool = False, allow_removals: bool = False
) -> Report:
    """`named` gives the way to the stores, and the limits on removals."""
    find_pointer(dest)  # so that nothing is written to a folder that is no DEST
    with Lease(dest, new_id()) if repair else nullcontext() as lease:
        at_start = _state_of(dest)
        check = _Check(dest, named)
        if lease is not None and check.report.counts:
            check.repair(lease, allow_removals)
        elif check.report.counts and _state_of(dest) != at_start:
            raise WellframedError(f"a run changed {dest.address} meanwhile: try again")
    read_overrides(dest)  # raises if they are damaged, which only a backup can mend
    return check.report


def _state_of(dest: Store) -> tuple[str | None, str | None]:
    return read_holder(dest)[1], find_pointer(dest).tag


class _Check:
    def __init__(self, dest: Store, named: CropSettings) -> None:
        self._dest, self._named = dest, named
        self.pointer = find_pointer(dest)
        self._current = current = self.pointer.snapshot
        self._settings = remembered_settings(current.run_settings, named)
        self._source = open_source(current.run_settings.source, self._settings, dest)
        self._files = Inventory(dest)
        self.report = Report(current.id, current.photos, len(self._files))
        self.report.add("pointer", self.pointer.damaged)
        self._damaged_state = list(self._check_state())
        self.report.add("state", self._damaged_state)
        self._taken_down = [tombstone.key for tombstone in read_tombstones(dest)]
        self._recovered: dict[str, pa.Table] = {}  # by the path of a damaged part
        cropped = [self._check_part(part) for part in current.parts]
        keys = pa.chunked_array(cropped, pa.string())
        unknown = {
            name: pa.nulls(len(keys), PHOTO_SCHEMA.field(name).type) for name in ("size", "version")
        }
        self._gone = self._source.absent(pa.table({"key": keys, **unknown}))
        self.report.add("sources", self._gone.to_pylist())
        for paths in self._unaccounted():
            self.report.add("unaccounted", paths.to_pylist())

    def repair(self, lease: Lease, allow_removals: bool) -> None:
        dest, current, tag = self._dest, self._current, self.pointer.tag
        refusal = removal_objection(self._source, self._gone, current.photos, self._named)
        if refusal and not allow_removals:
            raise WellframedError(refusal)
        dest.delete(self._damaged_state)
        if self.pointer.damaged:
            dest.write(snapshot_path(current.id), current.to_json(), durable=True)
            dest.swap(POINTER, current.to_json(), tag)
            tag = dest.read_tagged(POINTER)[1]
        if self.report.counts.keys() & {"parts", "thumbnails", "maps", "sources"}:
            current = self._mended().publish(current.run_settings, current, tag, lease)
        clean_up(dest, current, self._settings.keep_days, lease)
        self._clear_unaccounted(lease, current)
        self.report.manifest, self.report.repaired = current.id, True

    def _check_state(self) -> Iterator[str]:
        """Accounts for the files that it names, and yields those of its own that are damaged."""
        # A run moves names from claims to the journal to the ledger, so read them in that order.
        for find_paths in (added_paths, claim_paths, journal_paths, ledger_paths):
            for path in find_paths(self._dest):
                try:
                    with suppress(NotFound):
                        table = read_parquet(self._dest, path)
                        self._files.account_for(files_of(table)["path"])
                        if find_paths is added_paths:  # with stable names, `add` overwrites files
                            self._files.allow_any_length(table["thumbnail"].drop_null())
                except (Damaged, KeyError):
                    yield path

    def _check_part(self, part: Part) -> pa.Array:
        """Returns the keys of its photos that have a crop."""
        try:
            rows = read_part(self._dest, part, SCHEMA)
        except Damaged:
            self.report.add("parts", [part.path])
            rows = recover_rows(self._dest, self._current, part, self._files)
            self._recovered[part.path] = rows
        self._files.account_for(files_of(rows)["path"])
        rows = rows.filter(pc.invert(among(rows["key"], self._taken_down)))
        for column in FILE_COLUMNS:
            lost = pc.unique(rows[column].filter(self._files.lost(rows, column)))
            self.report.add("thumbnails" if column == "thumbnail" else "maps", lost.to_pylist())
        return pc.unique(rows["key"].filter(pc.equal(rows["status"], "ok")))

    def _unaccounted(self) -> Iterator[pa.Array]:
        for paths in self._files.unaccounted(self._dest):
            yield paths.filter(pc.match_substring_regex(paths, OUR_FILES))

    def _mended(self) -> Draft:
        draft = Draft(self._dest, logs_changes=not self._recovered)
        for part in self._current.parts:
            rows = self._recovered.get(part.path)
            rows = read_part(self._dest, part, SCHEMA) if rows is None else rows
            staying = rows.filter(pc.invert(among(rows["key"], self._gone)))
            draft.add(self._files.without_lost_files(staying), rows)
        return draft

    def _clear_unaccounted(self, lease: Lease, current: Snapshot) -> None:
        """The files of lost rows may be on live pages, so they are left for the next run."""
        keys = self._keys_of_damaged_parts()
        for paths in self._unaccounted():
            owners = pa.array(map(keys.get, key_hashes_in(paths).to_pylist()), pa.string())
            files = pa.table([owners, paths], schema=FILES_SCHEMA)
            delete_files(self._dest, files.filter(owners.is_null()), lease, current)
            if len(claimed := files.drop_null()):
                write_claim(self._dest, claimed)

    def _keys_of_damaged_parts(self) -> dict[str, str]:
        """SOURCE's keys in their ranges, by the hash that files' names hold."""
        damaged = [part for part in self._current.parts if part.path in self._recovered]
        return {
            key_hash(key): key
            for photos in (self._source.photos(ListingCounts()) if damaged else ())
            for key in photos["key"].to_pylist()
            if any(part.first_key <= key <= part.last_key for part in damaged)
        }
