"""The Ray Data stage of training: a labelled photo becomes pixels and targets of fixed layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from wellframed.boxes import Floats, frame
from wellframed.labels.example import Example, PeopleLabels
from wellframed.network.architecture import FINEST_STRIDE
from wellframed.photos import Photo
from wellframed.storage import read_file
from wellframed.training.augment import jitter_colours, random_framing
from wellframed.training.cache import Cache
from wellframed.training.crop_targets import crop_targets
from wellframed.training.people_target import people_target
from wellframed.training.plan import SampleSpec
from wellframed.training.recipe import Recipe
from wellframed.training.studio import studio_shot

FEATURES = "features"
# Of the showings of a photo without crop labels: those that the teachers' verdicts apply to,
WHOLE_SHARE = 0.35
# and of the others, if it has a subject mask, those that become product shots.
STUDIO_SHARE = 0.3


class Prepared(NamedTuple):
    """What `Preparer` worked out for a photo. The strings are keys in the cache."""

    person: Floats | None = None  # in shares of the photo; None while the people head learns
    heatmap: str | None = None
    features: tuple[str, ...] = ()  # a frozen trunk's, of the photo and perhaps its mirror image
    taught: str | None = None  # the teachers' crops and verdicts
    people: PeopleLabels | None = None  # model-labelled, if the photo has no such labels


# One photo's arrays. Boxes are in shares of the view; h and w count cells of the finder's maps.
#   pixels [H, W, 3], or a frozen trunk's features0, features1, ...
#   aspect              of the part of the photo that is shown
#   person [4]          the main one; empty for none
#   crops [K, 4], ratings [K]
#   groups [K]          only crops of one group are ranked against each other
#   overlaps [K]        with the best crop, in points; NaN without one
#   taught [K, 2]       the teachers' verdicts; NaN on the labelled crops
#   rated               the ratings are scores in their own right, not just an order
#   heatmap [side, side]
# and where the finder learns:
#   people [13, h, w]   see `people_target`
#   subject [h, w]      the share of each cell on the object; -1 without a mask
Sample = dict[str, Any]


@dataclass(frozen=True)
class Samples:
    """Makes the lesson of any showing."""

    examples: Sequence[Example]
    prepared: Sequence[Prepared]
    recipe: Recipe
    cache: Cache

    def __call__(self, showing: SampleSpec) -> Sample:
        index = showing["example"]
        return _lesson(self.examples[index], self.prepared[index], showing, self.recipe, self.cache)

    def feed(self, steps: list[list[SampleSpec]]) -> Iterator[list[Sample]]:
        """In this process; `ray_feed` gives the same from Ray Data."""
        return ([self(showing) for showing in step] for step in steps)


def _lesson(
    example: Example, prepared: Prepared, showing: SampleSpec, recipe: Recipe, cache: Cache
) -> Sample:
    random = np.random.default_rng(showing["seed"])
    size = showing["width"], showing["height"]
    whole = example.has_crops or (prepared.taught is not None and random.random() < WHOLE_SHARE)
    framing = random_framing(example, size, random, recipe, whole=whole)
    taught = cache.read(prepared.taught) if whole and prepared.taught else None
    lesson = crop_targets(example, taught, framing, recipe.crops_per_photo, random)

    lesson["person"] = np.zeros(4, np.float32)
    if prepared.person is not None and prepared.person.any():
        lesson["person"][:] = framing.shares(prepared.person * frame(example.size)).clip(0, 1)
    side = recipe.architecture.scorer.heatmap_side
    lesson["heatmap"] = np.zeros((side, side), np.float32)
    if prepared.heatmap is not None:
        lesson["heatmap"][:] = framing.show_map(cache.read(prepared.heatmap)[0], example.size, side)

    if recipe.frozen:
        flips = framing.mirrored and recipe.mirror == "maps"
        features = cache.read(prepared.features[framing.mirrored and not flips])
        step = -1 if flips else 1
        return lesson | {f"{FEATURES}{n}": one[..., ::step] for n, one in enumerate(features)}
    pixels, mask = framing.show(example.open(), size), None
    people = example.people or prepared.people
    if example.subject_mask is not None:
        mask = np.ascontiguousarray(
            framing.show(Photo(read_file(example.subject_mask)), size)[..., 0]
        )
        if not whole and random.random() < STUDIO_SHARE:
            (pixels, mask), people = studio_shot(pixels, mask, random), None
    lesson["pixels"] = jitter_colours(pixels, random)
    if recipe.teaches_finder:
        cells = size[0] // FINEST_STRIDE, size[1] // FINEST_STRIDE
        lesson["people"] = people_target(people, framing, cells)
        lesson["subject"] = np.full(cells[::-1], -1, np.float32)
        if mask is not None:
            lesson["subject"][:] = cv2.resize(mask, cells, interpolation=cv2.INTER_AREA) / 255
    return lesson
