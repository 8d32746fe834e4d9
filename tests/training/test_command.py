"""`wellframed train` and `evaluate`, as a user runs them."""

import json
import subprocess
import sys

import numpy as np
import pytest

from support import REPOSITORY
from support.labelled import write_data_sets
from wellframed import Cropper
from wellframed.cli import main

TINY = """
pretrained = false
epochs = 2
batch_size = 8
repeats = { gaicd = 1 }
architecture = { trunk = "test_efficientnet", view_side = 80, decoder_channels = 8 }
"""


@pytest.fixture
def data(tmp_path):
    return write_data_sets(tmp_path / "data")


def test_two_workers_train_a_model_that_crops(data, tmp_path, capsys):
    (tmp_path / "tiny.toml").write_text(TINY)
    out = tmp_path / "model"
    options = ["--out", out, "--config", tmp_path / "tiny.toml", "--workers", "2"]
    job = [sys.executable, REPOSITORY / "jobs" / "train_cropper.py", data, *options]
    done = subprocess.run(job, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert "Epoch 2/2" in done.stdout
    assert len(json.loads((out / "history.json").read_bytes())) == 2
    assert "| gaicd |" in (out / "README.md").read_text()
    assert not (out / "checkpoints").exists()

    photo, boxes = REPOSITORY / "samples" / "coffee.jpg", [(0, 0, 300, 300), (99, 50, 600, 400)]
    exported, in_torch = (Cropper(out, device=on).score(photo, boxes) for on in (None, "cpu"))
    np.testing.assert_allclose(exported, in_torch, atol=1e-3)

    assert main(["evaluate", str(data), "--model", str(out), "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert {"srcc", "iou_free", "heads_cut", "subject_f"} <= set(figures)

    assert main(["train", str(data), "--out", str(out)]) == 2
    assert "already has a settings.json" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("folder", "options", "message"),
    [
        ("gaicd", [], "labelled with people"),
        ("", ["--epochs", "0"], "epochs"),
        ("nowhere", [], "holds no data set"),
    ],
)
def test_bad_input_gets_one_line(data, tmp_path, capsys, folder, options, message):
    assert main(["train", str(data / folder), "--out", str(tmp_path / "model"), *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
