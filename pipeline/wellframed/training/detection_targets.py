"""Dense targets for the detection heads. Boxes are in cells of the maps, unless noted."""

import cv2
import numpy as np

from wellframed.boxes import Floats, Size, area, clip, frame
from wellframed.labels.example import PeopleLabels, RegionLabels
from wellframed.training.augment import Transform

# A region's target has the first four entries. In a person's, the rest are NaN where unknown.
HEATMAP, VALID, BOX_WEIGHT, OFFSETS = 0, 1, 2, slice(3, 7)
PERSON_OFFSETS, FACE, FACING = slice(7, 11), 11, 12
REGION_CHANNELS, PEOPLE_CHANNELS = 7, 13

MIN_BOX, MIN_LETTER = 1.0, 0.55  # in cells; anything smaller is ignored
CROWD = 8  # more boxes than this count for less each, or one crowd would outweigh its batch
TEXT_MARGIN = 0.2  # of the letter height, off each long side of a line, so that lines stay apart
_SUBCELLS = 4  # lines are drawn this much finer than the map
_NOBODY = -1


def unlabelled_target(cells: Size) -> Floats:
    """No cell is valid, so it adds nothing to a loss."""
    return np.zeros((REGION_CHANNELS, cells[1], cells[0]), np.float32)


def centre_target(labels: RegionLabels, cells: Size) -> Floats:
    """A Gaussian on the centre of each box, and under it the LTRB offsets."""
    return _centre_target(labels, cells)[0]


def people_target(people: PeopleLabels | None, transform: Transform, cells: Size) -> Floats:
    """The target of the heads, then their bodies' offsets and their faces. Boxes are in pixels."""
    target = np.full((PEOPLE_CHANNELS, cells[1], cells[0]), np.nan, np.float32)
    if people is None:
        target[:REGION_CHANNELS] = 0
        return target
    heads, bodies, unknown, faceless = (
        transform.apply_to_boxes(boxes) * frame(cells)
        for boxes in (people.heads, people.bodies, people.unknown, people.faceless)
    )
    ignored = np.arange(len(heads) + len(unknown)) >= len(heads)
    labels = RegionLabels(np.vstack([heads, unknown]), ignored)
    target[:REGION_CHANNELS], owners = _centre_target(labels, cells)
    _fill(target[FACE], faceless, 0)
    rows, columns = np.nonzero(owners != _NOBODY)
    own = owners[rows, columns]
    target[PERSON_OFFSETS, rows, columns] = _offsets(clip(bodies, cells)[own], rows, columns)
    target[FACE, rows, columns] = np.where(people.guessed[own], target[FACE, rows, columns], 1)
    if not transform.quarter_turns:
        target[FACING, rows, columns] = people.facing[own] * (-1 if transform.mirrored else 1)
    return target


def text_target(labels: RegionLabels, cells: Size) -> Floats:
    """A mask of the middle band of each line. Offsets stop at one letter height.

    So each cell predicts a piece of its line, which works for long and curved lines too.
    """
    target = unlabelled_target(cells)
    target[VALID] = 1
    heights = np.array([_letter_height(outline) for outline in labels.outlines])
    counted = ~labels.ignored & (heights >= MIN_LETTER)
    _fill(target[VALID], labels.boxes[~counted], 0)
    canvas = np.zeros((cells[1] * _SUBCELLS, cells[0] * _SUBCELLS), np.int32)
    for index in np.flatnonzero(counted).tolist():
        _draw_band(
            canvas, _SUBCELLS * labels.outlines[index], _SUBCELLS * heights[index], index + 1
        )
    blocks = canvas.reshape(cells[1], _SUBCELLS, cells[0], _SUBCELLS)
    # A thin line covers only part of its cells, yet must pass the threshold.
    target[HEATMAP] = np.minimum(1.6 * (blocks > 0).mean((1, 3)), 1)
    rows, columns = np.nonzero(target[HEATMAP] > 0.3)
    own = blocks.max((1, 3))[rows, columns] - 1
    offsets = _offsets(clip(labels.boxes, cells)[own], rows, columns)
    target[OFFSETS, rows, columns] = np.minimum(offsets, heights[own])
    target[BOX_WEIGHT, rows, columns] = target[HEATMAP, rows, columns] / np.sqrt(max(len(own), 1))
    target[VALID, rows, columns] = 1
    return target


