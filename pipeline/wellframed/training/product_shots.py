"""Product shots, which the data sets lack: a labelled subject cut out onto a plain ground."""

import cv2
import numpy as np
from numpy.random import Generator

from wellframed.boxes import Pixels

MAX_COPIES = 4
WHITE_PROBABILITY = 0.5


def product_shot(pixels: Pixels, mask: Pixels, random: Generator) -> tuple[Pixels, Pixels]:
    """One or several separate copies of the subject, and their mask, at the same size."""
    left, top, width, height = cv2.boundingRect(cv2.inRange(mask, np.array(128), np.array(255)))
    if not width:
        return pixels, mask
    cutout = np.dstack([pixels, mask])[top : top + height, left : left + width]
    layer = np.zeros((*mask.shape, 4), np.uint8)
    copies = random.integers(2, MAX_COPIES + 1) if random.random() < 0.5 else 1
    grid = (2, 2) if copies > 2 else (copies, 1) if mask.shape[1] > mask.shape[0] else (1, copies)
    cell = np.array(mask.shape[::-1]) // grid
    for place in random.permutation(grid[0] * grid[1])[:copies]:
        scale = random.uniform(0.35, 0.95) * (cell / (width, height)).min()
        sides = np.maximum(scale * np.array([width, height]), 1).astype(int)
        x, y = cell * divmod(place, grid[1]) + random.integers(cell - sides + 1)
        copy = cv2.resize(cutout, sides.tolist(), interpolation=cv2.INTER_AREA)
        layer[y : y + sides[1], x : x + sides[0]] = copy[:, :: random.choice([-1, 1])]
    white = random.random() < WHITE_PROBABILITY
    ground = 255 if white else random.uniform(0, 255) + random.normal(0, 30, 3)
    alpha = layer[..., 3:] / 255
    shot = alpha * layer[..., :3] + (1 - alpha) * np.clip(ground, 0, 255)
    return shot.astype(np.uint8), np.ascontiguousarray(layer[..., 3])
