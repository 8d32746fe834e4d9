"""A data set's folder, local or in a bucket, and the checks that its readers share."""

import json
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from wellframed.boxes import Floats, Size, clip, misplaced
from wellframed.errors import PhotoError, WellframedError
from wellframed.labels.example import Example, Split
from wellframed.storage import Store

Item = TypeVar("Item")
MAIN_PEOPLE = "human_bboxes.json"  # as Zhang et al. publish it for each data set
READERS = 8
HIGHEST_RATING = 5


@dataclass(frozen=True)
class Folder:
    store: Store
    prefix: str  # of the data set within the store: empty, or ending in a slash
    keys: frozenset[str]  # of its files, less the prefix

    def address(self, key: str) -> str:
        return self.store.locate(self.prefix + key)

    def matching(self, pattern: str) -> list[str]:
        return sorted(key for key in self.keys if re.fullmatch(pattern, key))

    def read(self, key: str) -> bytes:
        return self.store.read(self.prefix + key)

    def json(self, key: str) -> Any:
        try:
            return json.loads(self.read(key))
        except json.JSONDecodeError as error:
            raise WellframedError(
                f"{self.address(key)}, line {error.lineno}: {error.msg}"
            ) from None

    def example(self, dataset: str, key: str, split: Split | None = None) -> Example:
        try:
            return Example.of_photo(dataset, self.address(key), split)
        except PhotoError as error:
            raise WellframedError(f"{self.address(key)}: {error}") from error

    def with_main_people(self, examples: list[Example]) -> list[Example]:
        people = self.json(MAIN_PEOPLE) if MAIN_PEOPLE in self.keys else {}

        def with_person(example: Example) -> Example:
            name = example.photo.rpartition("/")[2]
            if name not in people:
                return example
            box = people[name]["bbox"] if isinstance(people[name], dict) else people[name]
            place = f"{self.address(MAIN_PEOPLE)}, {name}"
            return replace(example, main_person=checked([box], example.size, lambda _: place)[0])

        return [with_person(example) for example in examples]


def in_threads(read: Callable[[Item], Example], items: Iterable[Item]) -> list[Example]:
    with ThreadPoolExecutor(READERS) as pool:
        return list(pool.map(read, items))


def checked(boxes: Any, size: Size, where: Callable[[int], str]) -> Floats:
    """[N, 4], or an error that starts with `where` the first wrong box was written."""
    corners = np.array(boxes, dtype=float).reshape(-1, 4)
    if wrong := misplaced(corners, size):
        raise WellframedError(f"{where(wrong[0])}: {wrong[1]}")
    return clip(corners, size)


def checked_rating(rating: float, place: str) -> float:
    if not 0 <= rating <= HIGHEST_RATING:
        raise WellframedError(f"{place}: the score {rating:g} is not from 0 to {HIGHEST_RATING}")
    return rating
