"""From what the user typed after `--model` and `--people` to a model."""

import os
from dataclasses import replace

from wellframed.errors import WellframedError
from wellframed.models.base import ModelSpec
from wellframed.models.people import PeopleSource

OWN_PEOPLE = "model"


def is_gbvs(name: str | os.PathLike[str]) -> bool:
    return str(name).partition(":")[0] == "gbvs"


def is_packaged(name: str) -> bool:
    """Whether the model comes with wellframed, so that an upgrade may change it."""
    return name == "default" or is_gbvs(name)


def find_model(
    name: str | os.PathLike[str] = "default", people: PeopleSource | None = None
) -> ModelSpec:
    if is_gbvs(name):
        from wellframed.models.gbvs import GbvsSpec

        if people is not None:
            raise WellframedError("the gbvs model makes no use of people")
        return GbvsSpec.named(str(name))
    from wellframed.models.folder import ModelFolder

    return replace(ModelFolder.read(name), people=people)


def find_people_source(name: str) -> PeopleSource | None:
    """A table of boxes, or a detector; None for the model's own people."""
    if name == OWN_PEOPLE:
        return None
    from wellframed.tables.parse import TABLE_SUFFIXES

    if name.lower().endswith(TABLE_SUFFIXES):
        from wellframed.models.given_people import GivenPeople

        return GivenPeople.read(name)
    from wellframed.models.detector import find_detector

    return find_detector(name)
