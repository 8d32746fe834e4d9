"""The cropping data sets, as their authors publish them."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wellframed.boxes import Floats
from wellframed.labels.example import Example, Split, split_of
from wellframed.photos import Photo

UNRATED = -2


def read_gaicd(folder: Path) -> Iterator[Example]:
    """GAICD keeps its own test split; the validation share comes out of its training photos."""
    people_file = folder / "human_bboxes.json"
    people = json.loads(people_file.read_bytes()) if people_file.exists() else {}
    for photo in sorted(folder.glob("images/*/*.jpg")):
        rows = np.loadtxt(folder / "annotations" / f"{photo.stem}.txt", ndmin=2)
        rows = rows[rows[:, 4] != UNRATED]
        split: Split = "validation" if split_of(photo.name) == "validation" else "train"
        yield Example(
            "gaicd",
            photo,
            Photo(photo).size,
            "test" if photo.parent.name == "test" else split,
            rated_crops=rows[:, [1, 0, 3, 2]],  # the files put y first
            ratings=rows[:, 4],
            main_person=np.array(people[photo.name], float) if photo.name in people else None,
        )


def read_fcdb(folder: Path) -> Iterator[Example]:
    votes_file = folder / "ranking_annotation.json"
    voted = json.loads(votes_file.read_bytes()) if votes_file.exists() else []
    pairs_of = {entry["url"]: entry["crops"] for entry in voted}
    for entry in json.loads((folder / "cropping_training_set.json").read_bytes()):
        photo = folder / "data" / entry["url"].rpartition("/")[2]
        if not photo.exists():  # many of the set's links are dead, so every copy has gaps
            continue
        pairs = pairs_of.get(entry["url"], [])
        boxes = _corners([[pair["crop_0"], pair["crop_1"]] for pair in pairs]).reshape(-1, 2, 4)
        votes = np.reshape([[pair["vote_for_0"], pair["vote_for_1"]] for pair in pairs], (-1, 2))
        lead = (votes[:, 0] - votes[:, 1]) / np.maximum(votes.sum(1), 1)
        yield Example(
            "fcdb",
            photo,
            Photo(photo).size,
            split_of(photo.name),
            best_crops=_corners(entry["crop"]),
            pairs=np.where(lead[:, None, None] < 0, boxes[:, ::-1], boxes),
            pair_margins=np.abs(lead),
        )


def _corners(boxes: list[object]) -> Floats:
    """x, y, width, height -> [N, 4] corners."""
    corners = np.array(boxes, dtype=float).reshape(-1, 4)
    corners[:, 2:] += corners[:, :2]
    return corners
