"""Artwork on transparency: where it is, and a colour on which it shows."""

import cv2
import numpy as np

from wellframed.backdrops.borders import is_graphic
from wellframed.backdrops.extent import FAINT, STRONG
from wellframed.boxes import Box, Pixels

VISIBLE, SOLID = 2, 64  # levels of alpha above which a pixel is faint, and strong
MIN_CLEAR = 0.05  # of a photograph's area; with less it merely has rounded corners

GROUNDS = {"#ffffff": 255, "#222222": 34, "#808080": 128}  # in order of preference
OUTLINE_SIDE = 256
# Levels of contrast under which an outline is lost, and the fraction of it that may be.
# A white product has shading, and belongs on white like the others of its shop.
DRAWN, PHOTOGRAPHED = (48, 0.25), (12, 0.6)


def cut_out(pixels: Pixels) -> Pixels | None:
    """The mask of RGBA pixels, as `foreground` gives it. None for a photograph that fills them."""
    alpha = np.ascontiguousarray(pixels[..., 3])
    mask: Pixels = (alpha > VISIBLE) * np.uint8(FAINT) | (alpha > SOLID) * np.uint8(STRONG)
    clear = 1 - np.count_nonzero(mask) / mask.size
    whole = Box(0, 0, mask.shape[1], mask.shape[0])
    return mask if clear >= MIN_CLEAR or is_graphic(pixels, whole) else None


def contrasting_colour(pixels: Pixels, extent: Box, is_drawn: bool) -> str:
    """White, unless too much of the outline would vanish on it."""
    step = max(max(extent.width, extent.height) // (2 * OUTLINE_SIDE), 1)
    small = pixels[extent.y1 : extent.y2 : step, extent.x1 : extent.x2 : step]
    alpha = np.ascontiguousarray(small[..., 3])
    inner = cv2.erode(alpha, np.ones((5, 5)), borderType=cv2.BORDER_CONSTANT, borderValue=[0])
    outline = alpha > inner
    colours, weights = small[outline][:, :3].astype(np.int16), (alpha - inner)[outline]
    least, allowed = DRAWN if is_drawn else PHOTOGRAPHED
    lost = {
        name: weights[np.abs(colours - level).max(1) < least].sum() / max(weights.sum(), 1)
        for name, level in GROUNDS.items()
    }
    return min(GROUNDS, key=lambda name: max(lost[name], allowed))
