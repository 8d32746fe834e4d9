"""Targets, made-up designs and training of the region heads."""

import copy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import matplotlib
import numpy as np
import pytest
import torch

from support.labelled import write_logos
from support.training import samples_of
from wellframed import WellframedError
from wellframed.boxes import fraction_inside, hull
from wellframed.labels import read_examples
from wellframed.labels.example import RegionLabels, outline_of
from wellframed.storage import open_store
from wellframed.training.augment import region_around
from wellframed.training.cache import Cache
from wellframed.training.detection_targets import (
    FACE,
    HEATMAP,
    OFFSETS,
    PEOPLE_CHANNELS,
    VALID,
    centre_target,
    text_target,
)
from wellframed.training.epochs import Epochs
from wellframed.training.losses import feature_loss
from wellframed.training.objective import DISTILLED_EVERY, FACELESS_WEIGHT, with_backs_of_heads
from wellframed.training.presets import load_recipe
from wellframed.training.regions.designs import draw_blots, draw_text
from wellframed.training.regions.lettering import find_fonts
from wellframed.training.regions.samples import region_sample
from wellframed.training.setup import Setup

CELLS = (40, 30)
FONTS = [str(Path(matplotlib.get_data_path()) / "fonts/ttf")]


def boxes_at(target, chosen):
    rows, columns = np.nonzero(chosen)
    centres = np.stack([columns, rows, columns, rows], 1) + 0.5
    return centres + target[OFFSETS, rows, columns].T * (-1, -1, 1, 1)


def test_a_centre_target_decodes_to_its_box_and_skips_ignored_and_cut_off_ones():
    boxes = np.array([[10.0, 10, 19, 17], [0, 0, 4, 4], [38, 20, 48, 26]])
    target = centre_target(RegionLabels(boxes, np.array([False, True, False])), CELLS)
    assert boxes_at(target, target[HEATMAP] == 1).tolist() == [[10, 10, 19, 17]]
    assert (target[VALID] == 0).sum() == 4 * 4 + 2 * 6


def test_stacked_lines_stay_apart_and_their_pieces_make_up_their_boxes():
    boxes = np.array([[3.0, 5, 36, 9], [8, 9.5, 30, 13.5], [20, 16, 23, 29]])
    target = text_target(RegionLabels.of_outlines(list(map(outline_of, boxes)), [False] * 3), CELLS)
    count, lines = cv2.connectedComponents((target[HEATMAP] > 0.4).astype(np.uint8), connectivity=4)
    hulls = [hull(boxes_at(target, lines == line)) for line in range(1, count)]
    np.testing.assert_allclose(hulls, boxes, atol=0.6)


def test_an_animals_head_teaches_that_no_person_is_there_though_people_are_not_labelled():
    recipe, _ = load_recipe("regions")
    labels = {"animal_head": RegionLabels(np.array([[130.0, 90, 190, 150]]), np.array([False]))}
    pixels, random = np.zeros((240, 320, 3), np.uint8), np.random.default_rng(0)
    sample = region_sample(pixels, (320, 240), None, labels, (320, 224), recipe, {}, random)
    text, animal = sample["regions"]
    assert animal[HEATMAP].any() and not sample["people"][HEATMAP].any() and not text[VALID].any()
    assert ((sample["people"][VALID] > 0) == (animal[HEATMAP] > 0)).all()


@pytest.mark.parametrize("seed", range(8))
def test_made_up_text_lies_under_its_outlines_and_clear_of_heads(seed):
    random, head = np.random.default_rng(seed), np.array([[140.0, 20, 180, 70]])
    pixels = np.full((224, 320, 3), 128, np.uint8)
    outlines = []
    while not outlines:
        outlines = draw_text(pixels, head, find_fonts(FONTS), random)
    boxes = RegionLabels.of_outlines(outlines, []).boxes
    assert fraction_inside(boxes, head).max() < 0.1
    for x1, y1, x2, y2 in boxes.astype(int):
        assert np.ptp(pixels[y1:y2, x1:x2].reshape(-1, 3), axis=0).max() > 20
    draw_blots(pixels, head, random)
    assert (pixels[20:70, 140:180] == 128).mean() > 0.7


def test_a_folder_without_fonts_is_refused(tmp_path):
    with pytest.raises(WellframedError, match="no TrueType or OpenType font"):
        find_fonts([str(tmp_path)])


def setup_of(examples, tmp_path, preset, **changes):
    recipe, start = load_recipe(preset, None, changes)
    return Setup.of(recipe, start, Cache(open_store(tmp_path / "cache")), examples)


