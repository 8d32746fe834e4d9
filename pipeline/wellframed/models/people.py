"""From the people head's map to people, and which of them is the main one."""

import cv2
import numpy as np

from wellframed.boxes import Floats, Size, area, clip, frame, share_inside, to_box
from wellframed.records import SURE, Person

FAINT = 0.2  # the crop rules still give a little care to a head of this confidence
MOST_PEOPLE = 64
SAME_HEAD = 0.55  # two head boxes are one head if this share of either lies in the other
HUMAN_CENTRIC_AREA = 0.9  # the paper's limit: a larger person leaves nothing to partition

_OUTWARD = np.array([-1, -1, 1, 1])


def find_people(people_map: Floats, size: Size) -> list[Person]:
    """Everyone down to FAINT confidence: the sure ones first, each group by `importance`."""
    chance = people_map[0]
    peaks = (chance >= FAINT) & (chance == cv2.dilate(chance, np.ones((3, 3), np.uint8)))
    rows, columns = np.nonzero(peaks)
    strongest = np.argsort(-chance[rows, columns], kind="stable")[:MOST_PEOPLE]
    rows, columns = rows[strongest], columns[strongest]
    boxes = _vote(people_map, rows, columns) * frame(size)
    heads, bodies = clip(boxes[:, 0], size), clip(boxes[:, 1], size)
    inside = share_inside(heads, heads)
    same = np.maximum(inside, inside.T) > SAME_HEAD
    kept: list[int] = []
    for index in range(len(heads)):
        if not same[index, kept].any():
            kept.append(index)
    people = [
        Person(to_box(bodies[i], size), to_box(heads[i], size), float(chance[rows[i], columns[i]]))
        for i in kept
    ]
    return sorted(people, key=lambda one: (one.confidence < SURE, -importance(one, size)))


def _vote(people_map: Floats, rows: np.ndarray, columns: np.ndarray) -> Floats:
    """Each peak's head and body as its 3x3 cells see them: [P, 2, 4] in shares of the photo."""
    height, width = people_map.shape[1:]
    down, across = np.divmod(np.arange(9), 3)
    ys = np.clip(rows[:, None] + down - 1, 0, height - 1)
    xs = np.clip(columns[:, None] + across - 1, 0, width - 1)
    cells = np.moveaxis(people_map[:, ys, xs], 0, -1)  # [P, 9 cells, 9 channels]
    centres = np.stack([xs, ys, xs, ys], -1)[:, :, None] + 0.5
    boxes = centres + _OUTWARD * cells[..., 1:].reshape(-1, 9, 2, 4)
    weights = cells[..., 0, None, None] ** 4
    voted: Floats = (weights * boxes).sum(1) / weights.sum(1)
    return voted / frame((width, height))


def importance(person: Person, size: Size) -> float:
    """Apparent size (of head and body alike) times confidence, halved at the photo's side."""
    body, head = np.array([person.box, person.head]) / frame(size)
    off_centre = abs(head[0] + head[2] - 1)
    apparent_size = (area(body) * area(head)) ** 0.25
    return float(apparent_size * person.confidence * (1 - off_centre**2 / 2))


def partition_box(people: list[Person], size: Size) -> Floats:
    """The main person's box in shares of the photo; empty if the photo is not human-centric."""
    if people and people[0].confidence >= SURE:
        box: Floats = np.array(people[0].box) / frame(size)
        if area(box) <= HUMAN_CENTRIC_AREA:
            return box
    return np.zeros(4)
