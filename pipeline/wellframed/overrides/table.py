"""Overrides as editors write them, in a CSV or Parquet table."""

import csv
import io
import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wellframed.boxes import Box
from wellframed.errors import WellframedError
from wellframed.manifest.parquet import parquet_bytes
from wellframed.manifest.snapshot import ID_PATTERN
from wellframed.overrides.conflicts import NO_OVERRIDE, Base
from wellframed.overrides.conflicts import Pair as Pair
from wellframed.overrides.override import Action, Override
from wellframed.overrides.stored import MOST_OVERRIDES
from wellframed.settings import S3Access
from wellframed.storage import open_parent
from wellframed.tables.numbers import CORNERS, boxes_in
from wellframed.tables.parse import PARQUET_SUFFIXES, Rows, parse_table

MOST_BYTES = 128 * 2**20

# What a spreadsheet would take for a formula, a number or a date.
_NOT_TEXT = re.compile(r"'*([=+\-@\s]|[0-9.,/:eE%-]+$)")
_ACTIONS = {**{str(action): action for action in Action}, "": Action.BOX}
_ACTIONS |= dict.fromkeys(["dontcrop", "donotcrop", "nocrop"], Action.WHOLE)
# Ignoring one of these columns because it has another name would set a crop for every size, turn a
# region into a crop, or apply a crop to a replaced photo.
_OTHER_NAMES = {
    "rendition": {"size", "sizes", "sizename", "variant"},
    "action": {"kind", "mode", "type", "override", "keep", "dontcrop"},
    "checksum": set(),
}
_WIDEST_PHOTO = 2**31 - 1
_STORED_OVERRIDE = re.compile(r"whole|(box|keep) \d+,\d+,\d+,\d+")
_NONE = "none"  # in the `replaces` column


class Reference(NamedTuple):
    """The photo, by its key or else its id, and the rendition that a row is for."""

    key: str | None
    id: str | None
    rendition: str | None


class Edit(NamedTuple):
    reference: Reference
    override: Override
    checksum: str | None
    base: Base | None  # None replaces whatever DEST has
    row: int


class Edits(NamedTuple):
    edits: list[Edit]
    rows: Rows

    def refusal(self, edit: Edit, reason: str) -> WellframedError:
        return WellframedError(f"{self.rows.where(edit.row)}: {reason}")

    def line_of(self, edit: Edit) -> str:
        return self.rows.where(edit.row).removeprefix(f"{self.rows.file}, ")


def read_edits(address: str, access: S3Access | None = None) -> Edits:
    """The table's rows, checked as far as that goes without the photos."""
    texts = ["action", "checksum", "replaces", "as_of"]
    rows = _read(address, ["rendition", *CORNERS, *texts], access)
    boxes = boxes_in(rows, required=False).tolist()
    cells = zip(references_in(rows), boxes, *(_cells(rows, name) for name in texts), strict=True)
    edits = []
    for row, (reference, box, action, checksum, replaces, as_of) in enumerate(cells):
        try:
            override, base = _override(action, box), _base(replaces, as_of)
            edits.append(Edit(reference, override, _checksum(checksum), base, row))
        except WellframedError as error:
            raise WellframedError(f"{rows.where(row)}: {error}") from None
    return Edits(edits, rows)


def read_pairs(address: str, access: S3Access | None = None) -> Rows:
    """Only which photos and renditions the table names."""
    return _read(address, ["rendition"], access)


def references_in(rows: Rows) -> list[Reference]:
    """Beside a key, an id is only a note."""
    has_keys = all(_cells(rows, "key"))
    ids = [""] * len(rows.table) if has_keys else _cells(rows, "id")
    cells = zip(_cells(rows, "key"), ids, _cells(rows, "rendition"), strict=True)
    references = []
    for row, (key, identifier, name) in enumerate(cells):
        if not key and not identifier:
            column = "key" if "key" in rows.table.column_names else "id"
            raise WellframedError(f"{rows.where(row)}: the {column} is empty")
        rendition = None if name == "*" else name or None
        references.append(Reference(key or None, None if key else identifier, rendition))
    return references


def text_of(override: Override) -> str:
    """As the `replaces` column spells it."""
    return _NONE if override == NO_OVERRIDE else str(override)


def describe(pair: Pair) -> str:
    key, rendition = pair
    return f"{key!r} in {'all sizes' if rendition is None else f'size {rendition!r}'}"