def one_batch(data, tmp_path, preset, **changes):
    """A trainer, and a batch with every kind of label."""
    logos = read_examples([write_logos(tmp_path / "logo", count=5)])
    examples = read_examples([data / "coco"])[:3] + [
        replace(one, regions={kind: one.regions["logo"]})
        for one in logos
        for kind in ("face", "text", "animal_head")
    ]
    changes |= {"head_labeller": "", "fonts": FONTS, "learning_rate": 1e-3, "reframe": False}
    setup = setup_of(examples, tmp_path, preset, **changes)
    trainer = Epochs(setup, torch.device("cpu")).trainer
    specs = [
        {"example": at, "width": 96, "height": 64, "seed": at} for at in range(len(setup.train))
    ]
    (batch,) = samples_of(setup).batches([specs])
    trainer.total_steps = 25
    # Otherwise the targets for faces would follow the network's own heads, and move as it learns.
    return trainer, [one | {"faces_only": False} for one in batch]


def test_every_region_loss_falls_and_only_that_head_changes(data, tmp_path):
    trainer, batch = one_batch(data, tmp_path, "regions")
    before = copy.deepcopy(trainer.network.state_dict())
    first, _, last = (trainer.fit([batch] * steps) for steps in (1, 23, 1))
    assert set(first) == {"text", "regions", "region_boxes", "heads", "boxes", "faces"}
    assert all(last[name] < first[name] for name in first), (first, last)
    after = trainer.network.state_dict()
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert changed == {name for name in before if name.startswith("region_heads.standard.")}


def test_detection_tunes_the_trunk_and_holds_what_the_scorer_reads(data, tmp_path):
    drift = {}
    for weight in (0, 30):
        trainer, batch = one_batch(data, tmp_path, "detection", losses={"basic_map": weight})
        start = copy.deepcopy(trainer.network).eval()
        first, _, last = (trainer.fit([batch] * steps) for steps in (1, 23, 1))
        assert first["basic_map"] == pytest.approx(0, abs=1e-4)
        assert last["heads"] < first["heads"] and last["text"] < first["text"]
        before, after = start.state_dict(), trainer.network.state_dict()
        changed = {key.split(".")[0] for key in before if not torch.equal(before[key], after[key])}
        assert changed - {"basic_map"} == {"trunk", "finder", "region_heads"}
        pixels = torch.from_numpy(np.stack([one["pixels"] for one in batch[::DISTILLED_EVERY]]))
        with torch.no_grad():
            drift[weight] = feature_loss(trainer.network.eval()(pixels)[0], start(pixels)[0]).mean()
    assert drift[30] < drift[0] / 5


@pytest.mark.parametrize("faces_only", [True, False])
def test_where_only_faces_are_labelled_another_head_is_taught_as_faceless(faces_only):
    people = torch.zeros(1, PEOPLE_CHANNELS, 1, 12)
    people[:, VALID], people[:, FACE] = 1, torch.nan
    people[0, [HEATMAP, FACE], 0, 1] = 1
    head, face = torch.full((2, 1, 1, 12), -9.0)
    head[0, 0, [1, 5, 9]], face[0, 0, [1, 9]] = 9, 9
    found = SimpleNamespace(head_logit=head, face_logit=face)
    target = with_backs_of_heads(people, torch.tensor([faces_only]), found)[0, :, 0]
    labelled, background, back, false_face = (target[:, at] for at in (1, 3, 5, 9))
    assert labelled[[VALID, FACE]].tolist() == [1, 1]
    assert background[VALID] == 1 and background[FACE].isnan()
    assert false_face[VALID] > 0.99
    assert back[VALID] == (FACELESS_WEIGHT if faces_only else 1)
    assert bool(back[FACE] == 0) == bool(false_face[FACE] == 0) == faces_only


def test_a_region_around_a_head_shows_it_small():
    random, heads = np.random.default_rng(0), np.array([[900.0, 40, 960, 120]])
    for _ in range(50):
        region = region_around((1000, 700), heads, (320, 224), random)
        centre = (heads[0, :2] + heads[0, 2:]) / 2
        assert (region[:2] < centre).all() and (centre < region[2:]).all()
        assert 11 <= 80 * 224 / (region[3] - region[1]) <= 35


def test_region_heads_are_never_left_stale_or_forgotten_silently(data, tmp_path, caplog):
    recipe, start = load_recipe("distil", None, {"people_labeller": ""})
    kinds = {"region_kinds": ("text", "animal_head", "badge")}
    changes = {
        "architecture": recipe.architecture.model_copy(update=kinds),
        "people_labeller": None,
    }
    recipe, cache = recipe.model_copy(update=changes), Cache(open_store(tmp_path / "cache"))
    setup = Setup.of(recipe, start, cache, read_examples([data]))
    assert setup.recipe.architecture.region_kinds == ()
    assert "drops the heads for text, animal_head, badge" in caplog.text
    logos = read_examples([write_logos(tmp_path / "logo", count=5)])
    with pytest.raises(WellframedError, match="would forget badge"):
        Setup.of(recipe.model_copy(update={"tune": "custom_regions"}), start, cache, logos)
    with pytest.raises(WellframedError, match="would spoil the head for badge"):
        Setup.of(recipe.model_copy(update={"tune": "detection"}), start, cache, logos)
