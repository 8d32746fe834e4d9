"""From the people head's map or another source's boxes to people, the main one first."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from wellframed.boxes import Box, Floats, Size, fraction_inside, iou
from wellframed.models.decoding import find_maxima, find_peaks
from wellframed.models.remote import Device
from wellframed.records import MIN_CONFIDENCE, Person, View

HUMAN_CENTRIC_AREA = 0.9  # the paper's limit: a larger person leaves nothing to partition
SAME_BODY = 0.25  # IoU

FACE, FACING = 9, 10  # the people map's channels after the probability and two boxes' offsets


class Body(NamedTuple):
    """A person as an outside source knows them: with no head."""

    box: Box
    confidence: float


BodyDetector = Callable[[View], list[Body] | None]  # main person first; None if it cannot tell


class PeopleSource(Protocol):
    """Replaces the people head. Like a `ModelSpec`, it is sent to workers and loaded there."""

    @property
    def identity(self) -> str: ...

    def load(self, device: Device, threads: int | None) -> BodyDetector: ...


def find_people(people_map: Floats, size: Size) -> list[Person]:
    """`find_people_in_batch` for one photo."""
    return find_people_in_batch(people_map[None], [size])[0]


def find_people_in_batch(
    people_maps: Floats, sizes: Sequence[Size], knows_crowds: bool = False
) -> list[list[Person]]:
    """Everyone in each photo: the confident ones first, and each group by `importance`.

    A network `knows_crowds` once the standard region head has corrected its people.
    """
    found, decode = [], find_peaks if knows_crowds else find_maxima
    for peaks, size in zip(decode(people_maps, sizes, box_count=2), sizes, strict=True):
        people = [
            Person(body, head, values[0], values[FACE], values[FACING])
            for (head, body), values in peaks
        ]
        found.append(_in_order(people, size))
    return found


def _in_order(people: list[Person], size: Size) -> list[Person]:
    def rank(one: Person) -> tuple[bool, float]:
        value = importance(one.box, one.head, one.confidence, size) * one.face_weight
        return one.confidence < MIN_CONFIDENCE, -value

    return sorted(people, key=rank)


def importance(body: Box, head: Box, confidence: float, size: Size) -> float:
    """Area, mostly the body's, times confidence. It is halved at the photo's left or right edge."""
    off_centre = (head.x1 + head.x2) / size[0] - 1
    area: float = body.area**0.75 * head.area**0.25 / (size[0] * size[1])
    return area * confidence * (1 - off_centre**2 / 2)


def with_heads(bodies: Sequence[Body], own: Sequence[Person]) -> list[Person]:
    """Each body gets the head of its best match among the model's own people, or else its top."""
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
    """The main person's box in fractions of the photo; empty if the photo is not human-centric."""
    if people and people[0].confidence >= MIN_CONFIDENCE:
        box, (width, height) = people[0].box, size
        if box.area <= HUMAN_CENTRIC_AREA * width * height:
            return np.array([box.x1 / width, box.y1 / height, box.x2 / width, box.y2 / height])
    return np.zeros(4)
