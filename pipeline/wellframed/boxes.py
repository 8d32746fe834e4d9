"""Box arithmetic. A box is (x1, y1, x2, y2), right and bottom exclusive."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Pixels = NDArray[np.uint8]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Size = tuple[int, int]  # width, height


class Box(NamedTuple):
    """Whole pixels of the upright, full-size photo."""

    x1: int
    y1: int
    x2: int
    y2: int

    @property
    def width(self) -> int:
        return self.x2 - self.x1

    @property
    def height(self) -> int:
        return self.y2 - self.y1

    @property
    def area(self) -> int:
        x1, y1, x2, y2 = self
        return (x2 - x1) * (y2 - y1)


def holds(outer: Box, inner: Box) -> bool:
    x1, y1, x2, y2 = inner
    return outer.x1 <= x1 and outer.y1 <= y1 and outer.x2 >= x2 and outer.y2 >= y2


def area(boxes: Floats) -> Floats:
    """[..., 4] -> [...]"""
    sides = np.maximum(boxes[..., 2:] - boxes[..., :2], 0)
    return sides[..., 0] * sides[..., 1]


def intersection(first: Floats, second: Floats) -> Floats:
    """Broadcast: [..., 4], [..., 4] -> [..., 4]. It has no area where two boxes do not meet."""
    near = np.maximum(first[..., :2], second[..., :2])
    return np.concatenate([near, np.minimum(first[..., 2:], second[..., 2:])], axis=-1)


def overlap(first: Floats, second: Floats) -> Floats:
    """The intersection's area for every pair: [N, 4], [M, 4] -> [N, M]."""
    return area(intersection(first[:, None], second[None]))


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of every pair: [N, 4], [M, 4] -> [N, M]."""
    shared = overlap(first, second)
    return shared / np.maximum(area(first)[:, None] + area(second) - shared, 1e-12)


def fraction_inside(windows: Floats, boxes: Floats) -> Floats:
    """How much of each box lies in each window: [N, 4], [M, 4] -> [N, M], from 0 to 1."""
    return overlap(windows, boxes) / np.maximum(area(boxes), 1e-12)


def hull(boxes: Floats) -> Floats:
    """The box around them all: [N, 4] -> [4]."""
    return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])


def grow(boxes: Floats, by: Floats) -> Floats:
    """[N, 4] with each edge moved by its fraction ([4]) of the box's own side."""
    grown: Floats = boxes + by * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    return grown


def frame(size: Size) -> Floats:
    """(W, H, W, H): divide boxes by it for fractions of the photo, multiply for pixels."""
    return np.array([*size, *size], dtype=np.float64)


def clip(boxes: Floats, size: Size) -> Floats:
    return np.clip(boxes, 0, frame(size))


def misplaced(boxes: Floats, size: Size) -> tuple[int, str] | None:
    """The index of the first box that is empty or outside the photo, and a message that says so.

    One pixel outside is allowed for rounding. More suggests the wrong photo or box convention.
    """
    inside = clip(boxes, size)
    normalised = np.logical_and(boxes.max(1) <= 1, (boxes % 1).max(1) > 0)
    wrong = np.flatnonzero(
        normalised | ~((np.abs(boxes - inside) <= 1).all(1) & (area(inside) > 0))
    )
    if not len(wrong):
        return None
    corners = ", ".join(f"{value:g}" for value in boxes[wrong[0]])
    fault = f"empty or not inside the {size[0]}x{size[1]} photo"
    if normalised[wrong[0]]:
        fault = "in fractions of the photo; give pixels"
    return int(wrong[0]), f"box ({corners}) is {fault}"


def to_box(corners: Floats, size: Size) -> Box:
    """The nearest box of whole pixels that lies inside the photo and is not empty."""
    x1, y1, x2, y2 = (round(float(value)) for value in clip(corners, size))
    x1, y1 = min(x1, size[0] - 1), min(y1, size[1] - 1)
    return Box(x1, y1, max(x2, x1 + 1), max(y2, y1 + 1))


def widest_window(size: Size, aspect: float) -> tuple[float, float]:
    """Width and height of the largest window of this aspect ratio that fits the photo."""
    width, height = size
    return (height * aspect, height) if width > height * aspect else (width, width / aspect)


def cover(start: Floats, end: Floats, cells: int) -> Floats:
    """How much of each cell lies between start and end (from 0 to 1): [N] -> [N, cells]."""
    edges = np.arange(cells)
    inside = np.minimum(end[:, None] * cells, edges + 1)
    covered: Floats = np.maximum(inside - np.maximum(start[:, None] * cells, edges), 0)
    return covered


def mass_fraction(density: Floats, windows: Floats) -> Floats:
    """The fraction of a map's total in each window: [h, w], [N, 4] from 0 to 1 -> [N].

    Cells that a window covers in part count in part. An empty map gives zeros.
    """
    rows = cover(windows[:, 1], windows[:, 3], density.shape[0])
    columns = cover(windows[:, 0], windows[:, 2], density.shape[1])
    mass: Floats = ((rows @ density) * columns).sum(axis=1)
    return mass / max(float(density.sum()), 1e-12)


def distinct(boxes: Floats, nested: float) -> list[int]:
    """Greedy non-maximum suppression of [N, 4], the best first -> the indices that stay.

    Two boxes show one thing if over the fraction `nested` of either lies in the other.
    """
    inside = fraction_inside(boxes, boxes)
    same = np.maximum(inside, inside.T) > nested
    kept: list[int] = []
    for rank in range(len(same)):
        if not same[rank, kept].any():
            kept.append(rank)
    return kept
