"""The inputs of one training run, which every stage and worker receives."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import torch
from torch import nn

from wellframed.errors import WellframedError
from wellframed.labels.example import Example, Split
from wellframed.labels.heatmap import mean_rating
from wellframed.labels.model_labelled import MIN_BODY_CONFIDENCE
from wellframed.labels.people_source import people_source
from wellframed.models.detector import find_detector
from wellframed.models.folder import ModelFolder
from wellframed.models.people import PeopleSource
from wellframed.network.architecture import STANDARD_KINDS, Architecture
from wellframed.network.detection import RegionHead
from wellframed.network.model import Network
from wellframed.training.cache import Cache
from wellframed.training.recipe import Recipe
from wellframed.training.regions.lettering import Fonts, find_fonts
from wellframed.training.samples import Prepared, Samples

log = logging.getLogger(__name__)

MAX_VALIDATED = 1000  # photos in each epoch's validation


@dataclass(frozen=True)
class Setup:
    recipe: Recipe
    start: ModelFolder | None
    cache: Cache
    train: list[Example]
    validation: list[Example]
    people: PeopleSource | None
    rating_threshold: float
    teachers: list[ModelFolder]
    labeller: PeopleSource | None
    fonts: Fonts

    @classmethod
    def of(
        cls, recipe: Recipe, start: ModelFolder | None, cache: Cache, examples: list[Example]
    ) -> "Setup":
        """Test photos are dropped here, so no later stage can see them."""
        useful = [one for one in examples if _is_useful(one, recipe)]
        held_out = [one for one in examples if one.split != "train"]
        train = _split("train", useful, held_out)
        validation = _split("validation", useful, [one for one in held_out if one.split == "test"])
        if not train:
            raise WellframedError("every training photo is a copy of a validation or test photo")
        validation = validation[:: -(-len(validation) // MAX_VALIDATED) or 1]
        recipe = recipe.model_copy(update={"architecture": _architecture(recipe, train)})
        return cls(
            recipe,
            start,
            cache,
            train,
            validation,
            people_source(recipe.people, train + validation),
            mean_rating(train),
            [ModelFolder.read(name) for name in recipe.teachers],
            _labeller(recipe),
            find_fonts(recipe.fonts),
        )

    @property
    def examples(self) -> list[Example]:
        return self.train + self.validation

    def samples(self, prepared: Sequence[Prepared]) -> Samples:
        return Samples(self.examples, prepared, self.recipe, self.cache, self.fonts)

    def first_network(self) -> Network:
        """The same in every process."""
        torch.manual_seed(self.recipe.seed)
        architecture = self.recipe.architecture
        network = Network(architecture, self.recipe.pretrained and self.start is None)
        if self.start is None:
            return network
        trained = self.start.network()
        if architecture.custom_kinds != trained.architecture.custom_kinds:
            trained.region_heads = nn.ModuleDict(
                {name: head for name, head in trained.region_heads.items() if name != "custom"}
            )
        if "custom" in network.region_heads and "standard" in trained.region_heads:
            custom, standard = network.region_heads["custom"], trained.region_heads["standard"]
            cast(RegionHead, custom).start_from(cast(RegionHead, standard))
        network.load_state_dict(trained.state_dict(), strict=False)
        return network


def _is_useful(example: Example, recipe: Recipe) -> bool:
    if recipe.region_head:
        return recipe.region_head == "standard" or bool(example.custom_kinds)
    teaches_heads = bool(example.people or example.subject_mask or recipe.teachers)
    return example.has_crops or (recipe.trains_detection_head and teaches_heads)


def _architecture(recipe: Recipe, train: Sequence[Example]) -> Architecture:
    """That of the model which this run makes."""
    old, changes = recipe.architecture, dict[str, object]()
    if recipe.region_head and not old.has_finder:
        raise WellframedError(f"{recipe.start_from!r} has no detection head to build regions on")
    if recipe.tune == "detection" and old.custom_kinds:
        raise WellframedError(
            f"training the trunk would spoil the head for {', '.join(old.custom_kinds)}: "
            "run --preset detection first, and custom-regions on its result"
        )
    if recipe.region_head == "standard":
        changes["region_kinds"] = STANDARD_KINDS + old.custom_kinds
        changes["region_blocks"] = max(old.region_blocks, int(recipe.tune == "detection"))
    elif recipe.tune == "custom_regions":
        labelled = sorted({kind for example in train for kind in example.custom_kinds})
        if missing := sorted(set(old.custom_kinds) - set(labelled)):
            raise WellframedError(
                f"{recipe.start_from!r} would forget {', '.join(missing)}: give those labels too"
            )
        changes["region_kinds"] = (*old.standard_kinds, *labelled)
    elif not (recipe.teachers or any(len(one.best_crops) for one in train)):
        # The overlap output gets no training here, so it must not steer the crop choice.
        changes["overlap_share"] = 0.0
    if recipe.trains_trunk and old.region_kinds:
        log.warning(
            "Training the trunk drops the heads for %s. Add them to the result with "
            "--preset regions or custom-regions.",
            ", ".join(old.region_kinds),
        )
        changes["region_kinds"] = ()
    return old.model_copy(update=changes)


def _labeller(recipe: Recipe) -> PeopleSource | None:
    if recipe.people_labeller is None or not recipe.trains_detection_head:
        return None
    detector = find_detector(recipe.people_labeller)
    return replace(detector, least_confidence=MIN_BODY_CONFIDENCE, enlarges=False)


def _split(split: Split, examples: list[Example], held_out: list[Example]) -> list[Example]:
    """A photo that is also held out, under any name, counts as held out."""
    checksums = {one.checksum for one in held_out} - {""}
    return [one for one in examples if one.split == split and one.checksum not in checksums]
