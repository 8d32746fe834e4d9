"""Users' own labels: a CSV or Parquet table with one row for each scored or best crop."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast, get_args

import numpy as np

from wellframed.boxes import Floats
from wellframed.errors import WellframedError
from wellframed.labels.example import Example, Split
from wellframed.labels.folder import checked, checked_rating, in_threads
from wellframed.storage import join_address, open_parent, read_file
from wellframed.tables.numbers import CORNERS, boxes_in, numbers_in
from wellframed.tables.parse import Rows, parse_table

PERSON = tuple(f"person_{corner}" for corner in CORNERS)
# Ignoring these columns would take a badly rated crop for a best one, or train on a test photo.
MISNAMED = dict.fromkeys(["rating", "ratings", "scores", "stars", "mos", "grade", "rank"], "score")
MISNAMED_SPLIT = dict.fromkeys(["set", "subset", "fold"], "split")
MISNAMED |= MISNAMED_SPLIT


def read_crop_table(address: str) -> list[Example]:
    rows = parse_table(
        address, read_file(address), ["photo", *CORNERS], ["score", "split", *PERSON, *MISNAMED]
    )
    refuse_misnamed(rows, MISNAMED)
    crops, people = boxes_in(rows), boxes_in(rows, PERSON, required=False)
    scores = numbers_in(rows, "score")
    home = open_parent(address)[0].address

    def labelled(example: Example, own: np.ndarray) -> Example:
        def inside(boxes: Floats, chosen: np.ndarray) -> Floats:
            return checked(boxes[chosen], example.size, lambda at: rows.where(int(chosen[at])))

        rated, best = own[~np.isnan(scores[own])], own[np.isnan(scores[own])]
        if len(rated) and len(best):
            place = rows.where(int(best[0]))
            raise WellframedError(f"{place}: no score, though this photo's other rows have one")
        persons = inside(people, own[~np.isnan(people[own, 0])])
        return replace(
            example,
            rated_crops=inside(crops, rated),
            ratings=np.array([checked_rating(scores[at], rows.where(at)) for at in rated.tolist()]),
            best_crops=inside(crops, best),
            main_person=persons[0] if len(persons) else None,
        )

    return read_photos(rows, "photo", home, "table", labelled)


def read_photos(
    rows: Rows,
    column: str,
    home: str,
    dataset: str,
    labelled: Callable[[Example, np.ndarray], Example],
) -> list[Example]:
    """One example for each photo in `column`. `labelled` adds the labels of that photo's rows."""
    splits = optional_cells(rows, "split")
    rows_of = defaultdict(list)
    for row, photo in enumerate(rows.table[column].to_pylist()):
        if not photo:
            raise WellframedError(f"{rows.where(row)}: the {column} is empty")
        rows_of[join_address(home, str(photo))].append(row)

    def read(photo: str) -> Example:
        own = rows_of[photo]
        split = _one_split(rows, {row: splits[row] for row in own if splits[row]})
        try:
            example = Example.of_photo(dataset, photo, split)
        except WellframedError as error:
            raise WellframedError(f"{rows.where(own[0])}: {error}") from error
        return labelled(example, np.array(own))

    return in_threads(read, sorted(rows_of))


def optional_cells(rows: Rows, column: str) -> list[Any]:
    """All None if the table lacks the column."""
    present = column in rows.table.column_names
    return list(rows.table[column].to_pylist()) if present else [None] * len(rows.table)


def refuse_misnamed(rows: Rows, meant_for: Mapping[str, str]) -> None:
    columns = rows.table.column_names
    for name, meant in meant_for.items():
        if name in columns and meant not in columns:
            raise WellframedError(
                f"{rows.file}: rename the column {name!r} to {meant!r}, or drop it"
            )


def _one_split(rows: Rows, cells: dict[int, object]) -> Split | None:
    split = None
    for row, cell in cells.items():
        name = str(cell).lower()
        if name not in get_args(Split):
            raise WellframedError(f"{rows.where(row)}: split must be train, validation or test")
        if split not in (None, name):
            raise WellframedError(f"{rows.where(row)}: this photo is in the {split} split above")
        split = name
    return cast(Split | None, split)
