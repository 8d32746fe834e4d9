"""The rules that turn the labellers' raw outputs into labels."""

import numpy as np

from wellframed.boxes import iou
from wellframed.training.labellers.owl_labels import (
    ANIMAL_HEAD,
    FACE,
    PERSON,
    PROMPTS,
    owl_animal_heads,
    owl_people,
)
from wellframed.training.labellers.text_detector import text_lines

CANDIDATES = {
    (0, 0, 20, 20): {FACE: -1, ANIMAL_HEAD: -3},
    (30, 0, 50, 20): {ANIMAL_HEAD: -3.5, FACE: -6},
    (31, 1, 50, 20): {ANIMAL_HEAD: -4},  # the same head again
    (60, 0, 80, 20): {ANIMAL_HEAD: -3, "a flower": -2},
    (0, 40, 40, 90): {"a fish": -3},
    (60, 40, 90, 90): {PERSON: -1},
}
BOXES = np.array(list(CANDIDATES), float)
LOGITS = {p: np.array([one.get(p, -9) for one in CANDIDATES.values()]) for p in PROMPTS}


def test_an_animals_head_must_beat_the_other_prompts_and_a_headless_animal_is_ignored():
    labels = owl_animal_heads(BOXES, LOGITS)
    assert labels.boxes.tolist() == [[30, 0, 50, 20], [0, 40, 40, 90]]
    assert labels.ignored.tolist() == [False, True]


def test_a_face_becomes_a_head_and_a_person_without_one_is_unknown():
    people = owl_people(BOXES, LOGITS)
    assert (iou(people.heads, BOXES[:1]) > 0.6).tolist() == [[True]]
    assert people.unknown.tolist() == [[60, 40, 90, 90]]


def test_lines_of_text_are_grown_back_and_blobs_are_not_text():
    probabilities = np.zeros((100, 200), np.uint8)
    probabilities[10:14, 20:80] = 250
    probabilities[30:34, 20:24] = 250  # too square to be sure
    probabilities[40:44, 20:80] = 100  # too faint
    probabilities[50:90, 100:190] = 250  # a whole object
    labels = text_lines(probabilities, (400, 200))
    assert labels.ignored.tolist() == [False, True, True]
    np.testing.assert_allclose(labels.boxes[0], [34.4, 14.4, 165.6, 33.6], atol=0.1)
