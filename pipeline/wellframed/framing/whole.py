"""A subject that is to stay whole: one on a plain backdrop, or any with the `whole` framing.

Where a window can hold it, the search is confined to those that do. Otherwise it is placed on a
canvas, a box of the target's ratio that reaches beyond the photo. What lies beyond becomes bars.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wellframed.boxes import Box, Floats, Mask, Size, frame, hull, to_box, widest_window
from wellframed.framing.constraints import Constraints, centred, constraints_for, fits
from wellframed.framing.focus import CLOSE, Focus, focus_for, shows_a_head, whole_subject
from wellframed.framing.regions import Detections
from wellframed.records import Backdrop, Bars, Framing, Region, Target

LEAST_ROOM = 0.4  # of the margin: with less around the subject, a window does not hold it well
_OUTWARD = np.array([-1, -1, 1, 1])


class Placed(NamedTuple):
    box: Box
    bars: Bars | None


class Plan(NamedTuple):
    """How one target's crop is found in one photo."""

    target: Target  # with the subject in its `keep`, where a window has to hold that
    searches: list[Constraints]
    subject: Box | None = None  # a crop that holds this loses nothing, and any other is flagged
    placed: Placed | None = None  # the crop, if it is not searched for


def plan_for(target: Target, photo: Detections, regions: Sequence[Region]) -> Plan:
    backdrop, plan = photo.surround.backdrop, None
    if backdrop is not None and not (target.uncropped or shows_a_head(target, regions)):
        is_trimmed = backdrop.is_transparent and backdrop.extent == (0, 0, *photo.size)
        if is_trimmed and not photo.people:  # a box has straight sides without being cut off
            backdrop = backdrop._replace(plain_edges=(True,) * 4)
        plan = _on_backdrop(target, photo.size, backdrop)
    elif target.framing == Framing.WHOLE:
        # What has bars or a border around it may be a cover or a print, which is itself the item.
        is_framed = photo.surround.picture is not None
        subject = Box(0, 0, *photo.size) if is_framed else whole_subject(photo, regions)
        plan = _in_photograph(target, photo.size, _with_keep(subject, target))
    return plan or Plan(
        target, constraints_for(photo.size, target, focus_for(target, photo, regions))
    )


def _on_backdrop(target: Target, size: Size, backdrop: Backdrop) -> Plan | None:
    """None where the photo is to be cropped like any other."""
    subject, plain = _with_keep(backdrop.extent, target), np.array(backdrop.plain_edges)
    is_whole = target.framing == Framing.WHOLE
    if not (target.extend or is_whole or plain.all()):
        return None  # a person who is cut off anyway may be cropped further
    aspect = target.aspect or size[0] / size[1]
    roomy = _with_room(subject, size, LEAST_ROOM * target.margin)
    if target.extend and (is_whole or not fits(roomy, size, aspect)):
        canvas = _canvas(target, size, subject, plain)
        beyond = (canvas - frame(size) * (0, 0, 1, 1)) * _OUTWARD > 0.5
        if target.pad or backdrop.is_transparent or not (beyond & ~plain).any():
            return _placed_plan(target, size, subject, _place(canvas, size, subject, plain))
    if not fits(subject, size, aspect):
        return _too_large(target, size, subject) if plain.all() or is_whole else None
    if is_whole:
        return _in_photograph(replace(target, pad=False), size, subject)

    rooms = (_with_room(subject, size, target.margin), roomy, subject)
    kept = replace(target, keep=next(box for box in rooms if fits(box, size, aspect)))
    if target.framing in CLOSE:
        return Plan(kept, constraints_for(size, kept, Focus(np.array(kept.keep, float))), subject)
    axes = (plain[:2] & plain[2:]).tolist()
    return Plan(
        kept, [centred(one, subject, axes) for one in constraints_for(size, kept, None)], subject
    )


