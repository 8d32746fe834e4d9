"""Made-up posters, covers, captions and screenshots, and shapes that are neither text nor heads.

Each function draws into `pixels`, clear of the labelled boxes in `occupied`.
"""

import cv2
import numpy as np
from numpy.random import Generator

from wellframed.boxes import Floats, Pixels, Size, fraction_inside
from wellframed.labels.example import outline_of
from wellframed.training.augment import LUMA
from wellframed.training.regions.lettering import Fonts, text_block

PLACEMENT_TRIES = 12
MAX_HIDDEN = 0.1  # of a labelled box


def random_colour(random: Generator) -> Floats:
    """White and black are the commonest colours of a design."""
    draw = random.random()
    if draw < 0.5:
        return np.full(3, 255.0 if draw < 0.3 else random.uniform(0, 40))
    return random.uniform(0, 255, 3)


def backdrop(pixels: Pixels, random: Generator) -> Pixels:
    """A plain colour, or the photo's colours blurred until nothing is left of its content."""
    if random.random() < 0.5:
        return np.full_like(pixels, random_colour(random))
    coarse = cv2.resize(pixels, random.integers(2, 6, 2).tolist(), interpolation=cv2.INTER_AREA)
    smooth = cv2.resize(coarse, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return np.asarray(smooth, np.uint8)


def draw_text(pixels: Pixels, occupied: Floats, fonts: Fonts, random: Generator) -> list[Floats]:
    """Titles and paragraphs. It returns each line's outline."""
    height, width = pixels.shape[:2]
    outlines: list[Floats] = []
    for _ in range(random.integers(1, 5)):
        size = round(np.exp(random.uniform(np.log(8), np.log(max(min(width, height) / 3.2, 9)))))
        lines = int(random.integers(1, 6 if size < 16 else 3))
        length = round(width * random.uniform(0.3, 1))
        mask, boxes = text_block(fonts, size, length, lines, random)
        mask, corners = _rotated(mask, np.array([outline_of(box) for box in boxes]), size, random)
        box = _free_place(mask.shape[1::-1], (width, height), occupied, random)
        if box is not None:
            _paint_text(pixels[box[1] : box[3], box[0] : box[2]], mask, size, random)
            outlines += list(corners + box[:2])
            occupied = np.vstack(
                [occupied, box, corners[:, [0, 2]].reshape(-1, 4) + np.tile(box[:2], 2)]
            )
    return outlines


def draw_shapes(pixels: Pixels, occupied: Floats, random: Generator) -> None:
    """Bars, frames and discs, so that a sharp flat edge alone does not pass for text."""
    size = pixels.shape[1], pixels.shape[0]
    for _ in range(random.integers(5)):
        sides = np.exp(random.uniform(np.log(2), np.log(size))).astype(int)
        if (box := _free_place(tuple(sides), size, occupied, random)) is not None:
            colour, thickness = random_colour(random).tolist(), int(random.choice([-1, -1, 1, 2]))
            if random.random() < 0.7:
                cv2.rectangle(pixels, box[:2].tolist(), box[2:].tolist(), colour, thickness)
            else:
                centre, radius = (box[:2] + sides // 2).tolist(), int(sides.min()) // 2
                cv2.circle(pixels, centre, radius, colour, thickness, cv2.LINE_AA)


def draw_blots(pixels: Pixels, occupied: Floats, random: Generator) -> None:
    """Lights and flowers out of focus, which are easily taken for heads."""
    size = pixels.shape[1], pixels.shape[0]
    typical, softness = random.uniform(0.06, 0.35) * min(size), random.uniform(0.05, 0.6)
    tint = np.array([235.0, 180, 140]) if random.random() < 0.6 else random.uniform(0, 255, 3)
    for _ in range(random.integers(2, 14)):
        sides = (typical * random.uniform(0.6, 1.4) * random.uniform(0.85, 1.15, 2)).astype(int) + 2
        if (box := _free_place(tuple(sides), size, occupied, random)) is not None:
            across, down = (np.linspace(-1, 1, side) for side in sides)
            alpha = np.clip((1 - np.hypot(across, down[:, None])) / softness, 0, 1)
            colour = np.clip(tint * random.uniform(0.4, 1.2) + random.normal(0, 20, 3), 0, 255)
            _blend(pixels[box[1] : box[3], box[0] : box[2]], alpha * random.uniform(0.5, 1), colour)


def _rotated(mask: Pixels, corners: Floats, size: int, random: Generator) -> tuple[Pixels, Floats]:
    """With a margin, and sometimes slanted or upright like a book's spine."""
    angle = random.choice(
        [0, random.uniform(-25, 25), random.choice([-90, 90])], p=(0.85, 0.1, 0.05)
    )
    matrix = cv2.getRotationMatrix2D((0, 0), angle, 1)
    corners, margin = corners @ matrix[:, :2].T, size / 5 + 1
    matrix[:, 2] = np.rint(margin - corners.min((0, 1)))
    corners = corners + matrix[:, 2]
    sides = (corners.max((0, 1)) + margin).astype(int).tolist()
    return np.asarray(cv2.warpAffine(mask, matrix, sides), np.uint8), corners


def _free_place(
    sides: tuple[int, ...], size: Size, occupied: Floats, random: Generator
) -> np.ndarray | None:
    room = np.subtract(size, sides)
    if room.min() < 0:
        return None
    corners = random.integers(room + 1, size=(PLACEMENT_TRIES, 2))
    boxes = np.hstack([corners, corners + sides])
    hidden = fraction_inside(boxes.astype(float), occupied).max(1, initial=0)
    covered = fraction_inside(occupied, boxes.astype(float)).max(0, initial=0)
    free = np.flatnonzero((hidden < MAX_HIDDEN) & (covered < MAX_HIDDEN))
    return boxes[free[0]] if len(free) else None


def _paint_text(patch: Pixels, mask: Pixels, size: int, random: Generator) -> None:
    """Plain, on a panel, or outlined as a caption is."""
    style = random.random()
    if style < 0.2:
        _blend(patch, np.full(mask.shape, random.uniform(0.6, 1)), random_colour(random))
    ground = patch.mean((0, 1))
    if style > 0.8:
        ground, thickness = random_colour(random), 2 * max(size // 14, 1) + 1
        _blend(patch, cv2.dilate(mask, np.ones((thickness, thickness), np.uint8)) / 255, ground)
    colours = [random_colour(random) for _ in range(6)]
    legible = (colour for colour in colours if abs((colour - ground) @ LUMA) > 55)
    _blend(patch, mask / 255, next(legible, np.full(3, 255.0 * (ground @ LUMA < 128))))


def _blend(patch: Pixels, alpha: Floats, colour: Floats) -> None:
    patch[:] = patch + alpha[..., None] * (colour - patch)
