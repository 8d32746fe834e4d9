"""Which heads a crop must hold. This is settled first, and from the people alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wellframed.boxes import Floats, Size, area, clip, fraction_inside, grow, hull, widest_window
from wellframed.records import MIN_CONFIDENCE, Flag, Person

# A person is prominent whose box is this share of the photo, and of the largest person's box.
PROMINENT_OF_PHOTO = 0.04
PROMINENT_OF_LARGEST = 0.4
# Detections err, so each head has only a chance of being such a person's. Its log odds were set
# on COCO's training and validation photos: a constant, then weights for the logs of the confidence,
# of the box against the first share above, and of the box against the largest.
LOG_ODDS = np.array([1.7, 2.5, 1.2, 2.0])
MOST_CHANCE = 0.97
LIKELY = 0.2  # a head of this chance is held if it fits; others only add to a window's cost
EDGE_SLACK, EDGE_ERROR = 0.1, 0.08  # in head sides: what an edge may cut, and how sure its place is

WHOLE = 0.97  # of a head's area
TRIMMED = 0.85  # rather than lose a head, the outer ones are trimmed, as far as this share
ROOM = np.array([-0.25, -0.35, 0.25, 0.45])  # left, above, right, below; in the head's own sides
EYE_LINE = 0.48  # down the head's box
EYES_IN_WINDOW = 0.42  # down a window that is smaller than the head
NO_BOXES = np.zeros((0, 4))


@dataclass(frozen=True)
class Detections:
    """A photo's people as arrays, main person first."""

    heads: Floats  # [P, 4]
    bodies: Floats  # [P, 4]
    confidence: Floats  # [P]
    facing: Floats  # [P]
    prominent: np.ndarray  # [P] of bool
    chance: Floats  # [P]: that losing this head would matter

    @classmethod
    def of(cls, people: Sequence[Person], size: Size) -> "Detections":
        heads = np.array([person.head for person in people], float).reshape(-1, 4)
        bodies = np.array([person.box for person in people], float).reshape(-1, 4)
        areas = area(bodies)
        confidence = np.array([person.confidence for person in people])
        facing = np.array([person.face * person.facing for person in people])
        sure = confidence >= MIN_CONFIDENCE
        largest = areas.max(initial=0, where=sure)
        bar = max(PROMINENT_OF_PHOTO * size[0] * size[1], PROMINENT_OF_LARGEST * largest)
        prominent = sure & (areas >= bar)
        prominent[:1] = prominent.any()
        of_photo = np.minimum(areas / (PROMINENT_OF_PHOTO * size[0] * size[1]), np.e)
        evidence = np.log([confidence, of_photo, np.minimum(areas / max(largest, 1), 1)])
        chance = np.minimum(_logistic(LOG_ODDS[0] + LOG_ODDS[1:] @ evidence), MOST_CHANCE)
        chance *= [person.face_weight for person in people]
        return cls(heads, bodies, confidence, facing, prominent, chance)

    def only(self, chosen: np.ndarray) -> "Detections":
        """With these people ([P] of bool) prominent, and everyone else a bystander."""
        return replace(self, prominent=chosen, chance=chosen * MOST_CHANCE)


@dataclass(frozen=True)
class Constraints:
    """What every window of one shape must contain."""

    kept: np.ndarray  # [P] of bool
    tight: Floats | None = None  # around the kept heads and the region to keep; None if neither
    roomy: Floats | None = None  # the same with room around the heads
    flags: tuple[Flag, ...] = ()


def heads_to_hold(
    cast: Detections, size: Size, aspect: float, keep: Floats = NO_BOXES
) -> Constraints:
    """The main head, and the others in the widest window that is least likely to lose any.

    A region to `keep` ([0 or 1, 4]) goes before them all.
    """
    wanted = cast.prominent | (cast.chance >= LIKELY)
    if not wanted.any():
        return _holding(np.zeros(len(cast.heads), bool), cast.heads, keep, size)
    sides = np.array(widest_window(size, aspect))
    heads, flags = cast.heads.copy(), []
    lead = 0 if cast.prominent[0] else int(cast.chance.argmax())
    if (heads[lead, 2:] - heads[lead, :2] > sides + 1e-6).any():
        heads[lead] = _around_eyes(heads[lead], sides)
        flags += [Flag.HEAD_TOO_LARGE] if cast.prominent[lead] else []

    # The widest window slides along one axis only, and a best place is midway between two heads.
    midway = (heads[wanted, None, :2] + heads[wanted, 2:] - sides) / 2
    corners = np.clip(midway.reshape(-1, 2), 0, size - sides)
    for region in keep:
        corners = np.clip(corners, region[2:] - sides, region[:2])
    windows = np.hstack([corners, corners + sides])
    inside = fraction_inside(windows, heads)
    risk = risk_of_loss(windows, heads, cast.chance, size)
    best = np.lexsort([risk, inside[:, lead] < TRIMMED])[0]
    kept = (inside[best] >= TRIMMED) & wanted
    if (cast.prominent & (inside[best] < WHOLE)).any():
        flags.append(Flag.HEAD_LEFT_OUT)
    return replace(_holding(kept, heads, keep, size), flags=tuple(flags))


def risk_of_loss(windows: Floats, heads: Floats, chance: Floats, size: Size) -> Floats:
    """Minus the log of the chance that a window loses no head that matters."""
    inward = np.array([1, 1, -1, -1])
    margins = inward * (heads - windows[:, None]) / np.tile(heads[:, 2:] - heads[:, :2], 2)
    cuts = inward * (windows - (0, 0, *size)) >= 1  # the photo's own edge loses nothing
    least = np.where(cuts[:, None], margins, np.inf).min(2)
    risk: Floats = -np.log1p(-chance * _logistic(-(least + EDGE_SLACK) / EDGE_ERROR)).sum(1)
    return risk


def _logistic(log_odds: Floats) -> Floats:
    chance: Floats = (1 + np.tanh(log_odds / 2)) / 2  # unlike exp, tanh cannot overflow
    return chance


def _holding(kept: np.ndarray, heads: Floats, keep: Floats, size: Size) -> Constraints:
    if not (kept.any() or len(keep)):
        return Constraints(kept)
    with_room = clip(grow(heads[kept], ROOM), size)
    return Constraints(
        kept, hull(np.vstack([heads[kept], keep])), hull(np.vstack([with_room, keep]))
    )


def _around_eyes(head: Floats, sides: Floats) -> Floats:
    head_sides = head[2:] - head[:2]
    part = np.minimum(head_sides, sides)
    corner = head[:2] + head_sides * (0.5, EYE_LINE) - part * (0.5, EYES_IN_WINDOW)
    corner = np.clip(corner, head[:2], head[2:] - part)
    return np.concatenate([corner, corner + part])
