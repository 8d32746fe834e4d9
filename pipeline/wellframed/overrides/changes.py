"""Check an editor's table against the catalogue, and merge it with the overrides that DEST has."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.boxes import Box, misplaced
from wellframed.errors import WellframedError
from wellframed.manifest.rows import pairs
from wellframed.overrides.conflicts import NO_OVERRIDE, History, Pair
from wellframed.overrides.known_photos import KeysById, KnownPhoto, KnownPhotos
from wellframed.overrides.override import Action, Override
from wellframed.overrides.stored import MOST_OVERRIDES, SCHEMA
from wellframed.overrides.table import Edit, Edits, Reference, describe, references_in, text_of
from wellframed.settings import CropSettings, Rendition
from wellframed.tables.parse import Rows

StoredOverride = tuple[Override, str]  # with the checksum of the bytes that it holds for

_MAX_NAMED = 20  # skipped rows in one message


class Lookups(NamedTuple):
    """What an import needs to know of the catalogue."""

    photos: Callable[[set[str]], KnownPhotos]  # by key
    keys: Callable[[set[str]], KeysById]
    history: Callable[[], History]


@dataclass
class Changes:
    written: dict[Pair, StoredOverride] = field(default_factory=dict)
    removed: list[Pair] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    for_other_bytes: int = 0
    of_another_ratio: int = 0  # boxes for one size, which their editor may have meant as the crop
    skipped: list[str] = field(default_factory=list)  # each such row's line, and the reason
    conflicts: int = 0
    # What DEST had when these rows were checked for conflicts.
    expected: dict[Pair, StoredOverride | None] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.written or self.removed)

    def apply(self, table: pa.Table) -> pa.Table:
        """DEST's table with these changes. It need not be the one that they were planned on."""
        now = by_pair(table, {key for key, _ in self.expected})
        for pair, expected in self.expected.items():
            if now.get(pair) != expected:
                raise WellframedError(f"an import has just changed {describe(pair)}: try again")
        touched = [*self.written, *self.removed]
        keys, renditions = (pa.array([pair[at] for pair in touched], pa.string()) for at in (0, 1))
        replaced = pc.is_in(pairs(table["key"], table["rendition"]), pairs(keys, renditions))
        merged = pa.concat_tables([table.filter(pc.invert(replaced)), to_table(self.written)])
        if len(merged) > MOST_OVERRIDES:
            raise WellframedError(f"DEST would be over the limit of {MOST_OVERRIDES:,} overrides")
        return merged.sort_by([("key", "ascending"), ("rendition", "ascending")])

    def skip(self, line: str, reason: str) -> None:
        self.counts["skipped"] += 1
        self.skipped.append(f"Skipped {line}: {reason}.")

    def text(self) -> str:
        counts = ", ".join(f"{count:,} {name}" for name, count in self.counts.items())
        line = f"Overrides: {counts or 'the table has none'}."
        if self.of_another_ratio:
            line += f" Regions to keep, for not having the size's ratio: {self.of_another_ratio:,}."
        if self.for_other_bytes:
            line += (
                f" Not applied, as the photo has changed since: {self.for_other_bytes:,}. If they "
                "still suit, import them with `wellframed overrides --reconfirm`."
            )
        lines = [line, *self.skipped[:_MAX_NAMED]]
        if len(self.skipped) > _MAX_NAMED:
            lines.append(f"Skipped {len(self.skipped) - _MAX_NAMED:,} more rows.")
        if self.conflicts:
            lines.append(
                "A new review page shows the later changes. To replace them, import the table with "
                "`wellframed overrides --overwrite`."
            )
        return "\n".join(lines)


def to_table(overrides: Mapping[Pair, StoredOverride]) -> pa.Table:
    rows = [
        (*pair, str(override.action), *(override.box or [None] * 4), checksum)
        for pair, (override, checksum) in overrides.items()
    ]
    return pa.table(list(zip(*rows, strict=True)), schema=SCHEMA) if rows else SCHEMA.empty_table()


def by_pair(table: pa.Table, keys: Collection[str] | None = None) -> dict[Pair, StoredOverride]:
    """The table's overrides, or only those of the photos with these keys."""
    if keys is not None:
        table = table.filter(pc.is_in(table["key"], pa.array(keys, pa.string())))
    return {
        (key, rendition): (Override(Action(action), None if None in box else Box(*box)), checksum)
        for key, rendition, action, *box, checksum in zip(*table.to_pydict().values(), strict=True)
    }


