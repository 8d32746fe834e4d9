"""What a web page wants to know of a thumbnail: its focal point, colour and placeholder.

They come from the model's small view of the photo, so `--no-render` gives them too.
"""

from typing import Any

import blurhash
import cv2
import numpy as np
from PIL import ImageColor

from wellframed.boxes import Box, Pixels, frame, to_box
from wellframed.records import Bars, Decision, View
from wellframed.settings import Layout, Rendition

_SIDE = 16  # of the miniature; a placeholder has no more detail than that
_LEVELS = 8  # of each channel, in the histogram that finds the dominant colour


def page_fields(
    view: View,
    decision: Decision,
    box: Box,
    rendition: Rendition,
    bars: Bars | None = None,
    *,
    with_placeholder: bool,
) -> dict[str, Any]:
    whole, picture = layout = rendition.layout(box, bars)
    background = rendition.background_for(view.surround.backdrop, layout)
    x, y = _focus(decision, box)
    x, y = (picture.x1 + x * picture.width) / whole[0], (picture.y1 + y * picture.height) / whole[1]
    miniature = _miniature(view, box, layout, background or "white")
    components = (4, 3) if whole[0] >= whole[1] else (3, 4)
    return {
        "background": background,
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


def _miniature(view: View, box: Box, layout: Layout, background: str) -> Pixels:
    rows, columns = view.pixels.shape[:2]
    left, top = box.x1 * columns // view.size[0], box.y1 * rows // view.size[1]
    right, bottom = -(-box.x2 * columns // view.size[0]), -(-box.y2 * rows // view.size[1])
    place = Box(0, 0, _SIDE, _SIDE)
    if layout.has_bars:
        place = to_box(_SIDE * np.array(layout.picture) / frame(layout.size), (_SIDE, _SIDE))
    step = max(min(right - left, bottom - top) // (2 * _SIDE), 1)  # spares most of the averaging
    sampled = view.pixels[top:bottom:step, left:right:step]
    miniature = np.full((_SIDE, _SIDE, 3), ImageColor.getrgb(background), np.uint8)
    miniature[place.y1 : place.y2, place.x1 : place.x2] = cv2.resize(
        sampled, (place.width, place.height), interpolation=cv2.INTER_AREA
    )
    return miniature


def _dominant_colour(miniature: Pixels) -> str:
    """The mean of the commonest colours. The mean of them all would be a muddy grey."""
    pixels = miniature.reshape(-1, 3)
    bins = (pixels // (256 // _LEVELS)) @ np.array([_LEVELS**2, _LEVELS, 1])
    commonest = pixels[bins == np.bincount(bins).argmax()]
    return f"#{np.rint(commonest.mean(0)).astype(np.uint8).tobytes().hex()}"
