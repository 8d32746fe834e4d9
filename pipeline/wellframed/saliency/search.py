"""The greedy search and repeated extraction: the paper's sections 3.2, 3.3 and 4.1.

Boxes here are in cells of the map.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import Field

from wellframed.boxes import Box, Floats
from wellframed.settings import Settings

SEED_SIDE = 5
_CONTINUOUS = 0.2  # saliency this strong where two boxes meet makes them one subject


class SearchSettings(Settings):
    least_gain: float = Field(default=0.18, gt=0, lt=1)
    """A subject's box stops when the best step's mean is under this fraction of the box's mean."""
    least_gain_unfiltered: float = Field(default=0.48, gt=0, lt=1)
    """The same without the three filters, when the background is far from zero."""
    remainder: float = Field(default=0.05, gt=0, lt=1)
    """Extraction ends when less than this fraction of the saliency is left."""
    tries: int = Field(default=8, ge=1)
    """Extraction ends after this many boxes at the latest."""
    speck: float = Field(default=0.02, ge=0, lt=1)
    """A later box with less than this fraction of the saliency is no subject."""
    fringe: float = Field(default=0.1, ge=0, lt=1)
    """A box that continues a subject joins it if it has this fraction, and is dropped otherwise."""


class SalientBox(NamedTuple):
    box: Box
    fraction: float  # of the map's saliency; what an earlier box took is not counted again


class SummedArea:
    """A map whose sum over any box costs four look-ups."""

    def __init__(self, saliency: Floats) -> None:
        self.saliency = saliency
        self.height, self.width = saliency.shape
        self._at = np.asarray(cv2.integral(saliency, sdepth=cv2.CV_64F), dtype=np.float64).item
        self.total = self.inside(Box(0, 0, self.width, self.height))

    def inside(self, box: Box) -> float:
        x1, y1, x2, y2 = box
        return self._at(y2, x2) - self._at(y1, x2) - self._at(y2, x1) + self._at(y1, x1)

    def density(self, box: Box) -> float:
        return self.inside(box) / (box.width * box.height)

    def place(self, left: int, top: int, width: int, height: int) -> Box:
        """A box of this size, moved into the map if need be."""
        width, height = min(width, self.width), min(height, self.height)
        left, top = min(max(left, 0), self.width - width), min(max(top, 0), self.height - height)
        return Box(left, top, left + width, top + height)

    def seed(self) -> Box:
        """The 5x5 box at the peak; of equal peaks, the one with most saliency around it."""
        wide_side = max(self.width, self.height) // 4 | 1
        around = sum(
            np.asarray(cv2.blur(self.saliency, (side, side), borderType=cv2.BORDER_CONSTANT))
            for side in (SEED_SIDE, wide_side)
        )
        peaks = self.saliency >= 0.999 * self.saliency.max()
        y, x = divmod(int(np.where(peaks, around, -1).argmax()), self.width)
        return self.place(x - SEED_SIDE // 2, y - SEED_SIDE // 2, SEED_SIDE, SEED_SIDE)


def grow(table: SummedArea, box: Box) -> Iterator[tuple[Box, float]]:
    """Ever larger boxes, each with the saliency per cell that it added, up to the whole map.

    A step moves one side out by a cell, which both enlarges the box and shifts its centre.
    """
    while True:
        x1, y1, x2, y2 = box
        strips = [
            strip
            for strip, fits in (
                (Box(x1 - 1, y1, x1, y2), x1 > 0),
                (Box(x1, y1 - 1, x2, y1), y1 > 0),
                (Box(x2, y1, x2 + 1, y2), x2 < table.width),
                (Box(x1, y2, x2, y2 + 1), y2 < table.height),
            )
            if fits
        ]
        if not strips:
            return
        gain, best = max((table.density(strip), strip) for strip in strips)
        box = Box(min(x1, best.x1), min(y1, best.y1), max(x2, best.x2), max(y2, best.y2))
        yield box, gain


def until_gain_fades(table: SummedArea, least_gain: float) -> Box:
    """The first stopping rule, for a subject: the next step would add next to nothing."""
    box = table.seed()
    for larger, gain in grow(table, box):
        if gain <= least_gain * table.density(box):
            break
        box = larger
    return box


def until_fraction(table: SummedArea, fraction: float) -> Box:
    """The second stopping rule, for a thumbnail: the box holds this fraction of all saliency."""
    box = table.seed()
    for larger, _ in grow(table, box):
        if table.inside(box) >= fraction * table.total:
            break
        box = larger
    return box


def extract(saliency: Floats, settings: SearchSettings, filtered: bool = True) -> list[SalientBox]:
    """The map's subjects, largest fraction first. `filtered` says whether the map was refined."""
    least_gain = settings.least_gain if filtered else settings.least_gain_unfiltered
    boxes: list[SalientBox] = []
    for found in islice(
        _search_and_erase(saliency, least_gain, settings.remainder), settings.tries
    ):
        pieces = [old for old in boxes if filtered and _continues(saliency, old.box, found.box)]
        least = settings.fringe if pieces else settings.speck
        # A box that joins two earlier ones is kept, however little saliency it has.
        if boxes and found.fraction < least and len(pieces) < 2:
            continue
        boxes = [old for old in boxes if old not in pieces] + [_union([*pieces, found])]
    return sorted(boxes, key=lambda found: -found.fraction)


def _search_and_erase(
    saliency: Floats, least_gain: float, remainder: float
) -> Iterator[SalientBox]:
    """The paper's repeated extraction."""
    rest = saliency.copy()
    table = SummedArea(rest)
    total = table.total
    while table.total > remainder * total:
        box = until_gain_fades(table, least_gain)
        yield SalientBox(box, min(table.inside(box) / total, 1))
        rest[box.y1 : box.y2, box.x1 : box.x2] = 0
        table = SummedArea(rest)


def _continues(saliency: Floats, old: Box, new: Box) -> bool:
    """Whether saliency runs on from one box into the other.

    A large plain subject is salient only along its outline, so the search finds it in pieces.
    """
    rows = slice(max(old.y1, new.y1 - 1), min(old.y2, new.y2 + 1))
    columns = slice(max(old.x1, new.x1 - 1), min(old.x2, new.x2 + 1))
    return bool(saliency[rows, columns].max(initial=0) >= _CONTINUOUS)


def _union(boxes: list[SalientBox]) -> SalientBox:
    x1, y1, x2, y2 = zip(*(found.box for found in boxes), strict=True)
    fraction = min(sum(found.fraction for found in boxes), 1)
    return SalientBox(Box(min(x1), min(y1), max(x2), max(y2)), fraction)
