"""`wellframed train` and `evaluate`, as a user runs them."""

import json
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import psutil
import pytest

from support import REPOSITORY
from support.labelled import CPC_CROPS, SIZE, write_cpc, write_flms, write_house_style, write_logos
from support.processes import kill_tree
from wellframed import Cropper
from wellframed.boxes import frame, iou
from wellframed.cli import main
from wellframed.framing.protocols import dense_windows
from wellframed.framing.windows import snap
from wellframed.labels import read_examples
from wellframed.models.folder import ModelFolder
from wellframed.photos import Photo
from wellframed.records import Target
from wellframed.storage import open_store

TINY_PAPER = """
pretrained = false
epochs = 6
batch_size = 2
learning_rate = 2e-3
[architecture]
trunk = "test_efficientnet"
view_side = 64
scorer = { heatmap_side = 8, hidden = 16, fusion_channels = 16 }
"""


@contextmanager
def training(*arguments):
    """The running job. Leaving the block kills whatever is left of it."""
    job = [sys.executable, REPOSITORY / "jobs" / "train_cropper.py", *arguments]
    with psutil.Popen(job, stdout=subprocess.PIPE, text=True) as driver:
        try:
            yield driver
        finally:
            if driver.poll() is None:
                kill_tree(driver.pid)


def wait_for(driver, start):
    assert any(line.startswith(start) for line in driver.stdout), f"never printed {start!r}"


def evaluate(capsys, *arguments):
    assert main(["evaluate", *map(str, arguments), "--json"]) == 0
    return {name: one["value"] for name, one in json.loads(capsys.readouterr().out).items()}


def test_two_workers_outlive_a_killed_worker_and_a_killed_driver(tmp_path, bucket, capsys):
    """The paper's Table 3 in small: train on CPC, test on FLMS. Ten photos fill no whole steps."""
    (tmp_path / "tiny.toml").write_text(TINY_PAPER)
    out = open_store(f"{bucket}/my model #1")
    recipe = "--preset", "paper", "--config", tmp_path / "tiny.toml", "--workers", "2"
    arguments = write_cpc(tmp_path / "cpc"), "--out", out.address, *recipe
    with training(*arguments) as driver:
        wait_for(driver, "Epoch 1/6")
        family = driver.children(recursive=True)
        workers = [one for one in family if one.name().startswith("ray::RayTrainW")]
        assert len(workers) == 2
        listening = [s.laddr.ip for one in workers for s in one.net_connections() if not s.raddr]
        assert all(ip.endswith("127.0.0.1") for ip in listening), listening
        workers[1].kill()
        wait_for(driver, "Epoch 3/6")
    assert out.stat("settings.json") is None
    with training(*arguments) as driver:
        printed = driver.communicate(timeout=600)[0]
    assert driver.returncode == 0
    # Ray records a checkpoint a moment after its epoch ends, so the kill may cost the last two.
    assert "Epoch 6/6" in printed and "Epoch 1/6" not in printed
    history = json.loads(out.read("history.json"))
    assert [epoch["epoch"] for epoch in history] == [1, 2, 3, 4, 5, 6]
    best = max(epoch["merit"] for epoch in history)
    assert any(f"Kept epoch {one['epoch']}." in printed for one in history if one["merit"] == best)
    assert out.folders() == []

    photo, boxes = REPOSITORY / "samples" / "astronaut.jpg", [(0, 0, 300, 300), (99, 50, 500, 400)]
    exported, in_torch = (Cropper(out.address, device=device) for device in (None, "cpu"))
    np.testing.assert_allclose(
        exported.score(photo, boxes), in_torch.score(photo, boxes), atol=1e-3
    )
    assert exported.people(photo), "it borrows the default model's people head"

    # CPC's ratings put these crops in this order in every photo, and the model must have learnt it.
    flms = write_flms(tmp_path / "flms")
    assert np.argsort(exported.score(flms / "image/b.jpg", CPC_CROPS)).tolist() == [0, 2, 1]
    # The figures must be those of the best-scored dense candidate. A person who fills the frame
    # counts as nobody, which is what `exported` finds in this noise.
    windows = dense_windows(SIZE, None)
    (flms / "human_bboxes.json").write_text(json.dumps({"b.jpg": [0, 0, *SIZE]}))
    chosen = windows[exported.score(flms / "image/b.jpg", windows).argmax()]
    chosen = np.array(snap(chosen, SIZE, Target(None)), float)
    best_crop = np.array(CPC_CROPS[1], float)
    protocol = "--people", "labels", "--candidates", "dense", "--split", "all"
    figures = evaluate(capsys, flms, "--model", out.address, *protocol)
    assert figures["iou_free_human"] == pytest.approx(iou(chosen[None], best_crop[None]).item())
    assert figures["disp_free_human"] == pytest.approx(
        np.mean(abs(chosen - best_crop) / frame(SIZE))
    )


