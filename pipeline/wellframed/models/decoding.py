"""From the network's maps to boxes, for a batch of maps of one shape at once.

In every map, channel 0 is a probability and the next four are LTRB offsets from the cell's centre
to a box's edges, in cells.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from wellframed.boxes import Box, Floats, Indices, Size, distinct
from wellframed.framing.regions import CONFIDENCE, DetectedBox
from wellframed.records import RegionKind

MIN_PEAK = CONFIDENCE[0]  # the crop rules would give a weaker detection hardly any weight
MAX_PEAKS = 64  # of one kind in one photo
DUPLICATE = 0.25  # IoU from which two boxes show one thing
NESTED = 0.55  # or, among maxima, the fraction of either that lies in the other
MIN_TEXT = 0.4  # from this probability on, a cell lies on a line of lettering
MAX_WORDS = 48  # in one photo
WORD_GAP = 1.0  # in letter heights: words that are closer join into a line
SAME_LINE = 0.6  # if they share this fraction of the taller one's height

_OUTWARD = np.array([-1, -1, 1, 1], np.float32)
_DOWN, _ACROSS = np.divmod(np.arange(9), 3) - np.array([[1], [1]])
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Peak(NamedTuple):
    boxes: list[Box]
    values: list[float]  # every channel at the peak's cell


def find_peaks(maps: Floats, sizes: Sequence[Size], box_count: int = 1) -> list[list[Peak]]:
    """[B, channels, h, w] -> each photo's peaks, the strongest first and without duplicates.

    Each of a peak's boxes has four channels of offsets. Every cell proposes its box, not only a
    local maximum, since in a crowd one face's map runs into the next one's.
    """
    peaks: list[list[Peak]] = [[] for _ in sizes]
    photos, rows, columns = np.nonzero(maps[:, 0] >= MIN_PEAK)
    if not len(photos):
        return peaks
    cells = maps[photos, :, rows, columns]  # [P, channels]
    offsets = cells[:, 1 : 1 + 4 * box_count].reshape(-1, box_count, 4)
    boxes = _centres(columns, rows)[:, None] + _OUTWARD * offsets
    rectangles = boxes[:, 0].clip(0, maps.shape[:1:-1] * 2)  # offsets past the frame are untrained
    rectangles[:, 2:] -= rectangles[:, :2]

    kept: list[int] = []
    for start, stop in pairwise(np.searchsorted(photos, range(len(sizes) + 1)).tolist()):
        own = rectangles[start:stop].tolist(), cells[start:stop, 0].tolist()
        kept += [start + int(one) for one in cv2.dnn.NMSBoxes(*own, 0, DUPLICATE)[:MAX_PEAKS]]
    photos, boxes, cells = photos[kept], boxes[kept], cells[kept]
    in_pixels = _in_pixels(boxes, maps, sizes, photos).tolist()
    for photo, own_boxes, values in zip(photos.tolist(), in_pixels, cells.tolist(), strict=True):
        peaks[photo].append(Peak([Box(*box) for box in own_boxes], values))
    return peaks


def find_maxima(maps: Floats, sizes: Sequence[Size], box_count: int = 1) -> list[list[Peak]]:
    """As `find_peaks`, for a head that never learnt from crowds and whose single cells err more.

    Only local maxima count, and each of their boxes is the vote of 3x3 cells.
    """
    found = []
    for index, own in enumerate(maps):
        rows, columns = np.nonzero((own[0] >= MIN_PEAK) & (own[0] == cv2.dilate(own[0], _CROSS)))
        order = np.argsort(-own[0, rows, columns], kind="stable")[:MAX_PEAKS]
        ys = (rows[order, None] + _DOWN).clip(0, own.shape[1] - 1)
        xs = (columns[order, None] + _ACROSS).clip(0, own.shape[2] - 1)
        cells = np.moveaxis(own[:, ys, xs], 0, -1)  # [P, 9, channels]
        offsets = cells[..., 1 : 1 + 4 * box_count].reshape(-1, 9, box_count, 4)
        votes = _centres(xs, ys)[:, :, None] + _OUTWARD * offsets
        weights = cells[..., 0, None, None] ** 4
        voted = (weights * votes).sum(1) / weights.sum(1)
        boxes = _in_pixels(voted, maps, sizes, np.full(len(order), index))
        kept = distinct(boxes[:, 0].astype(float), NESTED)
        found.append(
            [Peak([Box(*box) for box in boxes[at].tolist()], cells[at, 4].tolist()) for at in kept]
        )
    return found


def find_regions(
    maps: Floats, kinds: Sequence[str], sizes: Sequence[Size]
) -> list[list[DetectedBox]]:
    """[B, kinds, 5, h, w] -> what each photo shows of those kinds. A user's own is an `object`."""
    found: list[list[DetectedBox]] = [[] for _ in sizes]
    for index, name in enumerate(kinds):
        if name == RegionKind.TEXT:
            for own, words in zip(found, _find_words(maps[:, index], sizes), strict=True):
                own += join_words(words)
            continue
        kind = RegionKind.ANIMAL_HEAD if name == RegionKind.ANIMAL_HEAD else RegionKind.OBJECT
        for own, peaks in zip(found, find_peaks(maps[:, index], sizes), strict=True):
            own += [DetectedBox(kind, peak.boxes[0], peak.values[0]) for peak in peaks]
    return found


