"""After a change that is meant, run scripts/store_outputs.py."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest

from support.stored_outputs import SCORED, current, moved, needs_new_revision, sample_views, stored
from wellframed.boxes import frame
from wellframed.models.lookup import find_model
from wellframed.records import Target

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.fixture(scope="module")
def now():
    return current()


def test_the_outputs_were_stored_for_these_weights_and_rules(now):
    assert (stored()["model"], stored()["rules_revision"]) == (now["model"], now["rules_revision"])
    assert all(
        stored()[part].keys() == now[part].keys() for part in ("network", "samples", "scenes")
    )


def test_the_shipped_network_gives_its_stored_outputs(now):
    for name, values in stored()["network"].items():
        np.testing.assert_allclose(now["network"][name], values, rtol=1e-3, atol=1e-3, err_msg=name)


@pytest.mark.parametrize("part", ["samples", "scenes"])
def test_the_stored_boxes_still_come_out(now, part):
    assert moved(stored()[part], now[part]) == []


def test_moved_boxes_cannot_be_stored_without_a_new_revision():
    changed = copy.deepcopy(stored())
    assert not needs_new_revision(stored(), changed)
    changed["samples"]["cat.jpg, crops"][0][0] += 9
    assert needs_new_revision(stored(), changed)
    changed["model"] = "new weights"
    assert not needs_new_revision(stored(), changed)
    changed["scenes"]["scene 0"][0][0] += 9
    assert needs_new_revision(stored(), changed)
    changed["rules_revision"] += 1
    assert not needs_new_revision(stored(), changed)


@pytest.mark.parametrize("device", [None, "cpu"])
def test_a_folder_of_version_0_1_loads_and_scores_as_it_did(device):
    """Commit 504a1cc wrote the folder, a tiny network with random weights, and its outputs."""
    if device:
        pytest.importorskip("timm")
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    spec = find_model(FORMAT_1)
    assert spec.identity == expected["identity"]
    model, views = spec.load(device), dict(sample_views(spec))
    for name, then in expected["samples"].items():
        view = views[name]
        scores = model.score(view, SCORED * frame(view.size))
        np.testing.assert_allclose(scores, then["scores"], atol=1e-3)
        [decision] = model.decide([view], [Target(1.0)])
        np.testing.assert_allclose([one.head for one in decision.people], then["heads"], atol=1)
        np.testing.assert_allclose([one.box for one in decision.subjects], then["subjects"], atol=1)
        assert decision.crops[0].box.width == decision.crops[0].box.height
