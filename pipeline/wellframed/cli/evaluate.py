"""`wellframed evaluate`"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import get_args

from tqdm import tqdm

from wellframed.errors import WellframedError
from wellframed.evaluation.measure import measure_photo
from wellframed.evaluation.report import as_table, summarise
from wellframed.labels import read_examples
from wellframed.labels.example import Split
from wellframed.models.lookup import find_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="+", type=Path, metavar="DATA", help="a data set's folder, or one above some")
    add("--model", default="default", help="default, gbvs or a trained model's folder")
    add("--split", choices=get_args(Split), default="test", help="which photos (default: test)")
    add("--json", action="store_true", help="print JSON, not a table")


def run(arguments: argparse.Namespace) -> int:
    spec = find_model(arguments.model)
    examples = [one for one in read_examples(arguments.data) if one.split == arguments.split]
    if not examples:
        raise WellframedError(f"no photo falls into the {arguments.split} share")
    model = spec.load()
    progress = tqdm(examples, unit="photo", leave=False, disable=None)
    figures = summarise([measure_photo(model, spec.view_size, one) for one in progress])
    if arguments.json:
        print(json.dumps({name: asdict(figure) for name, figure in figures.items()}, indent=2))
    else:
        print(f"{spec.identity} on {len(examples)} {arguments.split} photos\n\n{as_table(figures)}")
    return 0