def join_words(words: Sequence[DetectedBox]) -> list[DetectedBox]:
    """Words that stand side by side become one line."""
    lines: list[DetectedBox] = []
    for word in sorted(words, key=lambda one: one.box.x1):
        x1, y1, x2, y2 = word.box
        for index, (kind, line, confidence, letters) in enumerate(lines):
            shared = min(y2, line.y2) - max(y1, line.y1)
            is_near = x1 - line.x2 <= WORD_GAP * min(letters, word.letter_height)
            if is_near and shared >= SAME_LINE * max(y2 - y1, line.height):
                box = Box(line.x1, min(y1, line.y1), max(x2, line.x2), max(y2, line.y2))
                confidence = max(confidence, word.confidence)
                lines[index] = DetectedBox(kind, box, confidence, max(letters, word.letter_height))
                break
        else:
            lines.append(word)
    return lines


def _find_words(maps: Floats, sizes: Sequence[Size]) -> list[list[DetectedBox]]:
    """The text map marks the middle band of each word, and each cell gives a piece of its word."""
    words: list[list[DetectedBox]] = [[] for _ in sizes]
    on_text = _stacked(maps[:, 0]) >= MIN_TEXT
    photos, rows, columns = _cells(on_text, maps.shape[2])
    if not len(photos):
        return words
    labels = cv2.connectedComponents(on_text.view(np.uint8), connectivity=4)[1][on_text]
    order = np.argsort(labels, kind="stable")
    photos, rows, columns = photos[order], rows[order], columns[order]
    counts = np.bincount(labels)[1:]
    starts = np.cumsum(counts) - counts

    cells = maps[photos, :, rows, columns]  # [cells, 5]
    pieces = (
        _OUTWARD * _centres(columns, rows) + cells[:, 1:]
    )  # signed, so that a hull is a maximum
    hulls = _OUTWARD * np.maximum.reduceat(pieces, starts)
    boxes = _in_pixels(hulls[:, None], maps, sizes, photos[starts])[:, 0]
    confidences = np.maximum.reduceat(cells[:, 0], starts)
    heights = np.add.reduceat((cells[:, 1:3] + cells[:, 3:]).min(1), starts) / counts

    found = zip(
        *(one.tolist() for one in (photos[starts], boxes, confidences, heights)), strict=True
    )
    for photo, box, confidence, height in found:
        letters = height * sizes[photo][1] / maps.shape[2]
        words[photo].append(DetectedBox(RegionKind.TEXT, Box(*box), confidence, letters))
    return [sorted(own, key=lambda word: -word.letter_height)[:MAX_WORDS] for own in words]


def _stacked(maps: Floats) -> Floats:
    """[B, h, w] as one image for OpenCV, with a blank row that keeps each map from the next."""
    count, height, width = maps.shape
    stacked = np.zeros((count, height + 1, width), np.float32)
    stacked[:, :height] = maps
    return stacked.reshape(-1, width)


def _cells(marked: np.ndarray, height: int) -> tuple[Indices, Indices, Indices]:
    """The photo, row and column of each marked cell of a stacked image."""
    rows, columns = np.divmod(np.flatnonzero(marked), marked.shape[1])
    photos, rows = np.divmod(rows, height + 1)
    return photos, rows, columns


def _centres(xs: Indices, ys: Indices) -> Floats:
    return np.stack([xs, ys, xs, ys], -1) + 0.5


def _in_pixels(boxes: Floats, maps: Floats, sizes: Sequence[Size], photos: Indices) -> Indices:
    """[P, count, 4] in cells -> whole pixels, inside each one's photo and never empty."""
    limits = np.array(sizes)[photos, None]
    scale = limits / maps.shape[:1:-1]
    near = np.minimum(np.maximum(np.rint(boxes[..., :2] * scale), 0), limits - 1)
    far = np.minimum(np.maximum(np.rint(boxes[..., 2:] * scale), near + 1), limits)
    return np.concatenate([near, far], -1).astype(np.intp)
