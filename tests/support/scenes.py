"""Made-up detections for the crop rules, and a scorer that stands in for the network's."""

import numpy as np

from wellframed.boxes import Box, fraction_inside, to_box
from wellframed.framing.choice import choose
from wellframed.framing.regions import DetectedBox, Detections, weigh_regions
from wellframed.records import Person, RegionKind, Subject

WIDE = (3000, 1000)


def standing(x, head=150, top=200, confidence=0.9, **traits):
    body = Box(x - head, top, x + 2 * head, top + 5 * head)
    return Person(body, Box(x, top, x + head, top + head * 6 // 5), confidence, **traits)


def animal(x, y=300, side=300):
    return DetectedBox(RegionKind.ANIMAL_HEAD, Box(x, y, x + side, y + side), 0.9)


def line(x, y, width, height):
    return DetectedBox(RegionKind.TEXT, Box(x, y, x + width, y + height), 0.9, height)


def photo(*found, size=WIDE, subjects=(), subject_map=None):
    people = [one for one in found if isinstance(one, Person)]
    regions = weigh_regions(size, people, [one for one in found if isinstance(one, DetectedBox)])
    return Detections(size, people, regions, subjects, subject_map)


def scorer_of(taste):
    """`taste` maps windows [M, 4] to scores [M]."""
    return lambda _, windows: np.repeat(np.asarray(taste(windows), float)[:, None], 2, axis=1)


def indifferent(windows):
    return np.zeros(len(windows))


def crop(detections, target, taste=indifferent):
    return choose([detections], [target], scorer_of(taste))[0][0][0]


def offered(detections, target, taste=indifferent):
    """Every window that the scorer is shown, and so could choose."""
    shown = []
    crop(detections, target, lambda windows: shown.append(windows) or taste(windows))
    return np.vstack(shown).astype(float)


def inside(windows, *found):
    """[windows, found]: how much of each head, region or box is in each window."""
    boxes = [getattr(one, "head", None) or getattr(one, "box", one) for one in found]
    windows = np.array(getattr(windows, "box", windows), float).reshape(-1, 4)
    return fraction_inside(windows, np.array(boxes, float).reshape(-1, 4))


def random_photo(size, random):
    nested = [
        (to_box(corners[[0, 3]].ravel(), size), to_box(corners[1:3].ravel(), size))
        for corners in np.sort(random.random((random.integers(1, 8), 4, 2)) * size, axis=1)
    ]
    found = []
    for outer, inner in nested[1:]:
        kind, confidence = list(RegionKind)[random.integers(4)], random.uniform(0.2, 1)
        other = DetectedBox(kind, inner, confidence, min(inner.width, inner.height))
        found.append(Person(outer, inner, confidence) if kind == RegionKind.HEAD else other)
    found.sort(key=lambda one: -one.confidence)
    subject_map = random.random((4, 6), np.float32)
    return photo(*found, size=size, subjects=[Subject(nested[0][1], 1.0)], subject_map=subject_map)
