"""Named recipes, which a config file and options then adjust."""

import os
from collections.abc import Mapping
from typing import Any

from wellframed.config import load_settings, merge
from wellframed.errors import WellframedError
from wellframed.models.folder import ModelFolder
from wellframed.training.recipe import Recipe

# The paper's scorer has none of our additions.
PLAIN_SCORER = {"cues": False, "geometry": False, "heatmap_prior": False, "roi_margin": 0}

REGION_HEAD = {
    "start_from": "default",
    "batch_size": 12,
    "learning_rate": 4e-3,
    "averaging": 0.05,
}
STANDARD_REGIONS = REGION_HEAD | {
    "head_labeller": "google/owlvit-base-patch32",
    "fonts": ("/usr/share/fonts",),
}

PRESETS: dict[str, dict[str, Any]] = {
    "finetune": {
        "start_from": "default",
        "tune": "scorer",
        "mirror": False,  # a house style may tell left from right
        "epochs": 20,
        "batch_size": 4,
        "learning_rate": 1.5e-3,
        "weight_decay": 0.01,
        "losses": {"preference": 1.0},
    },
    # The default model is a `light` one, distilled from itself and a `teacher`, and then
    # taken through `regions` and `detection`.
    "light": {"repeats": {"gaicd": 2, "coco": 2, "ecssd": 2}},
    "teacher": {
        "architecture": {
            "trunk": "dinov2",
            "view_side": 256,
            "has_finder": False,
            "scorer": {"cues": False},
        },
        "tune": "scorer",
        "mirror": "maps",
        "repeats": {"gaicd": 2},
        "epochs": 6,
        "batch_size": 16,
        "crops_per_photo": 64,
        "reframe": False,
        "averaging": 0.2,
    },
    "distil": {
        "start_from": "default",
        "people_labeller": "facebook/detr-resnet-50",
        "repeats": {"coco": 3, "ecssd": 2},
        "batch_size": 16,
        "crops_per_photo": 96,
        "averaging": 0.15,
        "losses": {"rating": 0.7, "preference": 0.15},
    },
    "regions": STANDARD_REGIONS
    | {
        "tune": "regions",
        "repeats": {"faces": 2, "text": 2, "things": 2, "art": 2, "pets": 2},
        "epochs": 6,
    },
    "detection": STANDARD_REGIONS
    | {
        "tune": "detection",
        "repeats": {"faces": 3, "coco": 2, "text": 2, "pets": 2},
        "epochs": 12,
        "learning_rate": 3e-3,
        "trunk_learning_rate": 3e-4,
        "losses": {"heads": 3.0, "faces": 0.6, "subject": 4.0},
    },
    "custom-regions": REGION_HEAD
    | {"tune": "custom_regions", "mirror": False, "epochs": 40, "batch_size": 8},
    # Zhang et al. 2022 on GAICD.
    "paper": {
        "architecture": {
            "trunk": "vgg16.tv_in1k",
            "view_side": 256,
            "view_rule": "short_side",
            "has_finder": False,
            "overlap_share": 0,
            "scorer": PLAIN_SCORER
            | {
                "channels": 32,
                "fusion_channels": 256,
                "normalise": False,
                "roi_bins": 9,
                "rod_bins": 9,
                "heatmap_side": 64,
                "encoder_channels": (64, 32),
                "hidden": 512,
                "features": 256,
                "dropout": 0,
            },
        },
        "tune": "whole_trunk",
        "people": "labels",
        "epochs": 80,
        "batch_size": 1,
        "crops_per_photo": 64,
        "reframe": False,
        "learning_rate": 1e-4,
        "trunk_learning_rate": 1e-4,
        "warm_up": 5 / 80,
        "optimiser": "adam",
        "weight_decay": 1e-4,
        "averaging": 0,
    },
}


def _row(**scorer: object) -> dict[str, Any]:
    return {"architecture": {"scorer": scorer}}


# The rows of the paper's Table 1.
ABLATIONS: dict[int, dict[str, Any]] = {
    1: _row(partitions=0, content="none"),
    2: _row(content="none"),
    3: _row(content="none", human_feature=False),
    4: _row(content="none", residual=False),
    5: _row(content="none", partitions=1),
    6: _row(content="none", partitions=2),
    7: _row(partitions=0),
    8: _row(partitions=0, content="conv"),
    9: _row(partitions=0, content="mask"),
    10: _row(partitions=0) | {"heatmap_target": "saliency"},
    11: _row(partitions=0, region=False),
    12: {},
}


def load_recipe(
    preset: str,
    file: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    ablation: int | None = None,
) -> tuple[Recipe, ModelFolder | None]:
    """The recipe, and the model that it starts from."""
    base = merge(PRESETS[preset], ABLATIONS[ablation] if ablation else {})
    recipe = load_settings(Recipe, file, overrides, base)
    if recipe.start_from is None:
        return recipe, None
    if "architecture" in recipe.model_fields_set:
        raise WellframedError(
            f"the architecture is that of {recipe.start_from!r}, from which this run starts: "
            "for another, use --preset light or paper without start_from"
        )
    start = ModelFolder.read(recipe.start_from)
    return recipe.model_copy(update={"architecture": start.settings.architecture}), start
