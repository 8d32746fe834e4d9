"""Where training and evaluation take their people from."""

from collections.abc import Sequence

import numpy as np

from wellframed.errors import WellframedError
from wellframed.labels.example import Example
from wellframed.models.given_people import GivenPeople
from wellframed.models.lookup import find_people_source
from wellframed.models.people import PeopleSource

LABELLED_PEOPLE = "labels"


def people_source(name: str, examples: Sequence[Example]) -> PeopleSource | None:
    """With `labels`, as in the paper, a photo with crop labels but no person box has nobody."""
    if name != LABELLED_PEOPLE:
        source = find_people_source(name)
        if isinstance(source, GivenPeople):
            raise WellframedError("people: put the boxes in the table of crops, and say `labels`")
        return source
    cropped = [example for example in examples if example.has_crops]
    if all(example.main_person is None for example in cropped):
        raise WellframedError(
            "people: the labels hold no person boxes (human_bboxes.json, or person_x1 and so on); "
            "use --people model"
        )
    nobody = np.full(4, np.nan)
    boxes = [nobody if one.main_person is None else one.main_person for one in cropped]
    return GivenPeople.of([example.photo for example in cropped], np.array(boxes))
