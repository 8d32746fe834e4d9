"""How much each detected thing matters in its photo.

A weight is the probability that a detection is real and prominent among its own kind, times the
priority of that kind in this photo.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wellframed.boxes import Box, Floats, Size
from wellframed.records import MIN_CONFIDENCE, Person, Region, RegionKind, Subject, Surround

PROMINENT = 0.5  # a crop that loses a region of this weight is flagged
MAX_REGIONS = 32
FRAME_FILLING = 0.93  # the confidence that a line needs if it covers the whole photo
ARCHED = 3.0  # a line counts as at most this many times as tall as its letters


class Prominence(NamedTuple):
    """A logistic regression on the logs of four fractions. The next four fields are its weights."""

    bias: float
    confidence: float
    face: float  # on how far the face shows
    of_photo: float  # on the size, over `full_size`
    of_largest: float  # on the size, over that of the largest of its kind
    full_size: float

    def probability(
        self, confidence: float, size: float, of_largest: float, face: float = 1.0
    ) -> float:
        odds = math.exp(self.bias) * confidence**self.confidence * face**self.face
        odds *= min(size / self.full_size, 1) ** self.of_photo
        odds *= min(of_largest, 1) ** self.of_largest
        return float(odds / (1 + odds))


# These were fitted with the costs. A body's size is its fraction of the photo's area. The others'
# is a side, or the letters' height, over the photo's short side.
BY_FACE = Prominence(3.2, 7.4, 1.2, 4.2, 2.0, full_size=0.09)
BY_BODY = Prominence(4.7, 4.4, 1.8, 2.8, 2.2, full_size=0.1)
OF_ANIMAL = Prominence(4.2, 5.5, 0, 3.8, 2.4, full_size=0.09)
OF_LINE = Prominence(2.7, 3.2, 0, 1.9, 3.0, full_size=0.08)

# Each pair is a ramp: where a measure starts to count, and where it counts in full.
CONFIDENCE = 0.25, 0.55
SURE_HEAD = 0.4, 0.86  # the confidence that a head needs to go before lettering
LETTERING_OF_HEAD = 1.2, 2.5  # by area: from lettering beside a head to a title above it
LETTERING_LEADS = 6.0, 16.0  # the same, on to a sign with a passer-by
FROM_EDGE = 0.06, 0.16  # a line's centre from the photo's top or bottom; credits lie closer
CREDIT_OF_PHOTO = 0.01, 0.04  # by area: a line at the edge that is larger is a title or a caption
OBJECT_CONFIDENCE = 0.88, 0.97
OBJECT_OF_SALIENCY = 0.5, 0.8

# The priority of a kind that has another before it.
ANIMAL_BESIDE_PERSON = 0.68
PASSER_BY = 0.46
LETTERING_BESIDE_HEAD = 0.08, 0.6  # at the two ends of LETTERING_OF_HEAD
CREDIT = 0.05
BODY_PRESENCE = 0.05  # beside lettering, this fraction of a body counts with its head
OTHER_HEADS = 0.95  # so that the main person's head always comes first

# What a crop that is short of room gives up first, such as hair and ears. These are fractions of
# a region's width, on each side, and of its height, at the top and at the bottom.
EXPENDABLE = {RegionKind.HEAD: (0.1, 0.17, 0.0), RegionKind.ANIMAL_HEAD: (0.06, 0.06, 0.06)}


class DetectedBox(NamedTuple):
    """A region before it is weighed."""

    kind: RegionKind
    box: Box
    confidence: float
    letter_height: float = 0.0


@dataclass(frozen=True)
class Detections:
    """All that the crop rules know of one photo. Low-confidence detections are included."""

    size: Size
    people: Sequence[Person] = ()  # main person first
    regions: Sequence[Region] = ()  # highest weight first
    subjects: Sequence[Subject] = ()  # most salient first
    subject_map: Floats | None = None  # [h, w]; None if leaving out a subject costs nothing
    surround: Surround = Surround()  # noqa: RUF009


def ramp(value: float, ends: tuple[float, float]) -> float:
    """0 up to the first end, 1 from the second on, and linear between."""
    start, end = ends
    return 0.0 if value <= start else 1.0 if value >= end else (value - start) / (end - start)


def weigh_regions(
    size: Size, people: Sequence[Person], detected: Sequence[DetectedBox]
) -> list[Region]:
    """People go before animals and both before lettering, unless the lettering dwarfs them."""
    animals = [one for one in detected if one.kind is RegionKind.ANIMAL_HEAD]
    lines = [one for one in detected if one.kind is RegionKind.TEXT and not _is_pattern(one, size)]
    head_weights = _head_weights(people, size)
    animal_weights = _animal_weights(animals, size)
    line_weights = _line_weights(lines, size)

    # Each kind's presence, as the area that its regions cover times their weights.
    heads = _weighted_area([one.head for one in people], head_weights)
    heads += BODY_PRESENCE * _weighted_area([one.box for one in people], head_weights)
    heads += _weighted_area([one.box for one in animals], animal_weights)
    lettering = _weighted_area([one.box for one in lines], line_weights) / max(heads, 1e-9)
    beside, title = LETTERING_BESIDE_HEAD
    confidences = [*(one.confidence for one in people), *(one.confidence for one in animals)]
    sureness = zip(head_weights + animal_weights, confidences, strict=True)
    any_head = max((weight * ramp(one, SURE_HEAD) for weight, one in sureness), default=0)
    line_priority = beside + (title - beside) * ramp(lettering, LETTERING_OF_HEAD)
    leads = max(ramp(lettering, LETTERING_LEADS), 1 - any_head)
    line_priority += (1 - line_priority) * leads
    head_priority = 1 - (1 - PASSER_BY) * leads * max(line_weights, default=0)
    animal_priority = head_priority * (
        1 - (1 - ANIMAL_BESIDE_PERSON) * max(head_weights, default=0)
    )

    regions = [
        Region(RegionKind.HEAD, person.head, person.confidence, head_priority * weight)
        for person, weight in zip(people, head_weights, strict=True)
    ]
    for found, weights, priority in (
        (animals, animal_weights, animal_priority),
        (lines, line_weights, line_priority),
    ):
        regions += [
            Region(one.kind, one.box, one.confidence, priority * weight)
            for one, weight in zip(found, weights, strict=True)
        ]
    regions += [  # a user taught the model this kind, so it matters at any size
        Region(one.kind, one.box, one.confidence, OTHER_HEADS * ramp(one.confidence, CONFIDENCE))
        for one in detected
        if one.kind is RegionKind.OBJECT
    ]
    return sorted(regions, key=lambda region: -region.weight)[:MAX_REGIONS]


def with_main_object(
    regions: list[Region], subjects: Sequence[Subject], subject_map: Floats
) -> list[Region]:
    """Add the first subject where nothing else is prominent.

    Elsewhere the subject is mostly a body or a signboard, which a good crop may well cut.
    """
    if not subjects or (regions and is_prominent(regions[0])):
        return regions
    confidence = float(subject_map[subject_map > subject_map.max() / 2].mean())
    weight = ramp(confidence, OBJECT_CONFIDENCE) * ramp(subjects[0].share, OBJECT_OF_SALIENCY)
    main = Region(RegionKind.OBJECT, subjects[0].box, confidence, weight)
    return sorted([*regions, main], key=lambda region: -region.weight)


def is_prominent(region: Region) -> bool:
    return region.weight >= PROMINENT and region.confidence >= MIN_CONFIDENCE


def core(region: Region) -> tuple[float, float, float, float]:
    """The part that must not be cut: of a head, the face."""
    x1, y1, x2, y2 = region.box
    side, top, bottom = EXPENDABLE.get(region.kind, (0, 0, 0))
    width, height = x2 - x1, y2 - y1
    return x1 + side * width, y1 + top * height, x2 - side * width, y2 - bottom * height


def _head_weights(people: Sequence[Person], size: Size) -> list[float]:
    """A person is prominent by their body or, as in the back row of a group, by their face."""
    bodies = [one.box.area for one in people]
    heads = [one.head.area**0.5 for one in people]
    confident = sum(one.confidence >= MIN_CONFIDENCE for one in people) or len(people)
    largest_body, largest_head = (max(one[:confident], default=1) for one in (bodies, heads))
    photo, short_side = size[0] * size[1], min(size)
    weights = []
    for person, body, head in zip(people, bodies, heads, strict=True):
        confidence, face = person.confidence, person.face
        by_body = BY_BODY.probability(
            confidence, body / photo, body / largest_body, person.face_weight
        )
        by_face = BY_FACE.probability(confidence, head / short_side, head / largest_head, face)
        weights.append(OTHER_HEADS * max(by_body, by_face))
    if people and people[0].confidence >= MIN_CONFIDENCE:
        weights[0] = max(weights) / OTHER_HEADS
    return weights


def _animal_weights(animals: Sequence[DetectedBox], size: Size) -> list[float]:
    largest = max((one.box.area for one in animals if one.confidence >= MIN_CONFIDENCE), default=1)
    return [
        OF_ANIMAL.probability(confidence, box.area**0.5 / min(size), (box.area / largest) ** 0.5)
        for _, box, confidence, _ in animals
    ]


def _is_pattern(line: DetectedBox, size: Size) -> bool:
    """A busy pattern passes for one huge, doubtful line, so larger lines must be surer."""
    return line.confidence < FRAME_FILLING * math.sqrt(line.box.area / (size[0] * size[1]))


def _line_weights(lines: Sequence[DetectedBox], size: Size) -> list[float]:
    """Small letters are a distant sign, and a short line at the edge is a credit or a watermark."""
    # An arched or slanted line takes more room than its letters, and catches the eye accordingly.
    heights = [min(one.box.width, one.box.height, ARCHED * one.letter_height) for one in lines]
    largest = max(heights, default=1)
    weights = []
    for (_, box, confidence, _), letters in zip(lines, heights, strict=True):
        middle = (box.y1 + box.y2) / (2 * size[1])
        no_credit = max(
            CREDIT,
            ramp(min(middle, 1 - middle), FROM_EDGE),
            ramp(box.area / (size[0] * size[1]), CREDIT_OF_PHOTO),
        )
        prominence = OF_LINE.probability(confidence, letters / min(size), letters / largest)
        weights.append(prominence * no_credit)
    return weights


def _weighted_area(boxes: Sequence[Box], weights: Sequence[float]) -> float:
    return sum(box.area * weight for box, weight in zip(boxes, weights, strict=True))
