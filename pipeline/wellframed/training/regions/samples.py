"""A photo and its labels as a sample for a region head."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from wellframed.boxes import Floats, Pixels, Size, frame
from wellframed.labels.example import ANIMAL_HEAD, TEXT, PeopleLabels, RegionLabels
from wellframed.labels.faces import people_from_faces
from wellframed.network.architecture import FINEST_STRIDE
from wellframed.training.augment import (
    Transform,
    darken_skin,
    jitter_colours,
    random_region,
    region_around,
)
from wellframed.training.detection_targets import (
    HEATMAP,
    VALID,
    centre_target,
    people_target,
    text_target,
    unlabelled_target,
)
from wellframed.training.recipe import Recipe
from wellframed.training.regions import designs
from wellframed.training.regions.lettering import Fonts

# How often a sample is each of these.
ROTATED, DARKER_SKIN, BLOTTED, LETTERED = 0.09, 0.3, 0.06, 0.18
INSET = 0.08  # the photo lies small on a coloured page, as on a cover or in a screenshot
BLANK = 0.05  # no photo at all, as on a slide
SMALL_HEADS = 0.35  # of the photos with people
# Dark faces are rarer in the data and harder to see, so missing one costs more.
LUMAS, HEAD_WEIGHTS = (50, 130), (3.5, 1.5)
NOBODY = people_from_faces(RegionLabels())


def region_sample(
    photo: Pixels,
    size: Size,
    people: PeopleLabels | None,
    regions: Mapping[str, RegionLabels],
    view: Size,
    recipe: Recipe,
    fonts: Fonts,
    random: Generator,
) -> dict[str, Any]:
    """`photo` may be smaller than `size`, in whose pixels the labels are."""
    kinds, layout = recipe.trained_kinds, random.random()
    blank, inset = layout < BLANK, layout > 1 - INSET
    boxes = _boxes(people, regions)
    transform = _transform(size, boxes, (people or NOBODY).heads, view, inset, recipe, random)
    pixels = transform.apply_to_photo(photo, size, view)
    if blank:
        pixels, people = designs.backdrop(pixels, random), NOBODY
        regions = dict.fromkeys(kinds, RegionLabels())
    elif people is not None and len(people.heads) and random.random() < DARKER_SKIN:
        pixels = darken_skin(pixels, random)

    occupied = transform.apply_to_boxes(boxes) * frame(view)
    lines: list[Floats] = []
    if random.random() < (0.5 if blank else BLOTTED):
        designs.draw_blots(pixels, occupied, random)
    if fonts and TEXT in regions and random.random() < (0.8 if blank or inset else LETTERED):
        designs.draw_shapes(pixels, occupied, random)
        lines = [one / FINEST_STRIDE for one in designs.draw_text(pixels, occupied, fonts, random)]

    cells = view[0] // FINEST_STRIDE, view[1] // FINEST_STRIDE
    heads = people_target(people, transform, cells)
    targets = []
    for kind in kinds:
        target = unlabelled_target(cells)
        if kind in regions:
            labels = _in_cells(regions[kind], transform, cells, lines if kind == TEXT else [])
            target = (text_target if kind == TEXT else centre_target)(labels, cells)
        targets.append(target)
    _exclude_each_other([heads, *targets], ["people", *kinds])
    pixels = jitter_colours(pixels, random)
    luma = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cells, interpolation=cv2.INTER_AREA)
    heads[VALID] *= 1 + heads[HEATMAP] * (np.interp(luma, LUMAS, HEAD_WEIGHTS) - 1)
    return {"pixels": pixels, "people": heads, "regions": np.stack(targets)}


def _exclude_each_other(targets: Sequence[Floats], kinds: Sequence[str]) -> None:
    """Where one kind is labelled no head of another is, even if the photo has no labels of it."""
    occupied = np.max([target[HEATMAP] for target in targets], 0) > 0
    for target, kind in zip(targets, kinds, strict=True):
        if kind in ("people", ANIMAL_HEAD):
            target[VALID, occupied & (target[VALID] == 0)] = 1


def _boxes(people: PeopleLabels | None, regions: Mapping[str, RegionLabels]) -> Floats:
    boxes = [labels.boxes[~labels.ignored] for labels in regions.values()]
    return np.vstack([(people or NOBODY).heads, *boxes])


def _transform(
    size: Size,
    boxes: Floats,
    heads: Floats,
    view: Size,
    inset: bool,
    recipe: Recipe,
    random: Generator,
) -> Transform:
    turns = int(random.integers(1, 4)) if random.random() < ROTATED else 0
    upright = view[::-1] if turns % 2 else view
    if len(heads) and random.random() < SMALL_HEADS:
        region = region_around(size, heads, upright, random)
    else:
        region = random_region(size, boxes, upright, random)
    if inset:
        sides = (
            (region[2:] - region[:2])
            * random.uniform(1.1, 1.7)
            * max(size / (region[2:] - region[:2]))
        )
        corner = (size - sides) * random.random(2)
        region = np.concatenate([corner, corner + sides])
    mirrored = bool(recipe.mirror) and bool(random.integers(2))
    return Transform(region, mirrored, turns, designs.random_colour(random))


def _in_cells(
    labels: RegionLabels, transform: Transform, cells: Size, added: Sequence[Floats]
) -> RegionLabels:
    if not labels.outlines and len(labels.boxes):
        return replace(labels, boxes=transform.apply_to_boxes(labels.boxes) * frame(cells))
    outlines = [transform.apply_to_points(outline) * cells for outline in labels.outlines]
    return RegionLabels.of_outlines([*outlines, *added], [*labels.ignored, *[False] * len(added)])