def _centre_target(labels: RegionLabels, cells: Size) -> tuple[Floats, np.ndarray]:
    """The target, and the index of the box that each cell belongs to."""
    target, owners = unlabelled_target(cells), np.full(cells[::-1], _NOBODY)
    target[VALID] = 1
    boxes = clip(labels.boxes, cells)
    sides = boxes[:, 2:] - boxes[:, :2]
    counted = ~labels.ignored & (area(boxes) > 0.5 * area(labels.boxes)) & (sides.max(1) > MIN_BOX)
    _fill(target[VALID], boxes[~counted], 0)
    indices = np.flatnonzero(counted)
    if not len(indices):
        return target, owners
    centres, spreads = boxes[indices, :2] + sides[indices] / 2, np.maximum(sides[indices] / 5, 0.55)
    across, down = (
        np.exp(-(((np.arange(n) + 0.5 - centres[:, [axis]]) / spreads[:, [axis]]) ** 2) / 2)
        for axis, n in enumerate(cells)
    )
    gaussians = down[:, :, None] * across[:, None, :]
    gaussians /= gaussians.max((1, 2), keepdims=True)
    rows, columns = np.nonzero(gaussians.max(0) > 0.02)
    nearest = gaussians[:, rows, columns].argmax(0)
    # Larger boxes count for more, though not by as much as their area.
    weights = np.where(gaussians > 0.3, gaussians, 0)
    weights /= np.sqrt(weights.sum((1, 2), keepdims=True))
    owners[rows, columns] = indices[nearest]
    target[HEATMAP, rows, columns] = gaussians[nearest, rows, columns]
    target[VALID, rows, columns] = 1
    target[BOX_WEIGHT, rows, columns] = weights[nearest, rows, columns]
    target[OFFSETS, rows, columns] = _offsets(boxes[indices[nearest]], rows, columns)
    target[[VALID, BOX_WEIGHT]] *= min(np.sqrt(CROWD / len(indices)), 1)
    return target, owners


def _offsets(boxes: Floats, rows: np.ndarray, columns: np.ndarray) -> Floats:
    """From each cell to its own box: [N, 4], [N], [N] -> [4, N]."""
    centres = np.stack([columns, rows, columns, rows], 1) + 0.5
    offsets: Floats = np.maximum((boxes - centres) * (-1, -1, 1, 1), 0.05).T
    return offsets


def _fill(channel: Floats, boxes: Floats, value: float) -> None:
    for x1, y1, x2, y2 in np.maximum(boxes, 0):
        channel[int(y1) : int(np.ceil(y2)), int(x1) : int(np.ceil(x2))] = value


def _letter_height(outline: Floats) -> float:
    """The short side of the rectangle with the outline's area and perimeter."""
    points = outline.astype(np.float32)
    half = cv2.arcLength(points, True) / 2
    return float(half - np.sqrt(max(half**2 - 4 * cv2.contourArea(points), 0))) / 2


def _draw_band(canvas: np.ndarray, outline: Floats, height: float, value: int) -> None:
    points = np.rint(outline - 0.5).astype(np.int32)
    cv2.fillPoly(canvas, [points], (value,))
    edges = np.roll(outline, -1, 0) - outline
    corners = cv2.boxPoints(cv2.minAreaRect(outline.astype(np.float32)))
    direction = max(corners[1] - corners[0], corners[2] - corners[1], key=np.linalg.norm)
    along = np.abs(edges @ direction) > np.abs(edges @ (direction[::-1] * (1, -1)))
    segments = np.stack([points, np.roll(points, -1, 0)], 1)[along]
    cv2.polylines(canvas, list(segments), False, (0,), max(round(2 * TEXT_MARGIN * height), 1))
