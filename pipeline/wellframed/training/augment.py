"""Augmentation of a training photo: a part of it, perhaps mirrored, in other colours."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from wellframed.boxes import Floats, Pixels, Size, cover, frame, widest_window
from wellframed.labels.example import Example
from wellframed.photos import Photo
from wellframed.training.recipe import Recipe

RATED_MARGIN = 1 / 24  # GAICD's crops keep this far from the frame; a job's crops touch it
CLOSE_UP_PROBABILITY = 0.15
WIDER_PROBABILITY = 0.25
DIM_PROBABILITY = 0.15
MAX_ENLARGEMENT = 5
SMALL_BOX = 12, 32  # heights, in the view's pixels
MOST_SHRUNK = 1.35  # times the widest window
SKIN_YCRCB = np.array([0, 133, 77]), np.array([255, 175, 127])
LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True)
class Transform:
    region: Floats  # the box of the photo that fills the view; may reach beyond the photo
    mirrored: bool
    quarter_turns: int = 0  # anticlockwise, after mirroring
    fill: Floats | None = None  # the colour beyond the photo; None repeats its edge

    @property
    def sides(self) -> Floats:
        return self.region[2:] - self.region[:2]

    def apply_to_points(self, points: Floats) -> Floats:
        """[..., 2] in the photo's pixels -> in fractions of the view."""
        moved: Floats = (points - self.region[:2]) / self.sides
        if self.mirrored:
            moved = moved * (-1, 1) + (1, 0)
        for _ in range(self.quarter_turns):
            moved = moved[..., ::-1] * (1, -1) + (0, 1)
        return moved

    def apply_to_boxes(self, boxes: Floats) -> Floats:
        """[..., 4] in the photo's pixels -> in fractions of the view."""
        first, second = self.apply_to_points(boxes[..., :2]), self.apply_to_points(boxes[..., 2:])
        return np.concatenate([np.minimum(first, second), np.maximum(first, second)], -1)

    def apply_to_map(self, values: Floats, size: Size, side: int) -> Floats:
        """A square map over a whole photo of this `size` -> one of `side` over the view."""
        x1, y1, x2, y2 = self.region / frame(size)
        ys, xs = np.linspace(y1, y2, side + 1), np.linspace(x1, x2, side + 1)
        rows, columns = (cover(edges[:-1], edges[1:], len(values)) for edges in (ys, xs))
        shown: Floats = rows @ values @ columns.T / (rows[0].sum() * columns[0].sum())
        return shown[:, ::-1] if self.mirrored else shown

    def apply_to_photo(self, photo: Pixels, size: Size, view: Size) -> Pixels:
        """`photo` is a copy of any scale of one of this `size`. It shrinks as in the job."""
        if self.quarter_turns % 2:
            view = view[::-1]
        wanted = np.rint(view / self.sides * size).clip(1, photo.shape[1::-1])
        columns, rows = wanted.astype(int).tolist()
        x1, y1, x2, y2 = self.region / frame(size) * frame((columns, rows))
        across, down = (x2 - x1) / view[0], (y2 - y1) / view[1]
        back = np.array([[across, 0, x1 + (across - 1) / 2], [0, down, y1 + (down - 1) / 2]])
        pixels = cv2.warpAffine(
            Photo(photo).view((columns, rows)).pixels,
            back,
            view,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE if self.fill is None else cv2.BORDER_CONSTANT,
            borderValue=(0,) if self.fill is None else self.fill.tolist(),
        )
        if self.mirrored:
            pixels = cv2.flip(pixels, 1)
        return np.ascontiguousarray(np.rot90(pixels, self.quarter_turns), np.uint8)


def random_transform(
    example: Example, view_size: Size, random: Generator, recipe: Recipe, *, whole: bool
) -> Transform:
    if not whole:
        heads = example.people.heads if example.people else np.zeros((0, 4))
        region = random_region(example.size, heads, view_size, random)
    elif recipe.reframe and not recipe.frozen:
        region = _nearly_whole(example, random)
    else:
        region = np.array([0.0, 0, *example.size])
    return Transform(region, bool(recipe.mirror) and bool(random.integers(2)))