def test_fine_tuning_learns_a_house_style_and_leaves_people_alone(tmp_path, capsys):
    table, out = write_house_style(tmp_path, count=40), tmp_path / "model"
    with training(table, "--out", out, "--epochs", "8") as driver:
        driver.communicate(timeout=600)
    assert driver.returncode == 0
    files = {"README.md", "history.json", "curves.png", "settings.json", "weights.safetensors"}
    assert {path.name for path in out.iterdir()} == files | {"look.onnx", "scorer.onnx"}

    before, after = (evaluate(capsys, table, "--model", model) for model in ("default", out))
    assert after["iou_ratio_given"] > max(before["iou_ratio_given"] + 0.1, 0.75)
    default, tuned = Cropper(), Cropper(out)
    for photo in (REPOSITORY / "samples").glob("*.jpg"):
        assert tuned.people(photo) == default.people(photo)
        assert tuned.subjects(photo) == default.subjects(photo)

    assert main(["train", str(table), "--out", str(out)]) == 2
    assert "already has a settings.json" in capsys.readouterr().err


def test_a_logo_is_learnt_and_nothing_else_changes(tmp_path):
    table, out = write_logos(tmp_path / "logo", count=30), tmp_path / "model"
    with training(table, "--out", out, "--preset", "custom-regions", "--epochs", "12") as driver:
        driver.communicate(timeout=600)
    assert driver.returncode == 0
    folder, default = ModelFolder.read(out), ModelFolder.read()
    kinds = folder.settings.architecture.region_kinds
    assert kinds == (*default.settings.architecture.region_kinds, "logo")

    for example in (one for one in read_examples([table]) if one.split == "test"):
        pixels = Photo(example.photo).view(folder.view_size(SIZE)).pixels[None]
        old, new = (model.runner(None, 1).infer(pixels) for model in (default, folder))
        for kept, before in zip([*new[:3], new[3][:, :-1]], old, strict=False):
            np.testing.assert_allclose(kept, before, atol=1e-4)
        logo = new[3][0, -1]
        row, column = np.unravel_index(logo[0].argmax(), logo[0].shape)
        in_cells = np.add((column, row) * 2, 0.5) + logo[1:, row, column] * (-1, -1, 1, 1)
        box = in_cells / frame(logo[0].shape[::-1]) * frame(SIZE)
        assert iou(box[None], example.regions["logo"].boxes) > 0.5


def test_evaluation_gives_each_measure_and_draws_heatmaps(data, tmp_path, capsys):
    picture = tmp_path / "heatmaps.png"
    options = "--split", "validation", "--candidates", "anchors", "--heatmaps", picture
    figures = evaluate(capsys, data, *options)
    wanted = {"srcc_human", "acc10", "disp_free", "heads_cut", "subject_f", "heatmap_error"}
    assert wanted <= set(figures)
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert "subject_f" in evaluate(capsys, data, "--model", "gbvs")


@pytest.mark.parametrize(
    ("folder", "options", "message"),
    [
        ("gaicd", ["--preset", "light"], "labelled with people"),
        ("coco", [], "scored or best crops"),
        ("coco", ["--preset", "regions"], "text, or --text-labeller"),
        ("coco", ["--preset", "custom-regions"], "region of your own"),
        ("", ["--epochs", "0"], "epochs"),
        ("nowhere", [], "No such file"),
    ],
)
def test_bad_input_gets_one_line(data, tmp_path, capsys, folder, options, message):
    assert main(["train", str(data / folder), "--out", str(tmp_path / "model"), *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