def plan_import(
    edits: Edits,
    stored: pa.Table,
    settings: CropSettings,
    lookups: Lookups,
    *,
    reconfirm: bool = False,
    overwrite: bool = False,
) -> Changes:
    """Refuses the first wrong row, and skips the rows that the catalogue has overtaken.

    With `reconfirm`, all rows hold for the photos' present bytes. A row that DEST already has is
    otherwise left alone. So a table that is imported every night neither carries an override over
    to a replaced photo, nor fails once a photo is taken down. `overwrite` ignores conflicts.
    """
    changes = Changes()
    wanted = _resolve(edits, lookups, changes)
    keys = {key for key, _ in wanted}
    existing, photos = by_pair(stored, keys), lookups.photos(keys)
    history = lookups.history() if any(edit.base for edit in edits.edits) else {}
    for pair, edit in wanted.items():
        override, checksum = existing.get(pair, (NO_OVERRIDE, None))
        photo = photos.get(pair[0])
        is_suspended = isinstance(photo, KnownPhoto) and photo.checksum != checksum
        if edit.override == override == NO_OVERRIDE:
            changes.counts["not there to remove"] += 1
            continue
        is_stored = edit.override == override and edit.checksum in (None, checksum)
        if is_stored and not (reconfirm and is_suspended):
            changes.counts["as before"] += 1
            changes.for_other_bytes += is_suspended
            continue
        if edit.base and not (overwrite or is_stored):
            if edit.base.conflicts_with(pair, override, history):
                changes.conflicts += 1
                reason = f"the override of {describe(pair)} has changed since this edit was made"
                changes.skip(edits.line_of(edit), f"{reason} (now: {text_of(override)})")
                continue
            changes.expected[pair] = existing.get(pair)
        if edit.override == NO_OVERRIDE:
            changes.removed.append(pair)
            changes.counts["removed"] += 1
            continue
        if problem := _problem_with(pair, photo, settings.outputs):
            if edit.checksum is None:
                raise edits.refusal(edit, problem)
            # A checksum comes from a manifest, so the row is no typing error: it is out of date.
            changes.skip(edits.line_of(edit), problem)
            continue
        assert isinstance(photo, KnownPhoto)
        made_on = photo.checksum if reconfirm else edit.checksum or photo.checksum
        if made_on == photo.checksum:
            _check_box(edits, edit, photo)
            if pair[1] and edit.override.action is Action.BOX:
                is_crop = edit.override.fixes(settings.outputs[pair[1]], photo.size)
                changes.of_another_ratio += not is_crop
        else:
            changes.for_other_bytes += 1
            if checksum == photo.checksum:  # an old table must not undo a later edit
                changes.counts["passed over"] += 1
                continue
        changes.written[pair] = edit.override, made_on
        changes.counts["added" if override == NO_OVERRIDE else "changed"] += 1
    return changes


def plan_removal(
    stored: pa.Table, named: Rows | str, find_keys: Callable[[set[str]], KeysById]
) -> Changes:
    """A key, or a table with no `rendition` column, stands for all of a photo's overrides."""
    existing: dict[str, list[Pair]] = {}
    for pair in zip(stored["key"].to_pylist(), stored["rendition"].to_pylist(), strict=True):
        existing.setdefault(pair[0], []).append(pair)
    is_exact = isinstance(named, Rows) and "rendition" in named.table.column_names
    references = references_in(named) if isinstance(named, Rows) else [Reference(named, None, None)]
    keys_by_id = find_keys({one.id for one in references if one.id})
    removed: set[Pair] = set()
    for row, (key, identifier, rendition) in enumerate(references):
        found = [
            pair
            for one in (keys_by_id.get(identifier, ()) if identifier else [key or ""])
            for pair in existing.get(one, [])
            if pair[1] == rendition or not is_exact
        ]
        if not found:
            place = f"{named.where(row)}: " if isinstance(named, Rows) else ""
            name = key or identifier or ""
            what = describe((name, rendition)) if is_exact else repr(name)
            raise WellframedError(f"{place}there is no override for {what}")
        removed.update(found)
    return Changes(removed=list(removed), counts=Counter(removed=len(removed)))


def _resolve(edits: Edits, lookups: Lookups, changes: Changes) -> dict[Pair, Edit]:
    """The edits by the key and rendition that they would be stored under."""
    keys_by_id = lookups.keys({edit.reference.id for edit in edits.edits if edit.reference.id})
    wanted: dict[Pair, Edit] = {}
    for edit in edits.edits:
        key, identifier, rendition = edit.reference
        if key is None:
            keys = sorted(keys_by_id.get(identifier or "", ()))
            if len(keys) > 1:
                reason = f"the id {identifier!r} belongs to both {keys[0]!r} and {keys[1]!r}"
                raise edits.refusal(edit, f"{reason}; name the photo by its key")
            if not keys:  # a photo that is taken down leaves no trace of its id
                changes.skip(edits.line_of(edit), f"no photo has the id {identifier!r}")
                continue
            [key] = keys
        pair = key, rendition
        first = wanted.setdefault(pair, edit)
        if (first.override, first.checksum) != (edit.override, edit.checksum):
            reason = f"{edits.line_of(first)} has another override for {describe(pair)}"
            raise edits.refusal(edit, reason)
    return wanted


def _problem_with(
    pair: Pair, photo: KnownPhoto | str | None, renditions: Mapping[str, Rendition]
) -> str | None:
    key, rendition = pair
    if rendition is not None and rendition not in renditions:
        sizes = ", ".join(renditions)
        return f"for {key!r}, there is no size {rendition!r}; use {sizes}, or none for all"
    if rendition is not None and renditions[rendition].is_width_only:
        return f"for {key!r}, the size {rendition!r} has only a width, and is never cropped"
    if photo is None:
        hint = "" if key.isascii() else "; accents have two encodings, so copy the manifest's key"
        return f"the catalogue has no photo with the key {key!r}{hint}"
    return f"{key!r} cannot be cropped: {photo}" if isinstance(photo, str) else None


def _check_box(edits: Edits, edit: Edit, photo: KnownPhoto) -> None:
    box = edit.override.box
    if box and (wrong := misplaced(np.array([box], float), photo.size)):
        raise edits.refusal(edit, f"the {wrong[1]}")
