"""The greedy search and repeated extraction: the paper's sections 3.2, 3.3 and 4.1.

Boxes here are in cells of the map.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from pydantic import Field

from wellframed.boxes import Box, Floats
from wellframed.settings import Settings

SEED_SIDE = 5


class SearchSettings(Settings):
    least_gain: float = Field(default=0.16, gt=0, lt=1)
    """A subject's box stops when the best step's mean is under this share of the box's mean."""
    least_gain_unfiltered: float = Field(default=0.48, gt=0, lt=1)
    """The same without the three filters, when the background is far from zero."""
    remainder: float = Field(default=0.05, gt=0, lt=1)
    """Extraction ends when less than this share of the saliency is left."""
    most_subjects: int = Field(default=8, ge=1)
    """Extraction ends here at the latest."""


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
        reach = max(self.width, self.height) // 4 | 1
        around = cv2.blur(self.saliency, (reach, reach), borderType=cv2.BORDER_CONSTANT)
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


def until_share(table: SummedArea, share: float) -> Box:
    """The second stopping rule, for a thumbnail: the box holds this share of all saliency."""
    box = table.seed()
    for larger, _ in grow(table, box):
        if table.inside(box) >= share * table.total:
            break
        box = larger
    return box


def extract(
    saliency: Floats, settings: SearchSettings, filtered: bool = True
) -> list[tuple[Box, float]]:
    """Subjects' boxes, each with its share of the saliency, largest share first."""
    least_gain = settings.least_gain if filtered else settings.least_gain_unfiltered
    left = saliency.copy()
    table = SummedArea(left)
    total = table.total
    found: list[tuple[Box, float]] = []
    while table.total > settings.remainder * total and len(found) < settings.most_subjects:
        box = until_gain_fades(table, least_gain)
        found.append((box, table.inside(box) / total))
        left[box.y1 : box.y2, box.x1 : box.x2] = 0
        table = SummedArea(left)
    return sorted(found, key=lambda subject: -subject[1])
