"""What every stage and worker of one training run is told."""

from dataclasses import dataclass, replace

import torch

from wellframed.errors import WellframedError
from wellframed.labels.example import Example, Split
from wellframed.labels.heatmap import mean_rating
from wellframed.labels.model_labelled import DOUBTFUL_BODY
from wellframed.labels.people_source import people_source
from wellframed.models.detector import find_detector
from wellframed.models.folder import ModelFolder
from wellframed.models.people import PeopleSource
from wellframed.network.whole import Network
from wellframed.training.cache import Cache
from wellframed.training.recipe import Recipe

MOST_VALIDATED = 1000  # photos in each epoch's validation


@dataclass(frozen=True)
class Setup:
    recipe: Recipe
    start: ModelFolder | None
    cache: Cache
    train: list[Example]
    validation: list[Example]
    people: PeopleSource | None
    rating_bar: float
    teachers: list[ModelFolder]
    labeller: PeopleSource | None

    @classmethod
    def of(
        cls, recipe: Recipe, start: ModelFolder | None, cache: Cache, examples: list[Example]
    ) -> "Setup":
        """Test photos go no further than here."""
        useful = [one for one in examples if one.has_crops or recipe.teaches_finder]
        train = _share("train", useful, apart_from=("validation", "test"))
        validation = _share("validation", useful, apart_from=("test",))
        if not train:
            raise WellframedError("every training photo is a copy of a validation or test photo")
        validation = validation[:: -(-len(validation) // MOST_VALIDATED) or 1]
        people = people_source(recipe.people, train + validation)
        teachers = [ModelFolder.read(name) for name in recipe.teachers]
        if not (teachers or any(len(one.best_crops) for one in train)):
            # Nothing teaches the overlap, which would outvote these ratings.
            architecture = recipe.architecture.model_copy(update={"overlap_share": 0.0})
            recipe = recipe.model_copy(update={"architecture": architecture})
        bar = mean_rating(train)
        return cls(
            recipe, start, cache, train, validation, people, bar, teachers, _labeller(recipe)
        )

    def first_network(self) -> Network:
        """The same in every process."""
        torch.manual_seed(self.recipe.seed)
        if self.start is not None:
            return self.start.network()
        return Network(self.recipe.architecture, self.recipe.pretrained)


def _labeller(recipe: Recipe) -> PeopleSource | None:
    if recipe.people_labeller is None or not recipe.teaches_finder:
        return None
    detector = find_detector(recipe.people_labeller)
    return replace(detector, least_confidence=DOUBTFUL_BODY, enlarges=False)


def _share(split: Split, examples: list[Example], apart_from: tuple[Split, ...]) -> list[Example]:
    """A photo that is also held out, under any name, counts as held out."""
    held_out = {one.checksum for one in examples if one.split in apart_from} - {""}
    return [one for one in examples if one.split == split and one.checksum not in held_out]
