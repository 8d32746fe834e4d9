"""The inputs of one training run, which every stage and worker receives."""

from dataclasses import dataclass, replace

import torch

from wellframed.errors import WellframedError
from wellframed.labels.example import Example, Split
from wellframed.labels.heatmap import mean_rating
from wellframed.labels.model_labelled import MIN_BODY_CONFIDENCE
from wellframed.labels.people_source import people_source
from wellframed.models.detector import find_detector
from wellframed.models.folder import ModelFolder
from wellframed.models.people import PeopleSource
from wellframed.network.model import Network
from wellframed.training.cache import Cache
from wellframed.training.recipe import Recipe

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

    @classmethod
    def of(
        cls, recipe: Recipe, start: ModelFolder | None, cache: Cache, examples: list[Example]
    ) -> "Setup":
        """Test photos are dropped here, so no later stage can see them."""
        useful = [one for one in examples if one.has_crops or recipe.trains_detection_head]
        train = _split("train", useful, apart_from=("validation", "test"))
        validation = _split("validation", useful, apart_from=("test",))
        if not train:
            raise WellframedError("every training photo is a copy of a validation or test photo")
        validation = validation[:: -(-len(validation) // MAX_VALIDATED) or 1]
        people = people_source(recipe.people, train + validation)
        teachers = [ModelFolder.read(name) for name in recipe.teachers]
        if not (teachers or any(len(one.best_crops) for one in train)):
            # The overlap output gets no training here, so it must not steer the crop choice.
            architecture = recipe.architecture.model_copy(update={"overlap_share": 0.0})
            recipe = recipe.model_copy(update={"architecture": architecture})
        threshold = mean_rating(train)
        return cls(
            recipe, start, cache, train, validation, people, threshold, teachers, _labeller(recipe)
        )

    def first_network(self) -> Network:
        """The same in every process."""
        torch.manual_seed(self.recipe.seed)
        if self.start is not None:
            return self.start.network()
        return Network(self.recipe.architecture, self.recipe.pretrained)


def _labeller(recipe: Recipe) -> PeopleSource | None:
    if recipe.people_labeller is None or not recipe.trains_detection_head:
        return None
    detector = find_detector(recipe.people_labeller)
    return replace(detector, least_confidence=MIN_BODY_CONFIDENCE, enlarges=False)


def _split(split: Split, examples: list[Example], apart_from: tuple[Split, ...]) -> list[Example]:
    """A photo that is also held out, under any name, counts as held out."""
    held_out = {one.checksum for one in examples if one.split in apart_from} - {""}
    return [one for one in examples if one.split == split and one.checksum not in held_out]
