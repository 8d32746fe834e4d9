"""GAICD (Zeng et al. 2019): about 90 rated crops a photo."""

from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from wellframed.errors import WellframedError
from wellframed.labels.example import Example, Split, split_of
from wellframed.labels.folder import Folder, checked, checked_rating, in_threads

PHOTOS = r"images/(train|val|test)/[^/.][^/]*\.jpg"
UNRATED = -2


def read_gaicd(folder: Folder) -> list[Example]:
    """It keeps its own split. Version 1 has no validation photos; they come from training."""
    borrows = not folder.matching("images/val/.+")

    def read(key: str) -> Example:
        photo = PurePosixPath(key)
        own = photo.parent.name
        borrowed = borrows and split_of(photo.name) == "validation"
        split: Split = (
            "test" if own == "test" else "validation" if own == "val" or borrowed else "train"
        )
        example = folder.example("gaicd", key, split)
        nested = f"annotations/{own}/{photo.stem}.txt"
        file = nested if nested in folder.keys else f"annotations/{photo.stem}.txt"
        rows = _rated_rows(folder.read(file), folder.address(file))
        places = list(rows)
        table = np.reshape(list(rows.values()), (-1, 5))
        crops = checked(table[:, [1, 0, 3, 2]], example.size, places.__getitem__)
        return replace(example, rated_crops=crops, ratings=table[:, 4])

    return folder.with_main_people(in_threads(read, folder.matching(PHOTOS)))


def _rated_rows(content: bytes, file: str) -> dict[str, list[float]]:
    """y1, x1, y2, x2 and the rating, by the place where they stand."""
    rows = {}
    for number, line in enumerate(content.splitlines(), start=1):
        if not line.strip():
            continue
        place = f"{file}, line {number}"
        try:
            y1, x1, y2, x2, rating = map(float, line.split())
        except ValueError:
            raise WellframedError(f"{place}: expected five numbers, y1 x1 y2 x2 score") from None
        if rating != UNRATED:
            rows[place] = [y1, x1, y2, x2, checked_rating(rating, place)]
    return rows
