"""Training in the test's own process, on a tiny trunk."""

import os

from wellframed.config import merge
from wellframed.labels import read_examples
from wellframed.network.architecture import Architecture
from wellframed.storage import open_store
from wellframed.training.cache import Cache
from wellframed.training.prepare import Preparer
from wellframed.training.presets import load_recipe
from wellframed.training.setup import Setup

TINY = {
    "pretrained": False,
    "architecture": {
        "trunk": "test_efficientnet",
        "view_side": 80,
        "decoder_channels": 8,
        "scorer": {"dropout": 0, "heatmap_side": 8, "hidden": 16},
    },
    "crops_per_photo": 40,
}


class CrashingArchitecture(Architecture):
    """Aborts any process but the test's own when it meets a photo, as a broken decoder would."""

    test_process: int

    def view_size(self, size, scale=1.0):
        if os.getpid() != self.test_process:
            os.abort()
        return super().view_size(size, scale)


def tiny_setup(data, cache, preset, ablation=None, **changes):
    recipe, start = load_recipe(preset, None, merge(TINY, changes), ablation)
    return Setup.of(recipe, start, Cache(open_store(cache)), read_examples([data]))


def samples_of(setup):
    return Preparer(setup, "cpu").samples()
