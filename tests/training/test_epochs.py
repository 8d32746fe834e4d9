import copy
import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from support.training import CrashingArchitecture, samples_of, tiny_setup
from wellframed import WellframedError
from wellframed.network.model import Network
from wellframed.training.epochs import Epochs
from wellframed.training.prepare import Preparer
from wellframed.training.presets import ABLATIONS, load_recipe

CPU = torch.device("cpu")


def test_every_loss_falls_and_the_early_trunk_stays(data, tmp_path):
    setup = tiny_setup(
        data, tmp_path / "cache", "light", epochs=6, learning_rate=5e-3, teachers=["default"]
    )
    epochs, samples = Epochs(setup, CPU), samples_of(setup)
    after = epochs.trainer.network.trunk.body
    before = copy.deepcopy(after)
    while not epochs.finished:
        epochs.run_epoch(samples)
    first, *_, last = (epoch["losses"] for epoch in epochs.history)
    of_regions = {"text", "regions", "region_boxes", "basic_map"}
    assert set(first) == set(setup.recipe.losses.model_dump()) - of_regions
    assert all(last[name] < first[name] for name in first), (first, last)
    assert torch.equal(before.conv_stem.weight, after.conv_stem.weight)
    assert not torch.equal(before.blocks[-1][0].conv_pw.weight, after.blocks[-1][0].conv_pw.weight)


def test_without_best_crops_the_ratings_alone_choose(data, tmp_path):
    def weight(labels):
        setup = tiny_setup(labels, tmp_path / "cache", "light")
        return setup.recipe.architecture.overlap_share

    assert weight(data / "gaicd") == 0 < weight(data)


def test_a_dinov2_teacher_learns_from_one_pass_over_each_photo(data, tmp_path):
    dinov2 = {"trunk": "dinov2", "view_side": 64}
    setup = tiny_setup(data / "gaicd", tmp_path / "cache", "teacher", architecture=dinov2)
    epochs, samples = Epochs(setup, CPU, rank=1), samples_of(setup)
    first, *_, last = (epochs.run_epoch(samples)["losses"]["rating"] for _ in range(3))
    assert last < first
    assert len(list((tmp_path / "cache/features").iterdir())) == len(setup.train)


def test_a_restored_run_goes_on_as_the_first_would(data, tmp_path):
    setup = tiny_setup(data, tmp_path / "cache", "light", architecture={"scorer": {"dropout": 0.3}})
    first, second, samples = Epochs(setup, CPU), Epochs(setup, CPU), samples_of(setup)
    first.run_epoch(samples)
    first.save(tmp_path)
    second.restore(tmp_path)
    assert first.run_epoch(samples) == second.run_epoch(samples)


def test_no_test_photo_reaches_training(data, tmp_path):
    test_photo, training_photo = data / "fcdb/data/5.jpg", data / "gaicd/images/train/1.jpg"
    training_photo.write_bytes(test_photo.read_bytes())
    setup = tiny_setup(data, tmp_path / "cache", "light")
    assert str(training_photo) not in {one.photo for one in setup.train}
    assert {one.split for one in setup.train} == {"train"}
    assert {one.split for one in setup.validation} == {"validation"}


@pytest.mark.parametrize("index", [0, -1], ids=["training", "validation"])
def test_a_photo_that_crashes_the_decoder_is_named(data, tmp_path, index):
    setup = tiny_setup(data / "gaicd", tmp_path / "cache", "light")
    crashing = {"architecture": CrashingArchitecture(test_process=os.getpid())}
    prepare = Preparer(replace(setup, recipe=setup.recipe.model_copy(update=crashing)), "cpu")
    with pytest.raises(WellframedError, match="the decoder crashed") as raised:
        prepare(index)
    assert setup.examples[index].photo in str(raised.value)


def test_the_twelve_rows_differ_and_each_learns(data, tmp_path):
    recipes = set()
    for row in ABLATIONS:
        setup = tiny_setup(data / "gaicd", tmp_path / "cache", "paper", row, tune="scorer")
        trainer = Epochs(setup, CPU, rank=1).trainer
        spec = {"width": 96, "height": 64, "seed": 0}
        (batch,) = samples_of(setup).batches([[spec | {"example": index} for index in range(2)]])
        trainer.total_steps = 12
        assert trainer.fit([batch])["rating"] > trainer.fit([batch] * 10)["rating"], row
        recipes.add(setup.recipe.model_dump_json())
    assert len(recipes) == 12


def test_the_paper_preset_has_the_papers_shapes():
    with torch.device("meta"):
        network = Network(load_recipe("paper")[0].architecture)
        assert network.architecture.view_size((1024, 683)) == (384, 256)
        (basic,) = network(torch.zeros(1, 256, 384, 3))
        scores, heatmap = network.scorer(
            basic, torch.zeros(1, 4), torch.ones(1), torch.zeros(1, 90, 4)
        )
    assert (basic.shape, heatmap.shape, scores.shape) == ((1, 32, 16, 24), (1, 64, 64), (1, 90, 2))
    assert sum(parameter.numel() for parameter in network.trunk.parameters()) == 14_714_688
    assert network.scorer.score.in_features == 512


def test_a_models_architecture_cannot_be_changed_by_fine_tuning():
    with pytest.raises(WellframedError, match="use --preset light or paper"):
        load_recipe("finetune", ablation=2)


def test_a_second_run_reuses_the_cache_until_a_photo_changes(data, tmp_path):
    def prepare():
        changes = {"tune": "scorer", "people": "model", "heatmap_target": "saliency"}
        Preparer(
            tiny_setup(data / "gaicd", tmp_path / "cache", "paper", **changes), "cpu"
        ).samples()
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").glob("*/*.parquet")}

    first = prepare()
    assert {path.parent.name for path in first} == {"features", "people", "saliency", "views"}
    assert prepare() == first
    (data / "gaicd/images/train/1.jpg").write_bytes((data / "fcdb/data/1.jpg").read_bytes())
    assert len(prepare()) == len(first) + 4


def test_one_and_two_workers_make_the_same_update(data, tmp_path):
    program = [sys.executable, "-m", "support.one_update", data / "gaicd", tmp_path]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
    workers = [subprocess.Popen([*program, rank], env=environment) for rank in "01"]
    try:
        assert [worker.wait(timeout=300) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    alone, *together = (torch.load(tmp_path / f"{name}.pt") for name in ("alone", "0", "1"))
    assert all(gradient.any() for gradient in alone["gradients"].values())
    torch.testing.assert_close(together[0], together[1], rtol=0, atol=0)
    torch.testing.assert_close(together[0]["gradients"], alone["gradients"], rtol=1e-3, atol=1e-5)
    assert (together[0]["update"] - alone["update"]).norm() < 0.05 * alone["update"].norm()
