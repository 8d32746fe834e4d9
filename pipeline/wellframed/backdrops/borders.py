"""Letterbox bars and plain borders: flat strips that end in a straight, sharp edge.

A night sky or a studio backdrop has no such edge. A book on white has, and so a border on all four
sides must also be narrow and even.
"""

import numpy as np

from wellframed.backdrops.edges import Ground, from_each_edge
from wellframed.backdrops.extent import RINGING
from wellframed.boxes import Box, Pixels

LINE_SAMPLES = 128
FILLED = 0.35, 0.75  # of a picture's side that stands out from its bar: on each side, and on one
ALL_FILLED = 0.9  # on both sides, where two bars differ in width
WIDEST_BORDER = 0.15  # of the short side
HAIRLINE = 0.008  # likewise
BLACK = 32  # bars up to this level may be wider one way than the other, as a video's are
BLEED = 2  # pixels of the picture that its bar has tinted, or would tint in scaling

GRID = 48  # samples along each side
FLAT = 0.5  # of neighbouring samples that are equal in a graphic


def picture_within(pixels: Pixels, ground: Ground, extent: Box) -> Box | None:
    """The photograph inside the bars or the border, if `extent` is one."""
    height, width = pixels.shape[:2]
    gaps = np.array([extent.x1, extent.y1, width - extent.x2, height - extent.y2])
    spans = [slice(extent.y1, extent.y2), slice(extent.x1, extent.x2)] * 2
    found = [
        _bar(lines[:, span], gap, ground)
        for lines, span, gap in zip(from_each_edge(pixels), spans, gaps, strict=True)
    ]
    for side, (depth, sharp) in enumerate(found):  # a subtitle or a credit hides a bar's depth
        other = (side + 2) % 4
        spans_photo = not gaps[1 - side % 2 :: 2].any()
        if spans_photo and sharp >= FILLED[1] > found[other][1] and depth > gaps[other]:
            found[other] = _bar(from_each_edge(pixels)[other], depth, ground)
    depths, filled = (np.array(values).reshape(2, 2) for values in zip(*found, strict=True))
    is_even = np.ptp(depths, axis=0) <= 3 + 0.1 * depths.max(0)  # [2], by axis
    is_barred = (filled.min(0) >= FILLED[0]) & (filled.max(0) >= FILLED[1]) & is_even
    is_barred |= filled.min(0) >= ALL_FILLED
    if not (is_barred.any() and (is_barred | (gaps.reshape(2, 2).max(0) == 0)).all()):
        return None
    if is_barred.all():
        thinnest, _, third, _ = np.sort(depths.ravel())  # an instant print's fourth side is wider
        is_border = third <= min(1.25 * thinnest + 3, WIDEST_BORDER * min(width, height))
        is_video = (
            max(ground.colour) <= BLACK and is_even.all() and 2 * extent.area > width * height
        )
        if not (is_border or is_video):
            return None
    left, top, right, bottom = ((depths + BLEED) * is_barred).ravel().tolist()
    picture = Box(left, top, width - right, height - bottom)
    if min(picture.width, picture.height) < GRID or is_graphic(pixels, picture):
        return None
    return picture


def within_hairline(mask: Pixels) -> Box | None:
    """The photograph inside a line that is too thin to measure."""
    depth = round(HAIRLINE * min(mask.shape)) + BLEED
    if min(mask.shape) < GRID:
        return None
    filled = [np.count_nonzero(lines[depth]) / lines.shape[1] for lines in from_each_edge(mask)]
    is_framed = sorted(filled)[1] >= FILLED[1]
    return Box(depth, depth, mask.shape[1] - depth, mask.shape[0] - depth) if is_framed else None


def is_graphic(pixels: Pixels, box: Box, mask: Pixels | None = None) -> bool:
    """Whether the box, or the mask's part of it, is mostly areas of flat colour."""
    step = max(min(box.width, box.height) // GRID, 1)
    grid = np.s_[box.y1 : box.y2 : step, box.x1 : box.x2 : step]
    samples = pixels[grid][..., :3].astype(np.int16)
    equal = np.abs(np.diff(samples, axis=1)).max(2) <= 2
    if mask is not None:
        equal = equal[(mask[grid][:, 1:] > 0) & (mask[grid][:, :-1] > 0)]
    return bool(equal.sum() >= FLAT * equal.size)


def _bar(lines: Pixels, gap: int, ground: Ground) -> tuple[int, float]:
    """A bar's depth, and how much of the line after it stands out. `gap` lines are known plain."""
    first, step = max(gap - 3, 0), max(lines.shape[1] // LINE_SAMPLES, 1)
    near = lines[first : gap + RINGING + 3, ::step].astype(np.int16)
    if not gap or len(near) < 4:
        return 0, 0.0
    contrast = np.abs(near - np.array(ground.colour, np.int16)).max(2)
    profile = contrast.mean(1)
    edge = int(np.diff(profile[:-1]).argmax()) + 1
    before, after = max(edge - 3, 0), edge + 1
    # Along a curved or slanting outline, the ground gives way over many lines.
    stands_out = contrast[after] > 3 * contrast[before] + 2 * ground.tolerance
    return first + edge, float(stands_out.mean())