def _nearly_whole(example: Example, random: Generator) -> Floats:
    """Composition is judged on the whole photo, so only a rim that no labelled crop uses may go."""
    boxes = np.vstack([example.rated_crops, example.best_crops, example.pairs.reshape(-1, 4)])
    whole = frame(example.size)
    unused = np.hstack([boxes[:, :2], whole[2:] - boxes[:, 2:]]).min(0, initial=np.inf)
    rim = np.clip(unused, 0, RATED_MARGIN * whole) * np.clip(random.uniform(-1.5, 1.5, 4), 0, 1)
    return np.concatenate([rim[:2], whole[2:] - rim[2:]])


def random_region(size: Size, boxes: Floats, view: Size, random: Generator) -> Floats:
    """A part of a photo in about the view's ratio; sometimes a close-up of the tallest box."""
    aspect = view[0] / view[1] * np.exp(random.uniform(-0.15, 0.15))
    widest = np.array(widest_window(size, aspect))
    tallest = (boxes[:, 3] - boxes[:, 1]).max(initial=0)
    draw = random.random()
    if draw < CLOSE_UP_PROBABILITY and tallest > 0.08 * view[1]:
        # Catalogues are full of portraits, which the data sets lack.
        box = boxes[(boxes[:, 3] - boxes[:, 1]).argmax()]
        height = max(tallest * random.uniform(0.9, 3.5), view[1] / MAX_ENLARGEMENT)
        sides = widest * min(height / widest[1], 1)
        corner = (box[:2] + box[2:]) / 2 - sides * random.uniform(0.3, (0.7, 0.55))
        corner = np.clip(corner, 0, np.maximum(size - sides, 0))
    else:
        sides = widest * random.uniform(*((1, 1.6) if draw > 1 - WIDER_PROBABILITY else (0.7, 1)))
        corner = (size - sides) * random.random(2)
    return np.concatenate([corner, corner + sides])


def region_around(size: Size, boxes: Floats, view: Size, random: Generator) -> Floats:
    """A part of a photo that shows one of the boxes small, yet large enough to matter.

    This is the data-anchor sampling of Tang et al. 2018. It enlarges no pixels.
    """
    box = boxes[random.integers(len(boxes))]
    height = np.exp(random.uniform(*np.log(SMALL_BOX)))
    most = max(np.divide(size, view).min() * MOST_SHRUNK, 1)
    stretch = np.exp(random.uniform(-0.08, 0.08) * np.array([1, -1]))
    sides = view * stretch * np.clip((box[3] - box[1]) / height, 1, most)
    corner = (box[:2] + box[2:]) / 2 - sides * random.uniform(0.1, 0.9, 2)
    corner = np.clip(corner, np.minimum(size - sides, 0), np.maximum(size - sides, 0))
    return np.concatenate([corner, corner + sides])


def darken_skin(pixels: Pixels, random: Generator) -> Pixels:
    """Darkens all that has the colour of skin. Light skin is over-represented in the data sets."""
    chroma = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)
    skin = cv2.blur(cv2.inRange(chroma, *SKIN_YCRCB), (3, 3)).astype(np.float32) / 255
    darker = cv2.convertScaleAbs(pixels, alpha=random.uniform(0.3, 0.65))
    return np.asarray(cv2.blendLinear(darker, pixels, skin, 1 - skin), np.uint8)


def jitter_colours(pixels: Pixels, random: Generator) -> Pixels:
    saturation = 0.0 if random.random() < 0.08 else random.uniform(0.6, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) * LUMA
    contrast = random.uniform(0.75, 1.2)
    gain = random.uniform(0.8, 1.15) * random.uniform(0.96, 1.04, (3, 1))
    matrix = gain * np.hstack([contrast * mix, np.full((3, 1), 115 * (1 - contrast))])
    # A steep curve sinks the mid-tones, as backlight does, and as cameras do to dark skin.
    gamma = (
        random.uniform(1.3, 2.4) if random.random() < DIM_PROBABILITY else random.uniform(0.8, 1.2)
    )
    curve = np.rint(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8)
    return np.asarray(cv2.LUT(cv2.transform(pixels, matrix), curve), np.uint8)
