"""`wellframed train`"""

import argparse
import os
from functools import partial

from wellframed.errors import WellframedError
from wellframed.executors.cluster import ray_session, refuse_temporary_folder
from wellframed.labels import read_examples, read_unlabelled
from wellframed.labels.example import ANIMAL_HEAD, FACE, TEXT, Example
from wellframed.models.folder import CARD, SETTINGS, UNFINISHED, require_extra
from wellframed.storage import Store, open_store
from wellframed.training.cache import Cache
from wellframed.training.presets import ABLATIONS, PRESETS, load_recipe
from wellframed.training.recipe import Recipe

_OPTIONS: tuple[str, ...] = ("start_from", "teachers", "text_labeller", "people")
_OPTIONS += ("epochs", "seed", "workers", "device", "precision")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="+", metavar="DATA", help="a table of crops or boxes, or data sets' folders")
    add("--unlabelled", nargs="+", default=[], metavar="DIR", help="photos for teachers to label")
    add("--out", required=True, metavar="DIR", help="a folder or a bucket's URL for the model")
    add("--preset", choices=PRESETS, default="finetune", help="the recipe (default: finetune)")
    add("--ablation", type=int, choices=ABLATIONS, metavar="ROW", help="of the paper's Table 1")
    add("--config", metavar="FILE", help="changes to the recipe, in TOML; options win over it")
    add("--cache", metavar="DIR", help="keep decoded photos and teachers' labels for other runs")
    add("--start-from", metavar="M", help="default or a trained model's folder")
    add("--teachers", nargs="+", metavar="M", help="models to distil, beside the labels")
    add("--text-labeller", metavar="FILE", help="a DB text detector in ONNX, to label lettering")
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
    examples = read_examples(arguments.data) + read_unlabelled(arguments.unlabelled)
    _check_labels(examples, recipe)
    out.check_writable(swaps=False)
    # At least one more logical CPU for each worker's Ray Data tasks.
    with ray_session(cpus=max(recipe.workers * (recipe.threads + 1), os.cpu_count() or 1)):
        from wellframed.training.job import train
        from wellframed.training.setup import Setup

        cache = open_store(arguments.cache or out.locate(f"{UNFINISHED}/cache"))
        cache.check_writable(swaps=False)
        train(Setup.of(recipe, start, Cache(cache), examples), out, partial(print, flush=True))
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
    for labels, present in _needed_labels(train, recipe).items():
        if not present:
            raise WellframedError(
                f"training needs photos labelled with {labels}, and the training split has none"
            )
    validation = [example for example in examples if example.split == "validation"]
    if recipe.region_head is None:
        if not any(example.can_validate_scorer for example in validation):
            raise WellframedError(
                "no validation photo has a best crop or two different scores: "
                "label more, or add a split column"
            )
    elif not any(recipe.region_head == "standard" or one.custom_kinds for one in validation):
        raise WellframedError(
            "no labelled photo is in validation: label more, or add a split column"
        )


def _needed_labels(train: list[Example], recipe: Recipe) -> dict[str, bool]:
    kinds = {kind for one in train for kind, labels in one.regions.items() if len(labels.boxes)}
    has_people = any(one.people for one in train)
    if recipe.tune == "custom_regions":
        return {"a kind of region of your own": bool(kinds - {FACE, TEXT, ANIMAL_HEAD})}
    if recipe.region_head == "standard":
        return {
            "people (COCO)": has_people,
            "text, or --text-labeller": TEXT in kinds or bool(recipe.text_labeller),
            "animals' heads, or a head_labeller": ANIMAL_HEAD in kinds
            or bool(recipe.head_labeller),
        }
    hint = " (for boxes, use --preset custom-regions)" if kinds else ""
    needs = {f"scored or best crops{hint}": any(one.has_crops for one in train)}
    if recipe.trains_detection_head:
        needs["people (COCO), to tune the trunk"] = has_people
        needs["subject masks (ECSSD), to tune the trunk"] = any(one.subject_mask for one in train)
    return needs
