"""The window that holds a fraction of the saliency: the paper's section 5."""

import math

import numpy as np

from wellframed.boxes import Box, Floats, Size, frame, widest_window
from wellframed.saliency.search import SEED_SIDE, SummedArea, until_fraction

_TIE = 1e-4  # boxes whose fractions of the saliency differ by less are equally good


def free_window(saliency: Floats, size: Size, fraction: float, least: Size = (1, 1)) -> Floats:
    """Corners in the photo's pixels, of any shape but no smaller than `least` if that fits."""
    table = SummedArea(saliency)
    if table.total <= 0:
        return _whole(size)
    corners = _in_pixels(until_fraction(table, fraction), table, size)
    return _around(corners, np.maximum(corners[2:] - corners[:2], least), size)


def fixed_window(
    saliency: Floats, size: Size, fraction: float, aspect: float, min_zoom: float = 0
) -> Floats:
    """Corners in the photo's pixels at this ratio; the widest window if none holds the fraction.

    A zoom is a side over the widest window's. The box grows from the seed with both sides in
    step, and after each step shifts by a cell if that gains saliency.
    """
    table = SummedArea(saliency)
    widest = np.array(widest_window(size, aspect))
    if table.total <= 0:
        return _around(_whole(size), widest, size)
    columns, rows = (widest / size * (table.width, table.height)).tolist()
    cell = 1 / max(columns, rows)  # the zoom that one cell adds
    box, zoom = table.seed(), (SEED_SIDE - 2) * cell
    while True:
        zoom = min(zoom + 2 * cell, 1)
        box = _best_nearby(table, box, max(round(zoom * columns), 1), max(round(zoom * rows), 1))
        if zoom == 1 or (zoom >= min_zoom and table.inside(box) >= fraction * table.total):
            break
    for _ in range(max(table.width, table.height)):  # at its last size, it slides while that gains
        box, before = _best_nearby(table, box, box.width, box.height), box
        if box == before:
            break
    return _around(_in_pixels(box, table, size), zoom * widest, size)


def _best_nearby(table: SummedArea, box: Box, width: int, height: int) -> Box:
    """The best box of this size within a cell of `box`; of equals, the one centred best."""
    left, top = (box.x1 + box.x2 - width) // 2, (box.y1 + box.y2 - height) // 2
    moves = [table.place(left + x, top + y, width, height) for x in (0, -1, 1) for y in (0, -1, 1)]
    held = [table.inside(move) for move in moves]
    enough = max(held) - _TIE * table.total
    equals = {move for move, mass in zip(moves, held, strict=True) if mass >= enough}
    if len(equals) == 1:
        return equals.pop()
    centroid = _centroid(table.saliency, box)
    return min(
        sorted(equals),
        key=lambda move: math.dist(((move.x1 + move.x2) / 2, (move.y1 + move.y2) / 2), centroid),
    )


def _centroid(saliency: Floats, box: Box) -> tuple[float, float]:
    part = saliency[box.y1 : box.y2, box.x1 : box.x2] + 1e-9
    x, y = (mass @ (np.arange(len(mass)) + 0.5) / mass.sum() for mass in (part.sum(0), part.sum(1)))
    return box.x1 + float(x), box.y1 + float(y)


def _in_pixels(box: Box, table: SummedArea, size: Size) -> Floats:
    return np.array(box, dtype=np.float64) / frame((table.width, table.height)) * frame(size)


def _around(corners: Floats, sides: Floats, size: Size) -> Floats:
    """A window with these sides on the centre of `corners`, moved into the photo."""
    sides = np.minimum(sides, size)
    near = np.clip((corners[:2] + corners[2:] - sides) / 2, 0, size - sides)
    return np.concatenate([near, near + sides])


def _whole(size: Size) -> Floats:
    return np.array([0, 0, *size], dtype=np.float64)
