"""From the people head's map or another source's boxes to people, the main one first."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from wellframed.boxes import Box, Floats, Size, area, clip, fraction_inside, frame, iou, to_box
from wellframed.records import MIN_CONFIDENCE, Person, View

FAINT = 0.2  # the crop rules still give a little care to a head of this confidence
MOST_PEOPLE = 64
SAME_HEAD = 0.55  # two head boxes are one head if this share of either lies in the other
HUMAN_CENTRIC_AREA = 0.9  # the paper's limit: a larger person leaves nothing to partition
SAME_BODY = 0.25  # IoU

FACE, FACING = 9, 10  # in the people map, after the chance and the eight reaches

_OUTWARD = np.array([-1, -1, 1, 1])


class Body(NamedTuple):
    """A person as an outside source knows them: with no head."""

    box: Box
    confidence: float


BodyFinder = Callable[[View], list[Body] | None]  # main person first; None if it cannot tell


class PeopleSource(Protocol):
    """Stands in for the people head. Like a `ModelSpec`, it is sent to workers and loaded there."""

    @property
    def identity(self) -> str: ...

    def load(self, device: str | None, threads: int | None) -> BodyFinder: ...


def find_people(people_map: Floats, size: Size) -> list[Person]:
    """Everyone down to FAINT confidence: the sure ones first, each group by `importance`."""
    chance = people_map[0]
    peaks = (chance >= FAINT) & (chance == cv2.dilate(chance, np.ones((3, 3), np.uint8)))
    rows, columns = np.nonzero(peaks)
    strongest = np.argsort(-chance[rows, columns], kind="stable")[:MOST_PEOPLE]
    rows, columns = rows[strongest], columns[strongest]
    boxes = _vote(people_map, rows, columns) * frame(size)
    heads, bodies = clip(boxes[:, 0], size), clip(boxes[:, 1], size)
    inside = fraction_inside(heads, heads)
    same = np.maximum(inside, inside.T) > SAME_HEAD
    kept: list[int] = []
    for index in range(len(heads)):
        if not same[index, kept].any():
            kept.append(index)
    traits = people_map[:, rows, columns][[0, FACE, FACING]].T.tolist()
    people = [Person(to_box(bodies[i], size), to_box(heads[i], size), *traits[i]) for i in kept]
    return sorted(
        people,
        key=lambda one: (
            one.confidence < MIN_CONFIDENCE,
            -importance(one.box, one.head, one.confidence, size) * one.face_weight,
        ),
    )


def _vote(people_map: Floats, rows: np.ndarray, columns: np.ndarray) -> Floats:
    """Each peak's head and body as its 3x3 cells see them: [P, 2, 4] in shares of the photo."""
    height, width = people_map.shape[1:]
    down, across = np.divmod(np.arange(9), 3)
    ys = np.clip(rows[:, None] + down - 1, 0, height - 1)
    xs = np.clip(columns[:, None] + across - 1, 0, width - 1)
    cells = np.moveaxis(people_map[:, ys, xs], 0, -1)  # [P, 9 cells, channels]
    centres = np.stack([xs, ys, xs, ys], -1)[:, :, None] + 0.5
    boxes = centres + _OUTWARD * cells[..., 1:FACE].reshape(-1, 9, 2, 4)
    weights = cells[..., 0, None, None] ** 4
    voted: Floats = (weights * boxes).sum(1) / weights.sum(1)
    return voted / frame((width, height))


def importance(body: Box, head: Box, confidence: float, size: Size) -> float:
    """Area, mostly the body's, times confidence; halved at the photo's side."""
    shares = np.array([body, head]) / frame(size)
    off_centre = abs(shares[1, 0] + shares[1, 2] - 1)
    return float((area(shares) ** (0.75, 0.25)).prod() * confidence * (1 - off_centre**2 / 2))


def with_heads(bodies: Sequence[Body], own: Sequence[Person]) -> list[Person]:
    """Each body gets the head of the best match among the people head's own, or else its top."""
    free, people = list(own), []
    for body in bodies:
        box = np.array([body.box], float)
        theirs = np.array([(one.box, one.head) for one in free], float).reshape(-1, 2, 4)
        fit = (iou(box, theirs[:, 0]) * (fraction_inside(box, theirs[:, 1]) > 0.5))[0]
        if fit.max(initial=0) > SAME_BODY:
            match = free.pop(int(fit.argmax()))
            people.append(replace(match, box=body.box, confidence=body.confidence))
        else:
            x1, y1, x2, _ = body.box
            side = max(min(body.box.width, body.box.height // 3), 1)
            left = (x1 + x2 - side) // 2
            head = Box(left, y1, left + side, y1 + side)
            people.append(Person(body.box, head, body.confidence))
    return people


def partition_box(people: Sequence[Person | Body], size: Size) -> Floats:
    """The main person's box in shares of the photo; empty if the photo is not human-centric."""
    if people and people[0].confidence >= MIN_CONFIDENCE:
        box: Floats = np.array(people[0].box) / frame(size)
        if area(box) <= HUMAN_CENTRIC_AREA:
            return box
    return np.zeros(4)
