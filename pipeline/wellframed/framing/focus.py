"""What a close framing is centred on, and the box that is padded rather than cut."""

from collections.abc import Sequence

import numpy as np

from wellframed.boxes import Floats, Size, area, clip, fraction_inside, grow, hull, widest_window
from wellframed.framing.heads import ROOM, WHOLE, Constraints, Detections
from wellframed.framing.windows import Focus
from wellframed.records import MIN_CONFIDENCE, Framing, Subject, Target

MARGIN = 0.08  # around a tight crop's subject, in its own mean side
FELLOW_SUBJECT = 0.5  # of the first subject's saliency: such a subject is framed with it
DWARFED = 5  # a subject this many times as large as a person is something else, such as a bus
PORTRAIT = np.array([-0.9, -0.95, 0.9, 1.35])  # head and shoulders, in heads from the head's centre
PORTRAIT_SPARE_ABOVE = 0.3
HEAD_SHAPE = 1.2  # height over width
SHOULDERS = np.array([-0.7, -0.35, 0.7, 0.6])  # like ROOM
MOST_OBLONG = 16 / 9  # for a close framing of free shape


def cast_for(framing: Framing, cast: Detections, subjects: Sequence[Subject]) -> Detections:
    """A close framing is about the main person however small, and an avatar about nobody else."""
    if (
        framing not in (Framing.TIGHT, Framing.AVATAR)
        or not (cast.confidence[:1] >= MIN_CONFIDENCE).any()
    ):
        return cast
    dwarfed = subjects and area(np.array(subjects[0].box, float)) > DWARFED * area(cast.bodies[0])
    if framing == Framing.TIGHT and (cast.prominent.any() or dwarfed):
        return cast.only(cast.prominent)
    return cast.only(np.arange(len(cast.heads)) == 0)


def focus_for(
    target: Target, cast: Detections, hold: Constraints, subjects: Sequence[Subject]
) -> Focus | None:
    """None if the framing is not a close one, or there is nothing to close in on."""
    if target.framing not in (Framing.TIGHT, Framing.AVATAR):
        return None
    held = [] if hold.roomy is None else [hold.roomy]
    if (cast.prominent & hold.kept).any():
        if target.framing == Framing.AVATAR:
            return Focus(hull(np.array([_portrait(cast.heads[0]), *held])), PORTRAIT_SPARE_ABOVE)
        parts = _figures(cast.bodies[hold.kept], cast.heads[hold.kept], subjects)
    elif subjects:
        least = FELLOW_SUBJECT * subjects[0].share
        parts = np.array([one.box for one in subjects if one.share >= least], float)
    else:
        return None
    box = hull(parts)
    box += MARGIN * np.sqrt(area(box)) * np.array([-1, -1, 1, 1])
    return Focus(hull(np.array([box, *held])))


def _figures(bodies: Floats, heads: Floats, subjects: Sequence[Subject]) -> Floats:
    """A body's box often ends short of the feet or of what the hands hold; a subject's does not."""
    boxes = np.array([one.box for one in subjects], float).reshape(-1, 4)
    with_a_head = (fraction_inside(boxes, heads) > 0.5).any(1)
    return np.vstack([bodies, boxes[with_a_head & (area(boxes) <= DWARFED * area(hull(bodies)))]])


def _portrait(head: Floats) -> Floats:
    width, height = head[2:] - head[:2]
    box: Floats = np.tile((head[:2] + head[2:]) / 2, 2) + PORTRAIT * max(height, HEAD_SHAPE * width)
    return box


def own_aspect(focus: Focus, size: Size, bounds: Size | None) -> float:
    """The ratio for a close framing of free shape: its subject's, as far as that is sensible."""
    sides = focus.box[2:] - focus.box[:2]
    sides = np.minimum(np.maximum(sides, sides.max() / MOST_OBLONG), size)
    if bounds is not None and (np.array(widest_window(size, sides[0] / sides[1])) < bounds).all():
        return size[0] / size[1]  # no window of that ratio has pixels enough
    return float(sides[0] / sides[1])


def padded_window(cast: Detections, size: Size, aspect: float, keep: Floats) -> Floats:
    """The widest window, lengthened to hold the prominent heads and `keep` ([0 or 1, 4]).

    Any shorter side would only make the bars wider.
    """
    needed = hull(clip(np.vstack([grow(cast.heads[cast.prominent], SHOULDERS), keep]), size))
    sides = np.maximum(needed[2:] - needed[:2], widest_window(size, aspect))
    corner = np.clip((needed[:2] + needed[2:] - sides) / 2, 0, size - sides)
    window = np.concatenate([corner, corner + sides])
    others = cast.heads[cast.confidence >= MIN_CONFIDENCE]
    for _ in others:  # taking in one sliced head may slice the next
        inside = fraction_inside(window[None], others)[0]
        sliced = others[(inside > 1 - WHOLE) & (inside < WHOLE)]
        window = hull(np.vstack([window, clip(grow(sliced, ROOM), size)]))
    return window
