"""One labelled photo, whichever data set it came from."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal

import numpy as np

from wellframed.boxes import Floats, Size
from wellframed.photos import Photo
from wellframed.storage import read_file

Split = Literal["train", "validation", "test"]
# The kinds of labelled region that the default model knows. A face runs from forehead to chin.
FACE, TEXT, ANIMAL_HEAD = "face", "text", "animal_head"


def _none(*shape: int) -> Floats:
    return np.zeros((0, *shape))


@dataclass(frozen=True)
class PeopleLabels:
    """Everyone in a photo. Heads and bodies pair up by row."""

    heads: Floats  # [P, 4]
    bodies: Floats  # [P, 4]
    guessed: np.ndarray  # [P] of bool: not placed from a face; trained on, never measured
    unknown: Floats  # [U, 4]: people whose head may or may not show
    facing: Floats  # [P]: from -1 (left) to 1; NaN if it is not known
    faceless: Floats = field(default_factory=lambda: _none(4))  # [F, 4]: people who show no face


@dataclass(frozen=True)
class RegionLabels:
    """Every region of one kind in a photo."""

    boxes: Floats = field(default_factory=lambda: _none(4))
    ignored: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))  # [N]: not counted
    outlines: tuple[Floats, ...] = ()  # a polygon [P, 2] for each box, if any has one

    @classmethod
    def of_outlines(cls, outlines: Sequence[Floats], ignored: Sequence[bool]) -> "RegionLabels":
        boxes = np.reshape([[*one.min(0), *one.max(0)] for one in outlines], (-1, 4))
        return cls(boxes, np.array(ignored, bool), tuple(outlines))


def outline_of(box: Floats) -> Floats:
    """A box's corners, clockwise from the top left: [4, 2]."""
    corners: Floats = box[[[0, 1], [2, 1], [2, 3], [0, 3]]]
    return corners


@dataclass(frozen=True)
class Example:
    """Boxes are in pixels of the upright photo. A kind of label that it lacks is empty or None."""

    dataset: str
    photo: str  # a path or a bucket's URL
    size: Size
    split: Split
    checksum: str = ""  # of the photo's bytes, unless it is one of COCO's
    rated_crops: Floats = field(default_factory=lambda: _none(4))
    ratings: Floats = field(default_factory=_none)
    best_crops: Floats = field(default_factory=lambda: _none(4))
    pairs: Floats = field(default_factory=lambda: _none(2, 4))  # the preferred crop first
    pair_margins: Floats = field(default_factory=_none)  # the lead in votes, as a fraction of all
    main_person: Floats | None = None
    people: PeopleLabels | None = None
    subject_mask: str | None = None
    # By kind. A kind that is absent is not labelled; one with no boxes is not in the photo.
    regions: dict[str, RegionLabels] = field(default_factory=dict)

    @classmethod
    def of_photo(cls, dataset: str, address: str, split: Split | None = None) -> "Example":
        """With no labels yet. It reads the photo, so that labels can be checked against it."""
        data = read_file(address)
        split = split or split_of(address.rpartition("/")[2])
        return cls(dataset, address, Photo(data).size, split, hashlib.sha256(data).hexdigest())

    @property
    def has_crops(self) -> bool:
        return bool(len(self.rated_crops) or len(self.best_crops) or len(self.pairs))

    @property
    def can_validate_scorer(self) -> bool:
        """Whether a scorer can be measured on it."""
        return bool(len(self.best_crops) or len(set(self.ratings)) > 1)

    @property
    def custom_kinds(self) -> set[str]:
        return set(self.regions) - {FACE, TEXT, ANIMAL_HEAD}

    def fingerprint(self) -> bytes:
        """Of the photo and its labels, not of where they lie: a submitted job's folder moves."""
        name = self.photo.rpartition("/")[2]
        values = asdict(self) | {"photo": name, "subject_mask": bool(self.subject_mask)}
        return json.dumps(values, default=np.ndarray.tolist).encode()


def split_of(name: str) -> Split:
    """One rule on the file name serves all data sets, since the heads share a trunk."""
    digit = int(hashlib.sha1(name.encode()).hexdigest(), 16) % 10
    return "test" if digit < 2 else "validation" if digit == 2 else "train"
