"""What the close framings, `tight`, `avatar` and `whole`, show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wellframed.boxes import Box, Floats, area, clip, fraction_inside, grow, hull, to_box
from wellframed.framing.regions import Detections, is_prominent
from wellframed.records import MIN_CONFIDENCE, Framing, Region, RegionKind, Target

CLOSE = Framing.TIGHT, Framing.AVATAR, Framing.WHOLE
MARGIN = 0.08  # around a tight crop's content, as a fraction of its mean side
SECOND_SUBJECT = 0.5  # a subject with this fraction of the first one's saliency is framed with it
MAX_SUBJECT_RATIO = 5  # a subject this many times as large as a person is something else
HEAD_MARGINS = np.array([-0.25, -0.35, 0.25, 0.45])  # left, top, right, bottom, in head sides
HAIR = np.array([-0.1, -0.15, 0.1, 0])  # likewise
HEAD_SHAPE = 1.2  # a human head's height over its width

# An avatar's edges, in head sizes from the head's centre. A person's shows the shoulders too.
PERSON_PORTRAIT = np.array([-0.9, -0.95, 0.9, 1.35])
ANIMAL_PORTRAIT = np.array([-0.8, -0.85, 0.8, 0.95])
PORTRAIT_SPARE_ABOVE = 0.3


class Focus(NamedTuple):
    """What a close framing is centred on. It may reach beyond the photo."""

    box: Floats  # [4]
    spare_above: float = 0.5  # the fraction of a taller window's spare height that goes above


def regions_for(framing: Framing, photo: Detections) -> Sequence[Region]:
    """The regions as this framing weighs them. Those of weight 0 may be left out, but not sliced.

    A close framing is about the main person however small, and an avatar about nobody else.
    """
    if framing not in CLOSE:
        return photo.regions
    main = _main_head(photo)
    if main is None or (framing != Framing.AVATAR and _has_larger_content(photo, main)):
        return [one if is_prominent(one) else replace(one, weight=0) for one in photo.regions]
    others = [replace(one, weight=0) for one in photo.regions if one is not main]
    return [replace(main, weight=1), *others]


def focus_for(target: Target, photo: Detections, regions: Sequence[Region]) -> Focus | None:
    """None if the framing is not a close one, or there is nothing to close in on."""
    if target.framing not in (Framing.TIGHT, Framing.AVATAR):
        return None
    prominent = [one for one in regions if is_prominent(one)]
    heads = [one for one in prominent if one.kind in (RegionKind.HEAD, RegionKind.ANIMAL_HEAD)]
    required = clip(grow(_array([one.box for one in heads]), HEAD_MARGINS), photo.size)
    if target.keep is not None:
        required = np.vstack([required, target.keep])
    if target.framing == Framing.AVATAR and heads:
        return Focus(hull(np.vstack([_portrait(heads[0]), required])), PORTRAIT_SPARE_ABOVE)
    content = _tight_content(photo, prominent)
    if not len(content):
        return None
    box = hull(content)
    box += MARGIN * np.sqrt(area(box)) * np.array([-1, -1, 1, 1])
    return Focus(hull(np.vstack([box, required])))


def shows_a_head(target: Target, regions: Sequence[Region]) -> bool:
    """Whether this is an avatar that has a head to show."""
    heads = (one for one in regions if one.kind in (RegionKind.HEAD, RegionKind.ANIMAL_HEAD))
    return target.framing == Framing.AVATAR and any(map(is_prominent, heads))


def whole_subject(photo: Detections, regions: Sequence[Region]) -> Box:
    """A photograph's people and subjects. Where none is found, that is all of it."""
    prominent = [one for one in regions if is_prominent(one)]
    subjects = [
        one.box for one in photo.subjects if one.share >= SECOND_SUBJECT * photo.subjects[0].share
    ]
    heads = _array([one.box for one in prominent if one.kind is RegionKind.HEAD])
    parts = [_tight_content(photo, prominent), _array(subjects), grow(heads, HAIR)]
    content = np.vstack(parts)
    return to_box(hull(content), photo.size) if len(content) else Box(0, 0, *photo.size)


def _main_head(photo: Detections) -> Region | None:
    """The main person's head or an animal's, whichever weighs more. A tie goes to the person."""
    person = photo.people[0].head if photo.people else None
    for region in photo.regions:
        is_main = region.kind is RegionKind.ANIMAL_HEAD or region.box == person
        if is_main and region.confidence >= MIN_CONFIDENCE:
            return region
    return None


def _has_larger_content(photo: Detections, main: Region) -> bool:
    """Whether a tight crop has more to show than the owner of this head."""
    if main.kind is RegionKind.ANIMAL_HEAD:
        return True
    if any(is_prominent(one) and one.kind is not RegionKind.OBJECT for one in photo.regions):
        return True
    largest = MAX_SUBJECT_RATIO * photo.people[0].box.area
    return bool(photo.subjects) and photo.subjects[0].box.area > largest


def _tight_content(photo: Detections, prominent: Sequence[Region]) -> Floats:
    """The prominent regions with their people or, with no people, with the salient subjects."""
    boxes = [one.box for one in prominent]
    people = [one for one in photo.people if one.head in boxes]
    if not people:
        subjects = photo.subjects
        boxes += [one.box for one in subjects if one.share >= SECOND_SUBJECT * subjects[0].share]
        return _array(boxes)
    # A body's box often ends short of the feet or of what the hands hold. A subject's does not.
    bodies, regions = _array([one.box for one in people]), _array(boxes)
    subject_boxes = _array([one.box for one in photo.subjects])
    related = (fraction_inside(subject_boxes, regions) > 0.5).any(1)
    related &= area(subject_boxes) <= MAX_SUBJECT_RATIO * area(hull(bodies))
    return np.vstack([regions, bodies, subject_boxes[related]])


def _portrait(head: Region) -> Floats:
    x1, y1, x2, y2 = head.box
    if head.kind is RegionKind.HEAD:
        edges = PERSON_PORTRAIT * max(y2 - y1, HEAD_SHAPE * (x2 - x1))
    else:
        edges = ANIMAL_PORTRAIT * max(y2 - y1, x2 - x1)
    box: Floats = np.tile([(x1 + x2) / 2, (y1 + y2) / 2], 2) + edges
    return box


def _array(boxes: Sequence[Box]) -> Floats:
    return np.array(boxes, float).reshape(-1, 4)
