"""The Ray Data stage of training: a labelled photo becomes pixels and targets of fixed layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from wellframed.boxes import Floats, Size, area, frame, iou, widest_window
from wellframed.candidates.windows import ZOOMS
from wellframed.labels.example import Example, PeopleLabels
from wellframed.models.architecture import FINEST_STRIDE
from wellframed.photos import Photo
from wellframed.storage import read_file
from wellframed.training.augment import Framing, jitter_colours, random_framing
from wellframed.training.cache import Cache
from wellframed.training.plan import Showing
from wellframed.training.recipe import Recipe

NO_GROUP = -1
FEATURES = "features"
POINTS_PER_IOU = 4.0  # puts overlap with a best crop on the scale of the ratings
WINDOWS_PER_BEST_CROP = 32
MOST_PAIRS = 16
# Channels of the people target.
HEAT, KNOWN, PULL, HEAD_REACH, PERSON_REACH = 0, 1, 2, slice(3, 7), slice(7, 11)


class Prepared(NamedTuple):
    """What `Preparer` worked out for a photo. The strings are keys in the cache."""

    person: Floats | None = None  # in shares of the photo; None while the people head learns
    heatmap: str | None = None
    features: tuple[str, ...] = ()  # a frozen trunk's, of the photo and perhaps its mirror image


# One photo's arrays. Boxes are in shares of the view; h and w count cells of the finder's maps.
#   pixels [H, W, 3], or a frozen trunk's features0, features1, ...
#   aspect              of the part of the photo that is shown
#   person [4]          the main one; empty for none
#   crops [K, 4], ratings [K]
#   groups [K]          only crops of one group are ranked against each other
#   rated               the ratings are scores in their own right, not just an order
#   heatmap [side, side]
# and where the finder learns:
#   people [11, h, w]   all zero without labels
#   subject [h, w]      the share of each cell on the object; -1 without a mask
Lesson = dict[str, Any]


@dataclass(frozen=True)
class Lessons:
    """Makes the lesson of any showing."""

    examples: Sequence[Example]
    prepared: Sequence[Prepared]
    recipe: Recipe
    cache: Cache

    def __call__(self, showing: Showing) -> Lesson:
        index = showing["example"]
        return _lesson(self.examples[index], self.prepared[index], showing, self.recipe, self.cache)

    def feed(self, steps: list[list[Showing]]) -> Iterator[list[Lesson]]:
        """In this process; `ray_feed` gives the same from Ray Data."""
        return ([self(showing) for showing in step] for step in steps)


def _lesson(
    example: Example, prepared: Prepared, showing: Showing, recipe: Recipe, cache: Cache
) -> Lesson:
    random = np.random.default_rng(showing["seed"])
    size = showing["width"], showing["height"]
    framing = random_framing(example, size, random, recipe)
    lesson = _crop_targets(example, framing, recipe.crops_per_photo, random)

    lesson["person"] = np.zeros(4, np.float32)
    if prepared.person is not None and prepared.person.any():
        lesson["person"][:] = framing.shares(prepared.person * frame(example.size)).clip(0, 1)
    side = recipe.architecture.scorer.heatmap_side
    lesson["heatmap"] = np.zeros((side, side), np.float32)
    if prepared.heatmap is not None:
        lesson["heatmap"][:] = framing.show_map(cache.read(prepared.heatmap)[0], example.size, side)

    if recipe.frozen:
        features = cache.read(prepared.features[framing.mirrored])
        return lesson | {f"{FEATURES}{index}": one for index, one in enumerate(features)}
    lesson["pixels"] = jitter_colours(framing.show(example.open(), size), random)
    return lesson | _finder_targets(example, framing, size) if recipe.teaches_finder else lesson


def _crop_targets(example: Example, framing: Framing, count: int, random: Generator) -> Lesson:
    boxes, ratings, groups = _ranked_crops(example, random)
    chosen = random.permutation(len(boxes))[:count]
    missing = count - len(chosen)
    crops = np.vstack([framing.shares(boxes[chosen]), np.tile([0, 0, 1, 1], (missing, 1))])
    return {
        "aspect": np.float32(framing.sides[0] / framing.sides[1]),
        "crops": crops.astype(np.float32),
        "ratings": np.pad(ratings[chosen], (0, missing)).astype(np.float32),
        "groups": np.pad(groups[chosen], (0, missing), constant_values=NO_GROUP),
        "rated": len(example.ratings) > 0,
    }


def _finder_targets(example: Example, framing: Framing, size: Size) -> Lesson:
    cells = size[0] // FINEST_STRIDE, size[1] // FINEST_STRIDE
    subject = np.full(cells[::-1], -1, np.float32)
    if example.subject_mask is not None:
        mask = framing.show(Photo(read_file(example.subject_mask)), size)[..., 0]
        subject[:] = cv2.resize(mask, cells, interpolation=cv2.INTER_AREA) / 255
    return {"people": people_target(example.people, framing, cells), "subject": subject}


def _ranked_crops(example: Example, random: Generator) -> tuple[Floats, Floats, np.ndarray]:
    """Rated crops as they are; else windows rated by their overlap with the best, and pairs."""
    if len(example.ratings):
        return example.rated_crops, example.ratings, np.zeros(len(example.ratings), int)
    windows, overlaps = np.zeros((0, 4)), np.zeros(0)
    if len(example.best_crops):
        x1, y1, x2, y2 = random.choice(example.best_crops)
        zooms = np.minimum(random.uniform(ZOOMS[-1] - 0.05, 1.05, (WINDOWS_PER_BEST_CROP, 1)), 1)
        sides = zooms * widest_window(example.size, (x2 - x1) / (y2 - y1))
        corners = (example.size - sides) * random.uniform(-0.1, 1.1, sides.shape).clip(0, 1)
        windows = np.hstack([corners, corners + sides])
        overlaps = iou(windows, example.best_crops).max(1)
    pairs = random.permutation(len(example.pairs))[:MOST_PAIRS]
    return (
        np.vstack([windows, example.pairs[pairs].reshape(-1, 4)]),
        np.concatenate([POINTS_PER_IOU * overlaps, np.kron(example.pair_margins[pairs], [1, 0])]),
        np.concatenate([np.zeros(len(windows), int), np.repeat(1 + np.arange(len(pairs)), 2)]),
    )


def people_target(people: PeopleLabels | None, framing: Framing, cells: Size) -> Floats:
    """A bump on each head, and under it the reaches to that head's and its owner's edges."""
    target = np.zeros((PERSON_REACH.stop, cells[1], cells[0]), np.float32)
    if people is None:
        return target
    uncut = framing.shares(people.heads) * frame(cells)
    heads, bodies, unknown = (
        framing.shares(boxes).clip(0, 1) * frame(cells)
        for boxes in (people.heads, people.bodies, people.unknown)
    )
    visible = area(heads) > 0.5 * area(uncut)
    target[KNOWN] = 1
    for x1, y1, x2, y2 in np.vstack([unknown, heads[~visible]]):
        target[KNOWN, int(y1) : int(np.ceil(y2)), int(x1) : int(np.ceil(x2))] = 0
    ys, xs = np.indices(cells[::-1]) + 0.5
    for head, body in zip(heads[visible], bodies[visible], strict=True):
        centre, spread = (head[:2] + head[2:]) / 2, np.maximum((head[2:] - head[:2]) / 5, 0.55)
        bump = np.exp(
            -(((xs - centre[0]) / spread[0]) ** 2 + ((ys - centre[1]) / spread[1]) ** 2) / 2
        )
        bump /= bump.max()
        mine = (bump > target[HEAT]) & (bump > 0.02)
        target[HEAT, mine], target[KNOWN, mine] = bump[mine], 1
        # Larger heads count for more, though not by as much as their area.
        pull = np.where(bump > 0.3, bump, 0)
        target[PULL, mine] = (pull / np.sqrt(pull.sum()))[mine]
        for channels, (x1, y1, x2, y2) in ((HEAD_REACH, head), (PERSON_REACH, body)):
            reach = np.stack([xs - x1, ys - y1, x2 - xs, y2 - ys])
            target[channels, mine] = np.maximum(reach[:, mine], 0.05)
    return target
