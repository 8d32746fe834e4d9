"""Check an editor's table against the catalogue, and merge it with the overrides that DEST has."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.boxes import Box, misplaced
from wellframed.errors import WellframedError
from wellframed.manifest.rows import pairs
from wellframed.overrides.known_photos import KnownPhoto, KnownPhotos
from wellframed.overrides.override import Action, Override
from wellframed.overrides.stored import MOST_OVERRIDES, SCHEMA
from wellframed.overrides.table import Edit, Edits, Pair, describe, pairs_in
from wellframed.settings import Rendition
from wellframed.tables.parse import Rows

StoredOverride = tuple[Override, str]  # with the checksum of the bytes that it holds for


@dataclass
class Changes:
    written: dict[Pair, StoredOverride] = field(default_factory=dict)
    removed: list[Pair] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    for_other_bytes: int = 0
    of_another_ratio: int = 0  # boxes for one size, which their editor may have meant as the crop

    def __bool__(self) -> bool:
        return bool(self.written or self.removed)

    def apply(self, table: pa.Table) -> pa.Table:
        """DEST's table with these changes. It need not be the one that they were worked out on."""
        touched = [*self.written, *self.removed]
        keys, renditions = (pa.array([pair[at] for pair in touched], pa.string()) for at in (0, 1))
        goes = pc.is_in(pairs(table["key"], table["rendition"]), pairs(keys, renditions))
        merged = pa.concat_tables([table.filter(pc.invert(goes)), to_table(self.written)])
        if len(merged) > MOST_OVERRIDES:
            raise WellframedError(f"DEST would be over the limit of {MOST_OVERRIDES:,} overrides")
        return merged.sort_by([("key", "ascending"), ("rendition", "ascending")])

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
        return line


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
    renditions: Mapping[str, Rendition],
    find_photos: Callable[[set[str]], KnownPhotos],
    *,
    reconfirm: bool = False,
) -> Changes:
    """Refuses the first wrong row. With `reconfirm`, all rows hold for the photos' present bytes.

    A row that DEST already has is otherwise left alone. So a table that is imported every night
    neither carries an override over to a replaced photo, nor fails once a photo is taken down.
    """
    keys = {key for key, _ in edits.by_pair}
    existing = by_pair(stored, keys)
    photos, changes = find_photos(keys), Changes()
    for pair, edit in edits.by_pair.items():
        override, checksum = existing.get(pair, (None, None))
        photo = photos.get(pair[0])
        if edit.override.action is Action.REMOVE:
            changes.removed += [pair] if override else []
            changes.counts["removed" if override else "not there to remove"] += 1
            continue
        is_stored = edit.override == override and edit.checksum in (None, checksum)
        is_suspended = isinstance(photo, KnownPhoto) and photo.checksum != checksum
        if is_stored and not (reconfirm and is_suspended):
            changes.counts["as before"] += 1
            changes.for_other_bytes += is_suspended
            continue
        photo = _checked_photo(edits, edit, pair, photo, renditions)
        made_on = photo.checksum if reconfirm else edit.checksum or photo.checksum
        if made_on == photo.checksum:
            _check_box(edits, edit, photo)
            if pair[1] and edit.override.action is Action.BOX:
                changes.of_another_ratio += not edit.override.fixes(renditions[pair[1]], photo.size)
        else:
            changes.for_other_bytes += 1
            if checksum == photo.checksum:  # an old table must not undo a later edit
                changes.counts["passed over"] += 1
                continue
        changes.written[pair] = edit.override, made_on
        changes.counts["changed" if override else "added"] += 1
    return changes


def plan_removal(stored: pa.Table, named: Rows | str) -> Changes:
    """A key, or a table with no `rendition` column, stands for all of a photo's overrides."""
    existing: dict[str, list[Pair]] = {}
    for pair in zip(stored["key"].to_pylist(), stored["rendition"].to_pylist(), strict=True):
        existing.setdefault(pair[0], []).append(pair)
    is_exact = isinstance(named, Rows) and "rendition" in named.table.column_names
    removed: set[Pair] = set()
    for row, pair in enumerate(pairs_in(named) if isinstance(named, Rows) else [(named, None)]):
        found = [other for other in existing.get(pair[0], []) if other == pair or not is_exact]
        if not found:
            place = f"{named.where(row)}: " if isinstance(named, Rows) else ""
            what = describe(pair) if is_exact else repr(pair[0])
            raise WellframedError(f"{place}there is no override for {what}")
        removed.update(found)
    return Changes(removed=list(removed), counts=Counter(removed=len(removed)))


def _checked_photo(
    edits: Edits,
    edit: Edit,
    pair: Pair,
    photo: KnownPhoto | str | None,
    renditions: Collection[str],
) -> KnownPhoto:
    key, rendition = pair
    if rendition is not None and rendition not in renditions:
        sizes = ", ".join(renditions)
        raise edits.refusal(edit, f"there is no size {rendition!r}; use {sizes}, or none for all")
    if photo is None:
        hint = "" if key.isascii() else "; accents have two encodings, so copy the manifest's key"
        raise edits.refusal(edit, f"the catalogue has no photo with the key {key!r}{hint}")
    if isinstance(photo, str):
        raise edits.refusal(edit, f"{key!r} cannot be cropped: {photo}")
    return photo


def _check_box(edits: Edits, edit: Edit, photo: KnownPhoto) -> None:
    box = edit.override.box
    if box and (wrong := misplaced(np.array([box], float), photo.size)):
        raise edits.refusal(edit, f"the {wrong[1]}")
