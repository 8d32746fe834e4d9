"""From OWL-ViT's candidates to labels for people's and animals' heads.

Its scores for an animal's head are too low and uneven for one threshold. What tells a true head
is that this prompt beats the others on the same box.
"""

from collections.abc import Mapping

import numpy as np

from wellframed.boxes import Floats, distinct, fraction_inside, iou
from wellframed.labels.example import PeopleLabels, RegionLabels
from wellframed.labels.faces import people_from_faces

ANIMAL_HEAD, FACE, HEAD, PERSON = "an animal's head", "a human face", "a human head", "a person"
ANIMALS = ("an animal", "a mammal", "a bird", "a fish", "a reptile", "an insect")
OTHER_THINGS = ("an object", "a flower", "food", "a machine", "a hand", "a plant", "a ball")
PROMPTS = (ANIMAL_HEAD, FACE, HEAD, PERSON, *ANIMALS, *OTHER_THINGS)

# All in logits. What is possible but not sure is left out of the loss.
SURE_FACE, POSSIBLE_FACE, POSSIBLE_PERSON = -2.2, -3.3, -2.4
POSSIBLE_ANIMAL, MARGIN, SURE_MARGIN, BELOW_BEST = -5.3, 0.3, 1.0, 1.3
SAME_OBJECT = 0.5  # the fraction of either box that lies in the other

Logits = Mapping[str, Floats]  # of each candidate, by prompt


def owl_people(boxes: Floats, logits: Logits) -> PeopleLabels:
    """Drawn faces count as people's."""
    human = logits[FACE] > logits[ANIMAL_HEAD]
    faces = _distinct(boxes, logits[FACE], human & (logits[FACE] > POSSIBLE_FACE))
    sure = logits[FACE][faces] > SURE_FACE
    bodies = boxes[logits[PERSON] > POSSIBLE_PERSON]
    heads = boxes[(logits[HEAD] > POSSIBLE_FACE) & (logits[HEAD] > logits[ANIMAL_HEAD])]
    others = _holding_none(np.vstack([bodies, heads]), boxes[faces[sure]])
    return people_from_faces(RegionLabels(boxes[faces], ~sure), unknown=others)


def owl_animal_heads(boxes: Floats, logits: Logits) -> RegionLabels:
    """An animal whose head is not found is ignored whole."""
    score, other = logits[ANIMAL_HEAD], np.max([logits[one] for one in OTHER_THINGS], 0)
    on_face = iou(boxes, boxes[logits[FACE] > SURE_FACE]).max(1, initial=0) > 0.2
    human = on_face | (np.maximum(logits[FACE], logits[HEAD]) > score)
    heads = _distinct(boxes, score, (score > POSSIBLE_ANIMAL) & (score > other + MARGIN) & ~human)
    sure = score[heads] > np.maximum(other[heads] + SURE_MARGIN, _best(score[heads]) - BELOW_BEST)
    animal = np.max([logits[one] for one in ANIMALS], 0)
    is_body = animal > np.maximum(other, logits[PERSON]).clip(POSSIBLE_ANIMAL) + SURE_MARGIN
    bodies = _holding_none(boxes[_distinct(boxes, animal, is_body)], boxes[heads[sure]])
    ignored = np.append(~sure, np.ones(len(bodies), bool))
    return RegionLabels(np.vstack([boxes[heads], bodies]), ignored)


def _best(scores: Floats) -> float:
    return float(scores.max(initial=-np.inf))


def _distinct(boxes: Floats, scores: Floats, allowed: np.ndarray) -> np.ndarray:
    """Non-maximum suppression: the indices of the kept candidates, best first."""
    order = np.flatnonzero(allowed)[np.argsort(-scores[allowed])]
    return order[distinct(boxes[order], SAME_OBJECT)]


def _holding_none(bodies: Floats, heads: Floats) -> Floats:
    headless: Floats = bodies[fraction_inside(bodies, heads).max(1, initial=0) < SAME_OBJECT]
    return headless