def _in_photograph(target: Target, size: Size, subject: Box) -> Plan:
    """The margin is made of the photo's own pixels, as far as there are any."""
    aspect = target.aspect or subject.width / subject.height
    if not (target.pad or fits(subject, size, aspect)):
        return _too_large(target, size, subject)
    own = np.array([subject.width, subject.height])
    wanted = np.maximum(own / (1 - 2 * target.margin), target.least_size or 0)
    if target.aspect is None:
        sides = np.minimum(wanted, size)
    elif fits(subject, size, aspect):
        sides = np.minimum(_of_ratio(wanted, aspect), widest_window(size, aspect))
    else:
        sides = np.minimum(_of_ratio(own / (1 - 2 * target.margin), aspect), size)
    sides = np.maximum(sides.round(), own)
    corner = np.clip((np.add(subject[:2], subject[2:]) - sides) // 2, 0, size - sides)
    box = to_box(np.concatenate([corner, corner + sides]), size)
    return _placed_plan(target, size, subject, Placed(box, None))


def _too_large(target: Target, size: Size, subject: Box) -> Plan:
    """No bars are allowed, so the widest window shows as much of the subject as it can."""
    return Plan(
        target, constraints_for(size, replace(target, framing=Framing.WIDEST), None), subject
    )


def _placed_plan(target: Target, size: Size, subject: Box, placed: Placed) -> Plan:
    return _too_large(target, size, subject)._replace(placed=placed)


def _canvas(target: Target, size: Size, subject: Box, plain: Mask) -> Floats:
    """The subject has a margin at its plain edges, and stays against any at which it is cut off."""
    near, far = np.array(subject[:2]), np.array(subject[2:])
    sides = (far - near) / (1 - target.margin * plain[:2] - target.margin * plain[2:])
    aspect = target.aspect or sides[0] / sides[1]
    sides = _of_ratio(sides, aspect)
    # A grid of whole subjects lines up only if small ones are enlarged too.
    if target.least_size and (target.framing != Framing.WHOLE or target.enlarge is not None):
        zoom_out = (target.least_size / sides).min()
        if target.enlarge is None:  # a photo that is too small is enlarged, as in any other crop
            zoom_out = min(zoom_out, (size / sides)[((far - near) / sides).argmax()])
        cut_off = ~(plain[:2] | plain[2:])
        sides *= max(min([zoom_out, *(size / sides)[cut_off]]), 1)
    spare_before = (1 + plain[:2].astype(float) - plain[2:]) / 2
    corner = near - spare_before * (sides - (far - near))
    return np.concatenate([corner, corner + sides])


def _place(canvas: Floats, size: Size, subject: Box, plain: Mask) -> Placed:
    """The box stays even about the subject, so that a CDN which centres the box centres both."""
    room = (canvas - subject) * _OUTWARD
    there = np.minimum(room, (frame(size) * (0, 0, 1, 1) - subject) * _OUTWARD)
    if (room - there < 0.5).all():
        sides = np.minimum((canvas[2:] - canvas[:2]).round(), size)
        corner = np.clip((canvas[:2] + canvas[2:] - sides) / 2, 0, size - sides).round()
        return Placed(to_box(np.concatenate([corner, corner + sides]), size), None)
    even = np.tile(np.minimum(there[:2], there[2:]), 2)
    there = np.floor(np.where(np.tile(plain[:2] & plain[2:], 2), even, there) + 1e-6)
    # Less than a pixel is left of an edge that has all its room, and that is no bar.
    bars = np.where(room - there < 1, 0, room - there) / np.tile(canvas[2:] - canvas[:2], 2)
    box = to_box(subject + there * _OUTWARD, size)
    return Placed(box, tuple(bars.round(6).tolist()) if bars.any() else None)


def _of_ratio(sides: Floats, aspect: float) -> Floats:
    """The least sides of this ratio that are no shorter."""
    width = max(sides[0], sides[1] * aspect)
    return np.array([width, width / aspect])


def _with_room(subject: Box, size: Size, margin: float) -> Box:
    room = margin / (1 - 2 * margin) * np.array([subject.width, subject.height] * 2)
    return to_box(subject + room * _OUTWARD, size)


def _with_keep(subject: Box, target: Target) -> Box:
    return Box(*hull(np.array([subject, target.keep])).tolist()) if target.keep else subject
