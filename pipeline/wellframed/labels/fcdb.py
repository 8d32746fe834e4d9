"""FCDB (Chen et al. 2017): one best crop a photo, and voted pairs of crops."""

from dataclasses import replace
from typing import Any

import numpy as np

from wellframed.boxes import Floats
from wellframed.labels.example import Example
from wellframed.labels.folder import Folder, checked, in_threads

BEST_CROPS = r"cropping_(training|testing)_set\.json"
VOTES = "ranking_annotation.json"


def read_fcdb(folder: Folder) -> list[Example]:
    voted = folder.json(VOTES) if VOTES in folder.keys else []
    pairs_of = {entry["url"]: entry["crops"] for entry in voted}

    def read(listed: tuple[str, str, dict[str, Any]]) -> Example:
        file, key, entry = listed
        example = folder.example("fcdb", key, "test" if "testing" in file else None)

        def boxes_in(source: str, boxes: list[Any]) -> Floats:
            place = f"{folder.address(source)}, {entry['url']}"
            return checked(_corners(boxes), example.size, lambda _: place)

        pairs = pairs_of.get(entry["url"], [])
        boxes = boxes_in(VOTES, [[one["crop_0"], one["crop_1"]] for one in pairs]).reshape(-1, 2, 4)
        votes = np.reshape([[one["vote_for_0"], one["vote_for_1"]] for one in pairs], (-1, 2))
        lead = (votes[:, 0] - votes[:, 1]) / np.maximum(votes.sum(1), 1)
        return replace(
            example,
            best_crops=boxes_in(file, entry["crop"]),
            pairs=np.where(lead[:, None, None] < 0, boxes[:, ::-1], boxes),
            pair_margins=np.abs(lead),
        )

    # Many of the set's links are dead, so every copy has gaps.
    present = [
        (file, key, entry)
        for file in folder.matching(BEST_CROPS)
        for entry in folder.json(file)
        if (key := f"data/{entry['url'].rpartition('/')[2]}") in folder.keys
    ]
    return folder.with_main_people(in_threads(read, present))


def _corners(boxes: list[Any]) -> Floats:
    """x, y, width, height -> [N, 4] corners."""
    corners = np.array(boxes, dtype=float).reshape(-1, 4)
    corners[:, 2:] += corners[:, :2]
    return corners
