"""One labelled photo, whichever data set it came from."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from wellframed.boxes import Floats, Size

Split = Literal["train", "validation", "test"]


def _none(*shape: int) -> Floats:
    return np.zeros((0, *shape))


@dataclass(frozen=True)
class PeopleLabels:
    """Everyone in a photo. Heads and bodies pair up by row."""

    heads: Floats  # [P, 4]
    bodies: Floats  # [P, 4]
    guessed: np.ndarray  # [P] of bool: placed from the shoulders; trained on, never measured
    unknown: Floats  # [U, 4]: people whose head may or may not show


@dataclass(frozen=True)
class Example:
    """Boxes are in pixels of the upright photo. A kind of label that it lacks is empty or None."""

    dataset: str
    photo: Path
    size: Size
    split: Split
    rated_crops: Floats = field(default_factory=lambda: _none(4))
    ratings: Floats = field(default_factory=_none)
    best_crops: Floats = field(default_factory=lambda: _none(4))
    pairs: Floats = field(default_factory=lambda: _none(2, 4))  # the preferred crop first
    pair_margins: Floats = field(default_factory=_none)  # the lead in votes, as a share of all
    main_person: Floats | None = None
    people: PeopleLabels | None = None
    subject_mask: Path | None = None

    @property
    def has_crops(self) -> bool:
        return bool(len(self.rated_crops) or len(self.best_crops) or len(self.pairs))


def split_of(name: str) -> Split:
    """One rule on the file name serves all data sets, since the heads share a trunk."""
    digit = int(hashlib.sha1(name.encode()).hexdigest(), 16) % 10
    return "test" if digit < 2 else "validation" if digit == 2 else "train"
