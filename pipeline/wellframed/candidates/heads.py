"""Which heads a crop must hold. This is settled first, and from the people alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wellframed.boxes import Floats, Size, area, clip, grow, hull, share_inside, widest_window
from wellframed.records import SURE, Flag, Person

# A person is prominent whose box is this share of the photo, and of the largest person's box.
PROMINENT_OF_PHOTO = 0.04
PROMINENT_OF_LARGEST = 0.4
# Detections err, so those who come this near to the rule are kept too, if they fit.
NEARLY_PROMINENT = 0.55
LIKELY = 0.3

WHOLE = 0.97  # of a head's area
TRIMMED = 0.8  # rather than lose a head, the outer ones are trimmed, as far as this share
TRIM_COST = 0.3  # of a head
ROOM = np.array([-0.25, -0.35, 0.25, 0.45])  # left, above, right, below; in the head's own sides
EYE_LINE = 0.48  # down the head's box
EYES_IN_WINDOW = 0.42  # down a window that is smaller than the head
NO_BOXES = np.zeros((0, 4))


@dataclass(frozen=True)
class Cast:
    """A photo's people as arrays, main person first."""

    heads: Floats  # [P, 4]
    bodies: Floats  # [P, 4]
    confidence: Floats  # [P]
    facing: Floats  # [P]
    prominent: np.ndarray  # [P] of bool
    priority: Floats  # [P]: the worth of keeping each head; 0 leaves it to the scorer

    @classmethod
    def of(cls, people: Sequence[Person], size: Size) -> "Cast":
        heads = np.array([person.head for person in people], float).reshape(-1, 4)
        bodies = np.array([person.box for person in people], float).reshape(-1, 4)
        areas = area(bodies)
        confidence = np.array([person.confidence for person in people])
        facing = np.array([person.face * person.facing for person in people])
        sure = confidence >= SURE
        largest = areas.max(initial=0, where=sure)
        bar = max(PROMINENT_OF_PHOTO * size[0] * size[1], PROMINENT_OF_LARGEST * largest)
        prominent = sure & (areas >= bar)
        nearly = (confidence >= LIKELY) & (areas >= NEARLY_PROMINENT * bar)
        # The count of prominent faces decides; doubtful ones, then rank, only break its ties.
        priority = np.where(prominent, 1, 0.1 * nearly * confidence * np.minimum(areas / bar, 1))
        priority *= [person.regard for person in people]
        priority *= 1 + 0.01 / np.arange(1, len(people) + 1)
        if prominent.any():
            prominent[0], priority[0] = True, 2 * len(people)
        return cls(heads, bodies, confidence, facing, prominent, priority)

    def only(self, chosen: np.ndarray) -> "Cast":
        """With these people ([P] of bool) prominent, and everyone else a bystander."""
        return replace(self, prominent=chosen, priority=chosen * np.maximum(self.priority, 1))


@dataclass(frozen=True)
class Hold:
    """What every window of one shape must contain."""

    kept: np.ndarray  # [P] of bool
    tight: Floats | None = None  # around the kept heads and the region to keep; None if neither
    roomy: Floats | None = None  # the same with room around the heads
    flags: tuple[Flag, ...] = ()


def heads_to_hold(cast: Cast, size: Size, aspect: float, keep: Floats = NO_BOXES) -> Hold:
    """The main head, and as many other prominent ones as the widest window can hold with it.

    A region to `keep` ([0 or 1, 4]) goes before them all.
    """
    wanted = np.flatnonzero(cast.priority)
    if not len(wanted):
        return _holding(np.zeros(len(cast.heads), bool), cast.heads, keep, size)
    sides = np.array(widest_window(size, aspect))
    heads, flags = cast.heads.copy(), []
    lead = int(cast.priority.argmax())
    if (heads[lead, 2:] - heads[lead, :2] > sides).any():
        heads[lead] = _around_eyes(heads[lead], sides)
        flags += [Flag.HEAD_TOO_LARGE] if cast.prominent[lead] else []

    # The widest window slides along one axis only, and a best place is midway between two heads.
    midway = (heads[wanted, None, :2] + heads[wanted, 2:] - sides) / 2
    corners = np.clip(midway.reshape(-1, 2), 0, size - sides)
    for region in keep:
        corners = np.clip(corners, region[2:] - sides, region[:2])
    inside = share_inside(np.hstack([corners, corners + sides]), heads)
    whole, held = inside >= WHOLE, inside >= np.where(cast.prominent, TRIMMED, WHOLE)
    worth = np.minimum(cast.priority, 1)
    best = (held @ cast.priority - TRIM_COST * (held & ~whole) @ worth).argmax()
    kept = held[best] & (cast.priority > 0)
    if (cast.prominent & ~whole[best]).any():
        flags.append(Flag.HEAD_LEFT_OUT)
    return replace(_holding(kept, heads, keep, size), flags=tuple(flags))


def _holding(kept: np.ndarray, heads: Floats, keep: Floats, size: Size) -> Hold:
    if not (kept.any() or len(keep)):
        return Hold(kept)
    with_room = clip(grow(heads[kept], ROOM), size)
    return Hold(kept, hull(np.vstack([heads[kept], keep])), hull(np.vstack([with_room, keep])))


def _around_eyes(head: Floats, sides: Floats) -> Floats:
    head_sides = head[2:] - head[:2]
    part = np.minimum(head_sides, sides)
    corner = head[:2] + head_sides * (0.5, EYE_LINE) - part * (0.5, EYES_IN_WINDOW)
    corner = np.clip(corner, head[:2], head[2:] - part)
    return np.concatenate([corner, corner + part])
