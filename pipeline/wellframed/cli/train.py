"""`wellframed train`"""

import argparse
import os
from functools import partial

from wellframed.errors import WellframedError
from wellframed.executors.cluster import ray_session, refuse_temporary_folder
from wellframed.labels import read_examples
from wellframed.labels.example import Example
from wellframed.models.folder import CARD, SETTINGS, UNFINISHED, require_extra
from wellframed.storage import Store, open_store
from wellframed.training.cache import Cache
from wellframed.training.presets import ABLATIONS, PRESETS, load_recipe
from wellframed.training.recipe import Recipe

_OPTIONS = ("start_from", "teachers", "people", "epochs", "seed", "workers", "device", "precision")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="+", metavar="DATA", help="a table of crops, or data sets' folders")
    add("--out", required=True, metavar="DIR", help="a folder or s3:// prefix for the new model")
    add("--preset", choices=PRESETS, default="finetune", help="the recipe (default: finetune)")
    add("--ablation", type=int, choices=ABLATIONS, metavar="ROW", help="of the paper's Table 1")
    add("--config", metavar="FILE", help="changes to the recipe, in TOML; options win over it")
    add("--cache", metavar="DIR", help="keep people, heatmaps and frozen features for other runs")
    add("--start-from", metavar="M", help="default or a trained model's folder")
    add("--teachers", nargs="+", metavar="M", help="models to distil, beside the labels")
    add("--people", help="model, labels, or a Hugging Face detector's name")
    add("--epochs", type=int, metavar="N")
    add("--seed", type=int, metavar="N")
    add("--workers", type=int, metavar="N")
    add("--device", choices=("auto", "cpu", "gpu"))
    add("--precision", choices=("auto", "float32", "bfloat16"))


def run(arguments: argparse.Namespace) -> int:
    given = {name: getattr(arguments, name) for name in _OPTIONS}
    recipe, start = load_recipe(arguments.preset, arguments.config, given, arguments.ablation)
    require_extra("training", "torch", "timm", "onnxscript", "matplotlib")
    out = open_store(arguments.out)
    _check_out(out)
    examples = read_examples(arguments.data)
    _check_labels(examples, recipe)
    out.check_writable()
    # At least one more logical CPU for each worker's Ray Data tasks.
    with ray_session(cpus=max(recipe.workers * (recipe.threads + 1), os.cpu_count() or 1)):
        from wellframed.training.job import train
        from wellframed.training.setup import Setup

        cache = open_store(arguments.cache or out.locate(f"{UNFINISHED}/cache"))
        cache.check_writable()
        try:
            train(Setup.of(recipe, start, Cache(cache), examples), out, partial(print, flush=True))
        except KeyboardInterrupt:
            print("Stopped; the same command goes on from the last whole epoch.")
            return 130
    return 0


def _check_out(out: Store) -> None:
    refuse_temporary_folder(out, "--out")
    # The settings are written last; a card beside checkpoints is that of a run killed just before.
    for name in [SETTINGS] if UNFINISHED in out.folders() else [SETTINGS, CARD]:
        if out.stat(name):
            raise WellframedError(f"{out.address} already has a {name}: name a new folder")


def _check_labels(examples: list[Example], recipe: Recipe) -> None:
    """An untrained head would steer the crops at random."""
    train = [example for example in examples if example.split == "train"]
    needs = {"scored or best crops": any(one.has_crops for one in train)}
    if recipe.trains_detection_head:
        needs["people (COCO), to tune the trunk"] = any(one.people for one in train)
        needs["subject masks (ECSSD), to tune the trunk"] = any(one.subject_mask for one in train)
    for kind, present in needs.items():
        if not present:
            raise WellframedError(
                f"training needs photos labelled with {kind}, and the training split has none"
            )
    if not any(
        example.split == "validation" and example.can_validate_scorer for example in examples
    ):
        raise WellframedError(
            "no validation photo has a best crop or two different scores: "
            "label more, or add a split column"
        )
