"""Targets, made-up designs and training of the region heads."""

import copy
from dataclasses import replace
from pathlib import Path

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
from wellframed.training.cache import Cache
from wellframed.training.detection_targets import (
    HEATMAP,
    OFFSETS,
    VALID,
    centre_target,
    text_target,
)
from wellframed.training.epochs import Epochs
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


def test_every_region_loss_falls_and_only_that_head_changes(data, tmp_path):
    logos = read_examples([write_logos(tmp_path / "logo", count=5)])
    examples = read_examples([data / "coco"])[:3] + [
        replace(one, regions={kind: one.regions["logo"]})
        for one in logos
        for kind in ("face", "text", "animal_head")
    ]
    changes = {"head_labeller": "", "fonts": FONTS, "learning_rate": 1e-3, "reframe": False}
    setup = setup_of(examples, tmp_path, "regions", **changes)
    epochs, samples = Epochs(setup, torch.device("cpu")), samples_of(setup)
    trainer = epochs.trainer
    before = copy.deepcopy(trainer.network.state_dict())
    specs = [
        {"example": at, "width": 96, "height": 64, "seed": at} for at in range(len(setup.train))
    ]
    (batch,) = samples.batches([specs])
    trainer.total_steps = 25
    first, _, last = (trainer.fit([batch] * steps) for steps in (1, 23, 1))
    assert set(first) == {"text", "regions", "region_boxes", "heads", "boxes", "faces"}
    assert all(last[name] < first[name] for name in first), (first, last)
    after = trainer.network.state_dict()
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert changed == {name for name in before if name.startswith("region_heads.standard.")}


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
