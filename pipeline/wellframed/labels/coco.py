"""COCO's person keypoints, and the head boxes that follow from them."""

from collections import defaultdict
from typing import Any

import numpy as np

from wellframed.boxes import Floats, area
from wellframed.labels.example import Example, PeopleLabels, split_of
from wellframed.labels.folder import Folder

KEYPOINTS = r"(annotations/)?person_keypoints\w*\.json"
FACE, SHOULDERS, HIPS = slice(0, 5), slice(5, 7), slice(11, 13)


def read_coco(folder: Folder) -> list[Example]:
    """Photos lie in images/, or as COCO's archives unpack: val2017/ beside annotations/."""
    photos = {key.rpartition("/")[2]: key for key in folder.matching(r"[^/]+/[^/]+\.jpg")}
    examples = []
    for file in folder.matching(KEYPOINTS):
        content = folder.json(file)
        by_photo = defaultdict(list)
        for annotation in content["annotations"]:
            by_photo[annotation["image_id"]].append(annotation)
        for image in content["images"]:
            name, size = image["file_name"], (image["width"], image["height"])
            if name in photos:  # the labels of all years come in one archive, the photos do not
                address, people = folder.address(photos[name]), _people(by_photo[image["id"]])
                examples.append(Example("coco", address, size, split_of(name), people=people))
    return examples


def _people(annotations: list[dict[str, Any]]) -> PeopleLabels:
    heads, bodies, guessed, unknown, facing, faceless = [], [], [], [], [], []
    for annotation in annotations:
        x, y, width, height = annotation["bbox"]
        body = np.array([x, y, x + width, y + height])
        keypoints = np.reshape(annotation["keypoints"], (17, 3))
        seen = head_box(keypoints, body)
        head = _head_above_shoulders(keypoints, body) if seen is None else seen
        if seen is None and keypoints[:, 2].any():
            faceless.append(body)
        if head is None or area(head) <= 0:
            unknown.append(body)
        else:
            heads.append(head)
            bodies.append(body)
            guessed.append(seen is None)
            facing.append(_facing(keypoints))
    return PeopleLabels(
        np.reshape(heads, (-1, 4)),
        np.reshape(bodies, (-1, 4)),
        np.array(guessed, dtype=bool),
        np.reshape(unknown, (-1, 4)),
        np.array(facing),
        np.reshape(faceless, (-1, 4)),
    )


def _facing(keypoints: Floats) -> float:
    """Where the nose lies among the face's points: at one end of them in profile."""
    xs = _labelled(keypoints, FACE)[:, 0]
    if len(xs) < 3 or not keypoints[0, 2] or not np.ptp(xs):
        return np.nan
    return float(2 * (xs[0] - xs.min()) / np.ptp(xs) - 1)


def _labelled(keypoints: Floats, part: slice) -> Floats:
    points: Floats = keypoints[part][keypoints[part, 2] > 0, :2]
    return points


def _around(centre: Floats, radius: float, body: Floats) -> Floats:
    head = np.tile(centre, 2) + radius * np.array([-1, -1.3, 1, 1.1])
    clipped: Floats = np.clip(head, np.tile(body[:2], 2), np.tile(body[2:], 2))
    return clipped


def head_box(keypoints: Floats, body: Floats) -> Floats | None:
    """The head of a person with at least two of nose, eyes and ears labelled."""
    face, shoulders = _labelled(keypoints, FACE), _labelled(keypoints, SHOULDERS)
    if len(face) < 2:
        return None
    centre = (face.min(0) + face.max(0)) / 2
    radius = 0.6 * np.linalg.norm(face[:, None] - face, axis=-1).max()
    if len(shoulders) == 2:
        radius = max(radius, 0.45 * np.linalg.norm(centre - shoulders.mean(0)))
    return _around(centre, radius, body)


def _head_above_shoulders(keypoints: Floats, body: Floats) -> Floats | None:
    """Backs of heads have no keypoints, yet must not be cut.

    Where an upright person's box ends about a head's height above the shoulders, that is it.
    """
    shoulders, hips = _labelled(keypoints, SHOULDERS), _labelled(keypoints, HIPS)
    if len(shoulders) < 2 or body[1] < 2:
        return None
    neck, breadth = shoulders.mean(0), np.linalg.norm(shoulders[0] - shoulders[1])
    sideways, torso = hips.mean(0) - neck if len(hips) else (0.0, 1.5 * breadth)
    rise = neck[1] - body[1]
    if abs(sideways) > 0.4 * torso or not 0.35 * torso < rise < 0.8 * torso:
        return None
    return _around(np.array([neck[0], body[1] + 0.42 * rise]), 0.33 * rise, body)
