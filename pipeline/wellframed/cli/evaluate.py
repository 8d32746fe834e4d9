"""`wellframed evaluate`"""

import argparse
import json
from contextlib import closing
from dataclasses import asdict
from typing import get_args

from tqdm import tqdm

from wellframed.config import load_settings
from wellframed.errors import WellframedError
from wellframed.evaluation.heatmaps import HeatmapEvaluator
from wellframed.evaluation.measure import measure_at_size, measure_photo
from wellframed.evaluation.report import as_table, summarise
from wellframed.evaluation.top_one import TopOne
from wellframed.labels import read_examples
from wellframed.labels.example import Split
from wellframed.labels.people_source import people_source
from wellframed.models.lookup import OWN_PEOPLE, find_model
from wellframed.settings import Rendition, parse_sizes
from wellframed.stages.loader import Loader
from wellframed.storage import open_parent


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="+", metavar="DATA", help="tables of crops or boxes, or data sets")
    add("--model", default="default", metavar="M", help="default, gbvs or a trained model's folder")
    add("--split", choices=[*get_args(Split), "all"], default="test", help="(default: test)")
    add("--people", default=OWN_PEOPLE, help="model (the default), labels, or a detector's name")
    add(
        "--candidates",
        choices=("job", "anchors", "dense"),
        default="job",
        help="the job's own crop choice (the default), or the paper's top-1 with no crop rules",
    )
    add("--size", metavar="WxH", help="measure the job's crop for this size, with any of its words")
    add("--heatmaps", metavar="PNG", help="draw some content heatmaps beside their ground truth")
    add("--json", action="store_true", help="print JSON, not a table")


def _rendition(text: str) -> Rendition:
    first, *others = parse_sizes(text).values()
    if others:
        raise WellframedError("--size takes one size at a time")
    return load_settings(Rendition, overrides=first)


def run(arguments: argparse.Namespace) -> int:
    rendition = None if arguments.size is None else _rendition(arguments.size)
    everything = read_examples(arguments.data)
    examples = [one for one in everything if arguments.split in (one.split, "all")]
    if not examples:
        raise WellframedError(f"no photo falls into the {arguments.split} split: try --split all")
    spec = find_model(arguments.model, people_source(arguments.people, everything))
    model = spec.load()
    if arguments.candidates != "job":
        model = TopOne(model, anchors=arguments.candidates == "anchors")

    heatmaps, photos = HeatmapEvaluator(everything), []
    with closing(Loader(spec.view_size)) as loader:
        for example in tqdm(examples, unit="photo", leave=False, disable=None):
            view = loader.view(example.photo)
            if rendition is None:
                cases = measure_photo(model, view, example)
            else:
                cases = measure_at_size(model, view, example, rendition)
            photos.append(cases | heatmaps.measure(model, view, example))
    figures = summarise(photos)
    if not figures.keys() - {"heatmap_error", "heatmap_lead_on_mean"}:
        raise WellframedError(
            "nothing to measure: no photo has a box, a best crop or two different scores"
        )
    if arguments.json:
        print(json.dumps({name: asdict(figure) for name, figure in figures.items()}, indent=2))
    else:
        print(f"{spec.identity} on {len(examples)} photos (split: {arguments.split})\n")
        print(as_table(figures))
    if arguments.heatmaps:
        if not heatmaps.strips:
            raise WellframedError(
                "--heatmaps needs rated crops, and a model with a content heatmap"
            )
        folder, name = open_parent(arguments.heatmaps)
        folder.write(name, heatmaps.picture())
    return 0