def write_table(address: str, table: pa.Table, access: S3Access | None = None) -> None:
    """Parquet or CSV, by the name's ending."""
    if not address.lower().endswith((".csv", *PARQUET_SUFFIXES)):
        raise WellframedError(f"{address}: the name has to end in .csv or .parquet")
    store, name = open_parent(address, access)
    store.write(name, _csv(table) if name.lower().endswith(".csv") else parquet_bytes(table))


def _as_text(cell: str) -> str:
    """With an apostrophe before it, if a spreadsheet would not otherwise leave it as it is."""
    return f"'{cell}" if _NOT_TEXT.match(cell) else cell


def _from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell, 1) else cell


def _csv(table: pa.Table) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(table.column_names)
    for row in zip(*table.to_pydict().values(), strict=True):
        writer.writerow([_as_text(cell) if isinstance(cell, str) else cell for cell in row])
    return text.getvalue().encode("utf-8-sig")  # without the BOM, Excel misreads accents


def _read(address: str, optional: Sequence[str], access: S3Access | None) -> Rows:
    store, name = open_parent(address, access)
    if (entry := store.stat(name)) and entry.size > MOST_BYTES:
        raise WellframedError(f"{address} is over the limit of {MOST_BYTES // 2**20} MB")
    rows = parse_table(address, store.read(name), [], ["key", "id", *optional])
    if not {"key", "id"} & set(rows.table.column_names):
        header = ", ".join(repr(cell[:30]) for cell in rows.header[:12]) or "none"
        raise WellframedError(f"{address}: no column is named 'key' or 'id'; it has {header}")
    if len(rows.table) > MOST_OVERRIDES:
        raise WellframedError(f"{address} is over the limit of {MOST_OVERRIDES:,} overrides")
    for missing in _OTHER_NAMES.keys() & set(optional) - set(rows.table.column_names):
        for name in rows.header:
            word = _letters(name)
            if word in _OTHER_NAMES[missing] or get_close_matches(word, [missing], cutoff=0.8):
                raise WellframedError(
                    f"{address}: rename the column {name!r} to {missing!r}, or drop it"
                )
    return rows


def _letters(text: str) -> str:
    return re.sub(r"[\s_'\N{RIGHT SINGLE QUOTATION MARK}-]", "", text).lower()


def _cells(rows: Rows, column: str) -> list[str]:
    if column not in rows.table.column_names:
        return [""] * len(rows.table)
    try:
        cells: list[str] = rows.table[column].cast(pa.string()).fill_null("").to_pylist()
    except pa.ArrowException:
        raise WellframedError(f"{rows.file}: column {column!r} does not hold text") from None
    return cells if rows.lines is None else list(map(_from_text, cells))


def _override(cell: str, corners: list[float]) -> Override:
    action = _ACTIONS.get(_letters(cell))
    if action is None:
        raise WellframedError(f"the action must be one of {', '.join(Action)}, not {cell[:30]!r}")
    has_box = not np.isnan(corners[0])
    if action is Action.WHOLE and has_box:
        raise WellframedError("the action whole takes no box: empty x1 to y2, or change the action")
    if action in (Action.WHOLE, Action.REMOVE):
        return Override(action)
    if not has_box:
        raise WellframedError(f"the action {action} needs x1, y1, x2 and y2")
    if max(corners) <= 1:
        raise WellframedError("the box is in fractions of the photo; give pixels")
    return Override(action, Box(*(min(round(edge), _WIDEST_PHOTO) for edge in corners)))


def _base(replaces: str, as_of: str) -> Base | None:
    if as_of and not (replaces and re.fullmatch(ID_PATTERN, as_of)):
        raise WellframedError("as_of must be as the review page wrote it, with replaces, or empty")
    if not replaces:
        return None
    first, *own = map(_replaced_override, " ".join(replaces.lower().split()).split(" or "))
    return Base(first, tuple(own), as_of or None)


def _replaced_override(text: str) -> Override:
    if text == _NONE:
        return NO_OVERRIDE
    if not _STORED_OVERRIDE.fullmatch(text):
        raise WellframedError(
            f"replaces must be like 'none', 'whole' or 'box 0,0,64,36', not {text[:40]!r}"
        )
    return Override.parse(text)


def _checksum(cell: str) -> str | None:
    if cell and not re.fullmatch("[0-9a-fA-F]{32}", cell):
        raise WellframedError(f"{cell[:40]!r} is no checksum: copy the manifest's, or leave it out")
    return cell.lower() or None
