"""What a web page wants to know of a thumbnail: its focal point, colour and placeholder.

They come from the model's small view of the photo, so `--no-render` gives them too.
"""

from typing import Any

import blurhash
import cv2
import numpy as np
from PIL import ImageColor

from wellframed.boxes import Box, Pixels
from wellframed.records import Decision, View
from wellframed.settings import Rendition

_SIDE = 16  # of the miniature; a placeholder has no more detail than that
_LEVELS = 8  # of each channel, in the histogram that finds the dominant colour


def page_fields(
    view: View, decision: Decision, box: Box, rendition: Rendition, *, with_placeholder: bool
) -> dict[str, Any]:
    # How much of the thumbnail's width and height the picture fills; the rest is bars.
    picture, whole = rendition.picture_size(box), rendition.thumbnail_size(box)
    filled = picture[0] / whole[0], picture[1] / whole[1]
    x, y = (0.5 + (at - 0.5) * part for at, part in zip(_focus(decision, box), filled, strict=True))
    miniature = _miniature(view, box, filled, rendition.background)
    components = (4, 3) if whole[0] >= whole[1] else (3, 4)
    return {
        "focus_x": round(x, 3),
        "focus_y": round(y, 3),
        "colour": _dominant_colour(miniature),
        "placeholder": blurhash.encode(miniature.tolist(), *components)
        if with_placeholder
        else None,
    }


def _focus(decision: Decision, box: Box) -> tuple[float, float]:
    """The middle of the first region in the box, or else of the most salient subject."""
    boxes = [one.box for one in decision.regions] + [one.box for one in decision.subjects]
    for x1, y1, x2, y2 in boxes:
        x, y = ((x1 + x2) / 2 - box.x1) / box.width, ((y1 + y2) / 2 - box.y1) / box.height
        if 0 <= x <= 1 and 0 <= y <= 1:
            return x, y
    return 0.5, 0.5


def _miniature(view: View, box: Box, filled: tuple[float, float], background: str) -> Pixels:
    rows, columns = view.pixels.shape[:2]
    left, top = box.x1 * columns // view.size[0], box.y1 * rows // view.size[1]
    right, bottom = -(-box.x2 * columns // view.size[0]), -(-box.y2 * rows // view.size[1])
    width, height = (max(round(_SIDE * part), 1) for part in filled)
    step = max(min(right - left, bottom - top) // (2 * _SIDE), 1)  # spares most of the averaging
    sampled = view.pixels[top:bottom:step, left:right:step]
    miniature = np.full((_SIDE, _SIDE, 3), ImageColor.getrgb(background), np.uint8)
    x, y = (_SIDE - width) // 2, (_SIDE - height) // 2
    miniature[y : y + height, x : x + width] = cv2.resize(
        sampled, (width, height), interpolation=cv2.INTER_AREA
    )
    return miniature


def _dominant_colour(miniature: Pixels) -> str:
    """The mean of the commonest colours. The mean of them all would be a muddy grey."""
    pixels = miniature.reshape(-1, 3)
    bins = (pixels // (256 // _LEVELS)) @ np.array([_LEVELS**2, _LEVELS, 1])
    commonest = pixels[bins == np.bincount(bins).argmax()]
    return f"#{np.rint(commonest.mean(0)).astype(np.uint8).tobytes().hex()}"
