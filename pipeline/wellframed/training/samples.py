"""The Ray Data stage of training: a labelled photo becomes pixels and targets of fixed layout."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from wellframed.boxes import Floats, Size, frame
from wellframed.labels.example import FACE, Example, PeopleLabels, RegionLabels
from wellframed.labels.faces import people_from_faces
from wellframed.network.architecture import FINEST_STRIDE
from wellframed.records import View
from wellframed.training.augment import jitter_colours, random_transform
from wellframed.training.cache import Cache
from wellframed.training.crop_targets import crop_targets
from wellframed.training.detection_targets import people_target
from wellframed.training.photo_cache import read_copy
from wellframed.training.plan import SampleSpec
from wellframed.training.product_shots import product_shot
from wellframed.training.recipe import Recipe
from wellframed.training.regions.lettering import Fonts
from wellframed.training.regions.samples import region_sample

FEATURES = "features"
# How often a photo without crop labels is shown whole, so that the teachers' scores apply.
WHOLE_PROBABILITY = 0.35
# Otherwise, how often one with a subject mask becomes a product shot.
PRODUCT_SHOT_PROBABILITY = 0.3


class Prepared(NamedTuple):
    """What `Preparer` computed for a photo. The strings are keys in the cache."""

    photo: str | None = None  # a copy to augment, unless the trunk's features are cached
    mask: str | None = None  # a copy of its subject mask
    view: str | None = None  # a validation photo as the job gives it to the network
    person: Floats | None = None  # in fractions of the photo; None while the people head learns
    heatmap: str | None = None
    features: tuple[str, ...] = ()  # a frozen trunk's, of the photo and perhaps its mirror image
    teacher_targets: str | None = None  # the teachers' crops and scores
    # Model labels, for what the photo has no labels of.
    people: PeopleLabels | None = None
    regions: Mapping[str, RegionLabels] = {}


# One photo's arrays. Boxes are in fractions of the view; h and w count cells of the detection maps.
#   pixels [H, W, 3], or a frozen trunk's features0, features1, ...
#   aspect              of the part of the photo that is shown
#   person [4]          the main one; empty for none
#   crops [K, 4], ratings [K]
#   groups [K]          only crops of one group are ranked against each other
#   overlaps [K]        with the best crop, in points; NaN without one
#   teacher_targets [K, 2]   the teachers' scores; NaN on the labelled crops
#   rated               the ratings are scores in their own right, not just an order
#   heatmap [side, side]
# and where the detection head is trained:
#   people [13, h, w]   see `people_target`
#   subject [h, w]      the fraction of each cell on the object; -1 without a mask
# A sample for a region head has only pixels, people, and:
#   regions [kinds, 7, h, w]   see `detection_targets`
#   faces_only          backs of heads are not labelled
Sample = dict[str, Any]


@dataclass(frozen=True)
class Samples:
    """Makes the sample of any spec. `examples` are the training, then the validation photos."""

    examples: Sequence[Example]
    prepared: Sequence[Prepared]
    recipe: Recipe
    cache: Cache
    fonts: Fonts

    def __call__(self, spec: SampleSpec) -> Sample:
        example, prepared = self.examples[spec["example"]], self.prepared[spec["example"]]
        random, size = np.random.default_rng(spec["seed"]), (spec["width"], spec["height"])
        if not self.recipe.region_head:
            return _crop_sample(example, prepared, size, random, self.recipe, self.cache)
        people, regions = example.people or prepared.people, {**prepared.regions, **example.regions}
        if FACE in regions:
            people = people_from_faces(regions.pop(FACE))
        photo = read_copy(self.cache, prepared.photo)
        sample = region_sample(
            photo, example.size, people, regions, size, self.recipe, self.fonts, random
        )
        return sample | {"faces_only": FACE in example.regions}

    def validation_views(self) -> Iterator[tuple[View, Example]]:
        for example, prepared in zip(self.examples, self.prepared, strict=True):
            if prepared.view is not None:
                yield View(self.cache.read(prepared.view)[0], example.size, example.photo), example

    def batches(self, steps: list[list[SampleSpec]]) -> Iterator[list[Sample]]:
        """In this process; `ray_batches` gives the same from Ray Data."""
        return ([self(spec) for spec in step] for step in steps)


def _crop_sample(
    example: Example,
    prepared: Prepared,
    size: Size,
    random: Generator,
    recipe: Recipe,
    cache: Cache,
) -> Sample:
    whole = example.has_crops or (
        prepared.teacher_targets is not None and random.random() < WHOLE_PROBABILITY
    )
    transform = random_transform(example, size, random, recipe, whole=whole)
    teacher_targets = (
        cache.read(prepared.teacher_targets) if whole and prepared.teacher_targets else None
    )
    sample = crop_targets(example, teacher_targets, transform, recipe.crops_per_photo, random)

    sample["person"] = np.zeros(4, np.float32)
    if prepared.person is not None and prepared.person.any():
        person = transform.apply_to_boxes(prepared.person * frame(example.size))
        sample["person"][:] = person.clip(0, 1)
    side = recipe.architecture.scorer.heatmap_side
    sample["heatmap"] = np.zeros((side, side), np.float32)
    if prepared.heatmap is not None:
        sample["heatmap"][:] = transform.apply_to_map(
            cache.read(prepared.heatmap)[0], example.size, side
        )

    if recipe.frozen:
        flips = transform.mirrored and recipe.mirror == "maps"
        features = cache.read(prepared.features[transform.mirrored and not flips])
        step = -1 if flips else 1
        return sample | {f"{FEATURES}{n}": one[..., ::step] for n, one in enumerate(features)}
    pixels = transform.apply_to_photo(read_copy(cache, prepared.photo), example.size, size)
    people, mask = example.people or prepared.people, None
    if prepared.mask is not None:
        mask = transform.apply_to_photo(read_copy(cache, prepared.mask), example.size, size)
        mask = np.ascontiguousarray(mask[..., 0])
        if not whole and random.random() < PRODUCT_SHOT_PROBABILITY:
            (pixels, mask), people = product_shot(pixels, mask, random), None
    sample["pixels"] = jitter_colours(pixels, random)
    if recipe.trains_detection_head:
        cells = size[0] // FINEST_STRIDE, size[1] // FINEST_STRIDE
        sample["people"] = people_target(people, transform, cells)
        sample["subject"] = np.full(cells[::-1], -1, np.float32)
        if mask is not None:
            sample["subject"][:] = cv2.resize(mask, cells, interpolation=cv2.INTER_AREA) / 255
    return sample
