import numpy as np
import pytest
import torch

from support import REPOSITORY
from wellframed.boxes import iou
from wellframed.models.folder import ModelFolder, model_around
from wellframed.network import runner
from wellframed.network.runner import TorchRunner
from wellframed.photos import Photo
from wellframed.records import Target


@pytest.fixture(scope="module")
def network():
    return ModelFolder.read().network()


def views():
    return [
        Photo(REPOSITORY / "samples" / f"{name}.jpg").view((96, 64)) for name in ("cat", "coffee")
    ]


def test_half_precision_gives_nearly_the_same_scores_and_crops(network):
    full, half = (
        model_around(
            TorchRunner(network, "cpu", half=half), network.architecture, None, "cpu", 1
        ).decide(views(), [Target(1.0)])
        for half in (False, True)
    )
    for exact, rounded in zip(full, half, strict=True):
        [first], [second] = exact.crops, rounded.crops
        assert 0 < abs(first.score - second.score) < 0.05
        assert iou(np.array([first.box], float), np.array([second.box], float)) > 0.8
        assert rounded.saliency.dtype == np.float32


def test_many_boxes_go_in_parts(network, monkeypatch):
    running = TorchRunner(network, "cpu")
    basic, *_ = running.infer(np.stack([view.pixels for view in views()]))
    boxes = np.random.default_rng(0).random((2, 7, 4), np.float32) * 0.4 + np.float32(
        [0, 0, 0.6, 0.6]
    )
    arguments = basic, np.zeros((2, 4), np.float32), np.ones(2, np.float32), boxes
    at_once, _ = running.score(*arguments)
    monkeypatch.setattr(runner, "_ENCODER_VALUES", 1)
    np.testing.assert_allclose(running.score(*arguments)[0], at_once, atol=1e-5)


def test_the_scorer_runs_without_tf32_and_the_setting_goes_back(network):
    seen, convolutions = [], torch.backends.cudnn.conv
    running, before = TorchRunner(network, "cpu"), convolutions.fp32_precision
    basic, *_ = running.infer(views()[0].pixels[None])
    boxes = np.float32([[[0, 0, 1, 1]]])
    with network.scorer.register_forward_hook(lambda *_: seen.append(convolutions.fp32_precision)):
        running.score(basic, boxes[0], np.ones(1, np.float32), boxes)
    assert seen == ["ieee"] and convolutions.fp32_precision == before == "tf32"
