from dataclasses import replace

import cv2
import numpy as np
import pytest

from wellframed.boxes import frame
from wellframed.labels.example import Example, PeopleLabels
from wellframed.models.people import find_people
from wellframed.training.augment import Transform, random_transform
from wellframed.training.crop_targets import NO_GROUP, crop_targets
from wellframed.training.detection_targets import (
    FACE,
    FACING,
    HEATMAP,
    OFFSETS,
    VALID,
    people_target,
)
from wellframed.training.plan import plan_epoch
from wellframed.training.product_shots import product_shot
from wellframed.training.recipe import Recipe

SIZE = (320, 240)
PEOPLE = PeopleLabels(
    heads=np.array([[140.0, 80, 180, 128]]),
    bodies=np.array([[120.0, 80, 220, 240]]),
    guessed=np.array([False]),
    unknown=np.array([[0.0, 0, 40, 80]]),
    facing=np.array([0.5]),
    faceless=np.array([[0.0, 0, 40, 80]]),
)


@pytest.mark.parametrize("seed", range(12))
def test_labels_move_with_the_pixels(seed):
    pixels = np.zeros((240, 320, 3), np.uint8)
    pixels[80:128, 140:180] = 255
    example = Example("made-up", None, SIZE, "train", people=PEOPLE)
    transform = random_transform(
        example, (256, 192), np.random.default_rng(seed), Recipe(), whole=False
    )
    transform = replace(transform, quarter_turns=seed % 4)
    ys, xs = np.nonzero(transform.apply_to_photo(pixels, SIZE, (256, 192))[..., 0] > 127)
    expected = transform.apply_to_boxes(PEOPLE.heads)[0].clip(0, 1) * frame((256, 192))
    assert [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1] == pytest.approx(expected, abs=1.1)


def test_a_heatmap_moves_with_the_view():
    columns = np.tile(np.arange(4.0), (4, 1))
    mirrored_right_half = Transform(np.array([160.0, 0, *SIZE]), True)
    assert mirrored_right_half.apply_to_map(columns, SIZE, 2).tolist() == [[3, 2], [3, 2]]


def test_the_people_target_decodes_to_its_labels_and_ignores_the_unknown():
    target = people_target(PEOPLE, Transform(np.array([0.0, 0, *SIZE]), False), (40, 30))
    (person,) = find_people(np.concatenate([target[[HEATMAP]], target[OFFSETS.start :]]), SIZE)
    assert (person.head, person.box) == (tuple(PEOPLE.heads[0]), tuple(PEOPLE.bodies[0]))
    assert not target[VALID, :10, :5].any() and target[VALID, 10:].all()
    assert (person.face, person.facing) == (1, 0.5)
    assert not target[FACE, :10, :5].any() and np.isnan(target[FACE, 25:]).all()


def test_a_mirrored_face_turns_the_other_way():
    target = people_target(PEOPLE, Transform(np.array([0.0, 0, *SIZE]), True), (40, 30))
    assert np.nanmax(target[FACING]) == -0.5


def test_the_teachers_crops_that_are_in_view_follow_the_labelled_ones():
    rated = np.tile([[40.0, 0, 320, 240]], (9, 1))
    example = Example("made-up", None, SIZE, "train", rated_crops=rated, ratings=np.ones(9))
    teacher_targets = np.array([[0.0, 0, 99, 99], [180, 0, 320, 120]]), np.array([[1.0, 2], [3, 4]])
    transform = Transform(np.array([40.0, 0, *SIZE]), True)
    sample = crop_targets(example, teacher_targets, transform, 6, np.random.default_rng(0))
    assert sample["groups"].tolist() == [0] * 4 + [NO_GROUP] * 2
    assert sample["crops"][4].tolist() == [0, 0, 0.5, 0.5]
    assert sample["teacher_targets"][4].tolist() == [3, 4]
    assert np.isnan(np.delete(sample["teacher_targets"], 4, axis=0)).all()


def test_a_product_shot_holds_separate_copies_under_their_mask():
    pixels, mask = np.full((96, 128, 3), 77, np.uint8), np.zeros((96, 128), np.uint8)
    cv2.circle(mask, (60, 50), 30, 255, -1)
    pixels[mask == 0] = 0
    counts = set()
    for seed in range(24):
        shot, moved = product_shot(pixels, mask, np.random.default_rng(seed))
        assert (shot[moved == 255] == 77).all() and len(np.unique(shot[moved == 0], axis=0)) == 1
        counts.add(cv2.connectedComponents(moved)[0] - 1)
    assert counts == {1, 2, 3, 4}


def test_a_plan_is_seeded_shows_every_photo_and_has_only_full_steps():
    examples = [Example("gaicd", None, (100 + 9 * index, 150), "train") for index in range(11)]
    recipe = Recipe(batch_size=3, workers=2, repeats={"gaicd": 2})
    steps = plan_epoch(examples, recipe, 0)
    assert steps == plan_epoch(examples, recipe, 0) != plan_epoch(examples, recipe, 1)
    assert [len(step) for step in steps] == [6] * 4
    assert np.bincount([spec["example"] for step in steps for spec in step]).min() == 2
    assert all(len({(one["width"], one["height"]) for one in step}) == 1 for step in steps)
