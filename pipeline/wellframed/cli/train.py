"""`wellframed train`"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from wellframed.cluster import ray_session
from wellframed.config import load_settings
from wellframed.errors import WellframedError
from wellframed.labels import read_examples
from wellframed.labels.example import Example
from wellframed.models.folder import CARD, SETTINGS, require_torch
from wellframed.training.recipe import Recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="+", type=Path, metavar="DATA", help="a data set's folder, or one above some")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the new model")
    add("--config", type=Path, metavar="FILE", help="a recipe in TOML; options win over it")
    add("--epochs", type=int, metavar="N")
    add("--workers", type=int, metavar="N")
    add("--device", choices=("auto", "cpu", "gpu"))
    add("--precision", choices=("auto", "float32", "bfloat16"))


def run(arguments: argparse.Namespace) -> int:
    given = {key: getattr(arguments, key) for key in ("epochs", "workers", "device", "precision")}
    recipe = load_settings(Recipe, arguments.config, given)
    require_torch("training")
    examples = read_examples(arguments.data)
    _check_labels(examples)
    out = _checked_folder(arguments.out)
    # One more logical CPU for each worker's Ray Data tasks.
    with ray_session(cpus=recipe.workers * (recipe.threads + 1)):
        from wellframed.training.job import train

        train(recipe, examples, out, partial(print, flush=True))
    return 0


def _check_labels(examples: list[Example]) -> None:
    """A head that nothing taught would steer the crops at random."""
    taught = [example for example in examples if example.split == "train"]
    for kind, present in (
        ("rated or best crops (GAICD or FCDB)", any(one.has_crops for one in taught)),
        ("people (COCO)", any(one.people for one in taught)),
        ("subject masks (ECSSD)", any(one.subject_mask for one in taught)),
    ):
        if not present:
            raise WellframedError(f"training needs photos labelled with {kind}, and found none")
    if not any(example.split == "validation" for example in examples):
        raise WellframedError("too few photos: none fell into the validation share, a tenth of all")


def _checked_folder(out: Path) -> Path:
    for name in (SETTINGS, CARD):
        if (out / name).exists():
            raise WellframedError(f"{out} already has a {name}: name a new folder for the model")
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise WellframedError(f"cannot write to {out}: {error.strerror}") from error
    return out.resolve()
