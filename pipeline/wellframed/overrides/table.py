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
# Passing over one of these under another name would fix a crop for every size, fix one that was
# meant as a region, or apply one to a replaced photo.
_OTHER_NAMES = {
    "rendition": {"size", "sizes", "sizename", "variant"},
    "action": {"kind", "mode", "type", "override", "keep", "dontcrop"},
    "checksum": set(),
}
_WIDEST_PHOTO = 2**31 - 1

Pair = tuple[str, str | None]  # a key, and a rendition or None for all


class Edit(NamedTuple):
    override: Override
    checksum: str | None
    row: int


class Edits(NamedTuple):
    by_pair: dict[Pair, Edit]
    rows: Rows

    def refusal(self, edit: Edit, reason: str) -> WellframedError:
        return WellframedError(f"{self.rows.where(edit.row)}: {reason}")


def read_edits(address: str, access: S3Access | None = None) -> Edits:
    """The table's rows, checked as far as that goes without the photos."""
    rows = _read(address, ["rendition", "action", *CORNERS, "checksum"], access)
    boxes = boxes_in(rows, required=False)
    wanted = zip(_cells(rows, "action"), boxes.tolist(), _cells(rows, "checksum"), strict=True)
    edits = Edits({}, rows)
    for row, (pair, (action, box, checksum)) in enumerate(zip(pairs_in(rows), wanted, strict=True)):
        try:
            edit = Edit(_override(action, box), _checksum(checksum), row)
        except WellframedError as error:
            raise WellframedError(f"{rows.where(row)}: {error}") from None
        first = edits.by_pair.setdefault(pair, edit)
        if (first.override, first.checksum) != (edit.override, edit.checksum):
            other = rows.where(first.row).removeprefix(f"{rows.file}, ")
            raise edits.refusal(edit, f"{other} has another override for {describe(pair)}")
    return edits


def read_pairs(address: str, access: S3Access | None = None) -> Rows:
    """Only which photos and renditions the table names."""
    return _read(address, ["rendition"], access)


def pairs_in(rows: Rows) -> list[Pair]:
    pairs = []
    for row, (key, name) in enumerate(
        zip(*(_cells(rows, x) for x in ("key", "rendition")), strict=True)
    ):
        if not key:
            raise WellframedError(f"{rows.where(row)}: the key is empty")
        pairs.append((key, None if name == "*" else name or None))
    return pairs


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
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads accents


def _read(address: str, optional: Sequence[str], access: S3Access | None) -> Rows:
    store, name = open_parent(address, access)
    if (entry := store.stat(name)) and entry.size > MOST_BYTES:
        raise WellframedError(f"{address} is over the limit of {MOST_BYTES // 2**20} MB")
    rows = parse_table(address, store.read(name), ["key"], optional)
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


def _checksum(cell: str) -> str | None:
    if cell and not re.fullmatch("[0-9a-fA-F]{32}", cell):
        raise WellframedError(f"{cell[:40]!r} is no checksum: copy the manifest's, or leave it out")
    return cell.lower() or None
