import copy

import pytest
import torch
from torch.utils.data import default_collate

from support.labelled import write_data_sets
from wellframed.labels import read_examples
from wellframed.training.learner import Learner
from wellframed.training.lessons import make_lesson
from wellframed.training.recipe import Recipe

RECIPE = Recipe(
    architecture={"trunk": "test_efficientnet", "decoder_channels": 8, "scorer": {"dropout": 0}},
    pretrained=False,
    learning_rate=5e-3,
)


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    examples = read_examples([write_data_sets(tmp_path_factory.mktemp("data"), count=1)])
    showing = {"width": 96, "height": 64, "seed": 0}
    return default_collate([make_lesson(example, showing, 40) for example in examples])


def learner():
    return Learner(RECIPE, mean_rating=3, total_steps=40, device=torch.device("cpu"))


def test_every_loss_falls_and_the_early_trunk_stays(batch):
    student = learner()
    before = copy.deepcopy(student.network.trunk.body)
    first = student.learn([batch])
    student.learn([batch] * 38)
    last = student.learn([batch])
    assert set(first) == set(RECIPE.losses.model_dump())
    assert all(last[name] < 0.9 * first[name] for name in first), (first, last)
    after = student.network.trunk.body
    assert torch.equal(before.conv_stem.weight, after.conv_stem.weight)
    assert not torch.equal(before.blocks[-1][0].conv_pw.weight, after.blocks[-1][0].conv_pw.weight)


def test_a_restored_learner_goes_on_as_the_first_would(batch):
    first, second = learner(), learner()
    first.learn([batch] * 2)
    second.restore(copy.deepcopy(first.state()))
    assert first.learn([batch] * 2) == second.learn([batch] * 2)
    torch.testing.assert_close(first.averaged.state_dict(), second.averaged.state_dict())
