"""Crop quality of wellframed's models beside its peers, all through the same evaluation.

    python benchmarks/quality.py DATA [--split test] [--model M] [--only NAME ...] [--limit N]

Needs the `peers` extra. The peers rate no boxes and raise no flags, so only their crops count.
They choose no shape either: for a free one they are given the photo's own.
"""

import argparse
import random
from dataclasses import replace
from functools import partial

import numpy as np
import pyvips
from PIL import Image
from smartcrop import SmartCrop
from tqdm import tqdm

from wellframed.boxes import Box, to_box, widest_window
from wellframed.evaluation.measure import measure_photo
from wellframed.evaluation.report import as_table, summarise
from wellframed.framing.choice import choose
from wellframed.framing.regions import Detections
from wellframed.labels import read_examples
from wellframed.models.lookup import find_model
from wellframed.records import Crop, Decision, Framing
from wellframed.stages.loader import Loader

CONTENDERS = ("model", "no-scorer", "gbvs", "libvips", "smartcrop", "centre")
MEASURES = ("heads_cut", "subjects_cut", "iou_ratio_given", "iou_free", "median_kept_ratio_given")
LOSSES = ("cut", "sliced", "silent", "false_alarms", "padded")
CENTRAL = 0.5  # points of score for the middle of the photo over its edge
SMARTCROP_SIDE = 320  # it analyses the photo at about the thumbnail's scale


class Peer:
    """A `Model` made of `place(view, aspect) -> Box`."""

    def __init__(self, place):
        self.place = place

    def decide(self, views, targets):
        [view] = views
        aspects = [target.aspect or view.size[0] / view.size[1] for target in targets]
        crops = tuple(Crop(self.place(view, aspect), 0.0) for aspect in aspects)
        return [Decision(crops, (), (), np.zeros((1, 1)), None)]


class NoScorer:
    """The model's regions and the crop rules, with the most central widest window as the best."""

    def __init__(self, model):
        self.model = model

    def decide(self, views, targets):
        [view], [decision] = views, self.model.decide(views, [])

        def central(_, windows):
            distance = np.abs((windows[:, :2] + windows[:, 2:]) / view.size - 1).sum(1)
            return -CENTRAL * distance[:, None].repeat(2, axis=1)

        photo = Detections(view.size, decision.people, decision.regions)
        widest = [replace(target, framing=Framing.WIDEST) for target in targets]
        crops = tuple(best for best, *_ in choose([photo], widest, central)[0])
        return [replace(decision, crops=crops)]


def libvips(interesting, view, aspect):
    """The widest window, placed by `smartcrop` as `thumbnail` would place it."""
    width, height = (max(round(side), 1) for side in widest_window(view.size, aspect))
    image = pyvips.Image.new_from_array(view.pixels, interpretation="srgb")
    part = image.smartcrop(width, height, interesting=interesting)
    left, top = -part.xoffset, -part.yoffset
    return Box(left, top, left + width, top + height)


def smartcrop(view, aspect):
    """smartcrop.py with its defaults."""
    sides = (round(side) for side in widest_window((SMARTCROP_SIDE, SMARTCROP_SIDE), aspect))
    best = SmartCrop().crop(Image.fromarray(view.pixels), *sides)["top_crop"]
    x, y = best["x"], best["y"]
    return to_box(np.array([x, y, x + best["width"], y + best["height"]]), view.size)


def contenders(model_name):
    """By name: a model, and the loader that gives its view of a photo."""
    spec, gbvs = find_model(model_name), find_model("gbvs")
    model = spec.load()
    own, full = Loader(spec.view_size), Loader(view_size=tuple)
    return {
        "model": (model, own),
        "no-scorer": (NoScorer(model), own),
        "gbvs": (gbvs.load(), Loader(gbvs.view_size)),
        "libvips": (Peer(partial(libvips, "attention")), full),
        "smartcrop": (Peer(smartcrop), full),
        "centre": (Peer(partial(libvips, "centre")), full),
    }


def print_comparison(results):
    first = next(iter(results.values()))
    measures = [name for name in MEASURES if name in first]
    if not measures:
        return
    print(f"| | {' | '.join(measures)} |\n|---{'|---' * len(measures)}|")
    for name, figures in results.items():
        cells = [figures[measure] for measure in measures]
        texts = [f"{one.value:.3f} ({one.low:.3f} to {one.high:.3f})" for one in cells]
        print(f"| {name} | {' | '.join(texts)} |")
    print(f"| cases | {' | '.join(str(first[measure].cases) for measure in measures)} |")


def print_losses(results):
    """A table for each kind of labelled region."""
    first = next(iter(results.values()))
    for kind in (name.removesuffix("_sliced") for name in first if name.endswith("_sliced")):
        measures = [f"{kind}_{loss}" for loss in LOSSES]
        print(f"\n| {kind} | {' | '.join(LOSSES)} |\n|---{'|---' * len(LOSSES)}|")
        for name, figures in results.items():
            cells = [figures.get(measure) for measure in measures]
            texts = [f"{x.value:.1%} ({x.low:.1%} to {x.high:.1%})" if x else "" for x in cells]
            print(f"| {name} | {' | '.join(texts)} |")
        counts = (str(first[measure].cases) if measure in first else "" for measure in measures)
        print(f"| cases | {' | '.join(counts)} |")


def print_lead(ours, theirs):
    """Photo by photo, since both meet the same hard photos and their intervals overlap."""
    leads = [
        {f"lead_{name}": [one[name][0] - other[name][0]] for name in one if name.startswith("iou_")}
        for one, other in zip(ours, theirs, strict=True)
    ]
    if any(leads):
        print(f"\nThe model's lead on no-scorer\n\n{as_table(summarise(leads))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="+", help="labelled data sets, or the folder above them")
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", default="default")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    parser.add_argument("--limit", type=int, help="a seeded sample of this many photos")
    arguments = parser.parse_args()
    examples = [
        example
        for example in read_examples(arguments.data)
        if example.split == arguments.split and not len(example.ratings)
    ]
    if arguments.limit:
        examples = random.Random(0).sample(examples, min(arguments.limit, len(examples)))
    chosen = {n: one for n, one in contenders(arguments.model).items() if n in arguments.only}
    loaders = {loader for _, loader in chosen.values()}
    cases = {name: [] for name in chosen}
    for example in tqdm(examples, unit="photo", leave=False, disable=None):
        views = {loader: loader.view(example.photo) for loader in loaders}
        for name, (model, loader) in chosen.items():
            cases[name].append(measure_photo(model, views[loader], example))
    results = {name: summarise(photos) for name, photos in cases.items()}
    print_comparison(results)
    print_losses(results)
    if {"model", "no-scorer"} <= cases.keys():
        print_lead(cases["model"], cases["no-scorer"])
    if "model" in results:
        print(f"\nAll of the model's measures\n\n{as_table(results['model'])}")


if __name__ == "__main__":
    main()
