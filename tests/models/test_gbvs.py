import pickle

import cv2
import numpy as np
import pytest

from wellframed.boxes import fraction_inside, iou, widest_window
from wellframed.models.gbvs import GbvsSpec
from wellframed.photos import Photo
from wellframed.records import Flag, Target
from wellframed.saliency.method import SaliencySettings

MODEL = GbvsSpec().load()
TARGETS = [Target.of_size((320, 320)), Target.of_size((640, 360)), Target(1 / 3), Target(None)]


def view_of(pixels):
    photo = Photo(pixels)
    return photo.view(GbvsSpec().view_size(photo.size))


def decide(pixels, targets=()):
    return MODEL.decide([view_of(pixels)], targets)[0]


def scene(count, seed):
    """Discs and squares, one to a quarter, on a random colour with or without grain."""
    random = np.random.default_rng([count, seed])
    width, height = [(640, 480), (480, 640), (800, 450), (500, 500)][seed % 4]
    background = random.integers(0, 256, 3)
    pixels = np.full((height, width, 3), background, np.uint8)
    boxes = []
    for quarter in random.permutation(4)[:count]:
        colour = background
        while np.linalg.norm(colour - background) < 120:
            colour = random.integers(0, 256, 3)
        x = int(width * (0.25 + quarter % 2 / 2 + random.uniform(-0.05, 0.05)))
        y = int(height * (0.25 + quarter // 2 / 2 + random.uniform(-0.05, 0.05)))
        radius = int(min(width, height) * random.uniform(0.06, 0.13))
        boxes.append((x - radius, y - radius, x + radius, y + radius))
        if random.random() < 0.5:
            cv2.circle(pixels, (x, y), radius, colour.tolist(), -1)
        else:
            cv2.rectangle(pixels, boxes[-1][:2], boxes[-1][2:], colour.tolist(), -1)
    grain = random.normal(0, seed % 3 * 4, pixels.shape)
    return np.clip(pixels + grain, 0, 255).astype(np.uint8), np.array(boxes, float)


def boxes_of(things):
    return np.array([thing.box for thing in things], float)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_separate_subjects_get_a_box_each(count, seed):
    pixels, truth = scene(count, seed)
    subjects = decide(pixels).subjects
    assert len(subjects) == count
    assert iou(boxes_of(subjects), truth).max(axis=0).min() > 0.4


def test_a_large_plain_subject_is_one_subject():
    pixels = cv2.circle(np.full((480, 640, 3), 255, np.uint8), (320, 240), 200, (30, 90, 200), -1)
    assert iou(boxes_of(decide(pixels).subjects), np.array([[120, 40, 520, 440.0]])).item() > 0.8


def test_the_crop_follows_the_subject_and_scores_above_the_background():
    pixels = np.full((600, 1600, 3), 200, np.uint8)
    pixels[250:400, 1200:1350] = (200, 30, 30)
    crop = decide(pixels, TARGETS).crops[0]
    assert fraction_inside(boxes_of([crop]), np.array([[1200, 250, 1350, 400.0]])).item() == 1
    scores = MODEL.score(view_of(pixels), np.array([crop.box, (0, 0, 1600, 600), (0, 0, 320, 320)]))
    assert scores[0] == pytest.approx(crop.score)
    assert scores[0] > scores[1] > scores[2]


@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (2, 3000), (333, 1001), (1201, 799)])
@pytest.mark.parametrize("kind", ["black", "flat", "noise"])
def test_any_photo_gives_crops_of_the_asked_shape(size, kind):
    noise = np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), np.uint8)
    pixels = {"black": noise * 0, "flat": noise * 0 + 173, "noise": noise}[kind]
    decision = decide(pixels, TARGETS)
    assert np.isfinite(decision.saliency).all()
    for target, crop in zip(TARGETS, decision.crops, strict=True):
        box = crop.box
        assert 0 <= box.x1 < box.x2 <= size[0] and 0 <= box.y1 < box.y2 <= size[1]
        assert np.isfinite(crop.score)
        assert decide(pixels, [target]).crops == (crop,)
        if target.aspect:
            assert abs(box.width - box.height * target.aspect) <= max(1, target.aspect)
        if target.size and size[0] >= target.size[0] and size[1] >= target.size[1]:
            assert box.width >= target.size[0] and box.height >= target.size[1]
            assert crop.flags == ()
        elif target.size:
            assert crop.flags == (Flag.LOW_RESOLUTION,)
            assert (box.width, box.height) == pytest.approx(
                widest_window(size, target.aspect), abs=1
            )


def test_a_flat_photo_has_no_subject_and_is_cropped_in_the_centre():
    decision = decide(np.full((400, 600, 3), 90, np.uint8), [Target(1), Target(None)])
    assert [crop.box for crop in decision.crops] == [(100, 0, 500, 400), (0, 0, 600, 400)]
    assert (decision.subjects, decision.people, decision.heatmap) == ((), (), None)


def test_the_identity_follows_the_settings():
    assert pickle.loads(pickle.dumps(GbvsSpec())).identity == GbvsSpec().identity
    assert GbvsSpec(SaliencySettings(thumbnail_share=0.8)).identity != GbvsSpec().identity
