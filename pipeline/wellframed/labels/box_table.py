"""A table of labelled regions, such as faces, words or a logo, with one row for each box."""

import re
import unicodedata
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from wellframed.boxes import Floats
from wellframed.errors import WellframedError
from wellframed.labels.example import ANIMAL_HEAD, FACE, Example, RegionLabels, outline_of
from wellframed.labels.folder import Folder, checked
from wellframed.labels.table import MISNAMED_SPLIT, optional_cells, read_photos, refuse_misnamed
from wellframed.storage import open_parent, read_file
from wellframed.tables.numbers import CORNERS, numbers_in
from wellframed.tables.parse import Rows, parse_table

BOXES = r"boxes\.(csv|tsv|parquet)"
IMAGES = "images"
KIND_ALIASES = {"faces": FACE, "pets": ANIMAL_HEAD, "animal_heads": ANIMAL_HEAD}
# Ignoring one of these columns would merge different kinds into one.
MISNAMED = dict.fromkeys(["label", "class", "category", "type"], "kind") | MISNAMED_SPLIT
_IGNORE_CELLS = dict.fromkeys(["none", "0", "0.0", "false", "no"], False)
_IGNORE_CELLS |= dict.fromkeys(["1", "1.0", "true", "yes"], True)


def is_box_table(address: str) -> bool:
    """A table of crops has a `photo` column; one of boxes has `image`, and a kind or its name."""
    columns = parse_table(address, read_file(address), [], ["photo", "image", "kind"]).table
    present, name = set(columns.column_names), PurePosixPath(address).name
    has_kind = "kind" in present or bool(re.fullmatch(BOXES, name))
    return "image" in present and "photo" not in present and has_kind


def read_box_folder(folder: Folder) -> list[Example]:
    tables = filter(is_box_table, map(folder.address, folder.matching(BOXES)))
    return [example for table in tables for example in read_box_table(table)]


def read_box_table(address: str) -> list[Example]:
    """Each of the table's kinds counts as fully labelled in each of its photos."""
    optional = ["kind", "ignore", "outline", "split", *MISNAMED]
    rows = parse_table(address, read_file(address), ["image", *CORNERS], optional)
    refuse_misnamed(rows, MISNAMED)
    store = open_parent(address)[0]
    dataset = PurePosixPath(store.address).name
    home = store.locate(IMAGES) if IMAGES in store.folders() else store.address
    boxes = _boxes(rows)
    has_box = np.asarray(~np.isnan(boxes).all(1))
    kinds, ignored = _kinds(rows, has_box, dataset), _ignored(rows)
    all_kinds = sorted(set(kinds.tolist()) - {""})
    outlines = optional_cells(rows, "outline")

    def labelled(example: Example, own: np.ndarray) -> Example:
        def labels(chosen: list[int]) -> RegionLabels:
            inside = checked(boxes[chosen], example.size, lambda at: rows.where(chosen[at]))
            polygons = [_outline(rows, row, outlines[row], boxes[row]) for row in chosen]
            return RegionLabels(inside, ignored[chosen], tuple(polygons))

        own = own[has_box[own]]
        regions = {
            kind: labels([int(row) for row in own[kinds[own] == kind]]) for kind in all_kinds
        }
        return replace(example, regions=regions)

    return read_photos(rows, "image", home, dataset, labelled)


def _boxes(rows: Rows) -> Floats:
    """[rows, 4], NaN in a row that names a photo with no region. Labelling tools write decimals."""
    separated = [
        (row, cell)
        for corner in CORNERS
        for row, cell in enumerate(rows.table[corner].to_pylist())
        if isinstance(cell, str) and re.search("[.,]", cell)
    ]
    if separated and all(re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell) for _, cell in separated):
        row, cell = separated[0]
        raise WellframedError(f"{rows.where(row)}: write {cell} with no thousands separator")
    return np.stack([numbers_in(rows, corner) for corner in CORNERS], axis=1)


def _kinds(rows: Rows, has_box: np.ndarray, folder_name: str) -> np.ndarray:
    has_column = "kind" in rows.table.column_names
    cells = optional_cells(rows, "kind") if has_column else [folder_name] * len(has_box)
    texts = (unicodedata.normalize("NFKC", str(cell or "")).lower() for cell in cells)
    names = [re.sub(r"[\s-]+", "_", text) for text in texts]
    kinds = np.array([KIND_ALIASES.get(name, name) for name in names], dtype=object)
    if len(missing := np.flatnonzero(has_box & (kinds == ""))):
        raise WellframedError(f"{rows.where(int(missing[0]))}: the kind is empty")
    return kinds


def _ignored(rows: Rows) -> np.ndarray:
    flags = [_IGNORE_CELLS.get(str(cell).lower()) for cell in optional_cells(rows, "ignore")]
    if None in flags:
        raise WellframedError(f"{rows.where(flags.index(None))}: ignore must be 0 or 1")
    return np.array(flags, bool)


def _outline(rows: Rows, row: int, cell: object, box: Floats) -> Floats:
    """The box's own corners where the cell holds no polygon."""
    try:
        points = np.array(str(cell or "").split(), float).reshape(-1, 2)
    except ValueError:
        raise WellframedError(f"{rows.where(row)}: outline must be x y pairs") from None
    return points if len(points) >= 3 else outline_of(box)
