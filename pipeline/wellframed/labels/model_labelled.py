"""People for photos that have no such labels: where a detector and the people head agree."""

from collections.abc import Sequence

import numpy as np

from wellframed.labels.example import PeopleLabels
from wellframed.models.people import Body, with_heads
from wellframed.records import Person

MIN_BODY_CONFIDENCE, SURE_BODY_CONFIDENCE, SURE_HEAD_CONFIDENCE = 0.3, 0.9, 0.5


def agreed_people(bodies: Sequence[Body], own: Sequence[Person]) -> PeopleLabels:
    """Any other body is left unknown. All else is background, such as a bird's or a dog's head."""
    certain = [person for person in own if person.confidence >= SURE_HEAD_CONFIDENCE]
    heads = {person.head for person in certain}
    people = with_heads(bodies, certain)
    agreed = [one for one in people if one.confidence >= SURE_BODY_CONFIDENCE and one.head in heads]
    return PeopleLabels(
        heads=np.array([one.head for one in agreed], float).reshape(-1, 4),
        bodies=np.array([one.box for one in agreed], float).reshape(-1, 4),
        guessed=np.ones(len(agreed), bool),
        unknown=np.array([one.box for one in people if one not in agreed], float).reshape(-1, 4),
        facing=np.full(len(agreed), np.nan),
    )
