"""A photograph without its letterbox bars or its border, as a photo of its own."""

from dataclasses import replace
from functools import partial

import numpy as np

from wellframed.boxes import Box, frame, holds, to_box
from wellframed.framing.regions import Detections, is_prominent
from wellframed.records import Target


def picture_for(photo: Detections, target: Target) -> Box:
    """The part of the photo in which this target's crop lies."""
    picture, whole = photo.surround.picture, Box(0, 0, *photo.size)
    if picture is None or target.uncropped or (target.keep and not holds(picture, target.keep)):
        return whole
    has_caption = any(is_prominent(one) and not _shows(picture, one.box) for one in photo.regions)
    return whole if has_caption else picture


def inside_border(photo: Detections, picture: Box) -> Detections:
    """The detections in the picture's own pixels. Those that lie in the border are dropped."""
    size = picture.width, picture.height
    if size == photo.size:
        return photo

    shows = partial(_shows, picture)

    def within(box: Box) -> Box:
        return to_box(np.array(moved(box, -picture.x1, -picture.y1), float), size)

    subject_map = photo.subject_map
    if subject_map is not None:
        cells = subject_map.shape[1], subject_map.shape[0]
        x1, y1, x2, y2 = to_box(np.array(picture) / frame(photo.size) * frame(cells), cells)
        subject_map = subject_map[y1:y2, x1:x2]
    people = (one for one in photo.people if shows(one.head))
    return replace(
        photo,
        size=size,
        people=[replace(one, box=within(one.box), head=within(one.head)) for one in people],
        regions=[replace(one, box=within(one.box)) for one in photo.regions if shows(one.box)],
        subjects=[replace(one, box=within(one.box)) for one in photo.subjects if shows(one.box)],
        subject_map=subject_map,
    )


def _shows(picture: Box, box: Box) -> bool:
    x, y = (box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2
    return picture.x1 <= x < picture.x2 and picture.y1 <= y < picture.y2


def moved(box: Box, x: int, y: int) -> Box:
    return Box(box.x1 + x, box.y1 + y, box.x2 + x, box.y2 + y)
