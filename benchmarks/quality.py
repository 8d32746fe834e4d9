"""Crop quality of wellframed's models beside its peers, all through the same evaluation.

    python benchmarks/quality.py DATA [--split test] [--model M] [--only NAME ...] [--limit N]

Needs the `peers` extra. The peers rate no boxes and find no people, so only their crops count.
They choose no shape either: for a free one they are given the photo's own.
"""

import argparse
import random
from functools import cache, partial

import numpy as np
import pyvips
from PIL import Image
from smartcrop import SmartCrop
from tqdm import tqdm

from wellframed.boxes import Box, frame, to_box, widest_window
from wellframed.evaluation.measure import measure_photo
from wellframed.evaluation.report import as_table, summarise
from wellframed.framing.heads import NO_BOXES, Detections, heads_to_hold
from wellframed.framing.windows import Focus, aspects_for, snap, windows_around
from wellframed.labels import read_examples
from wellframed.models.lookup import find_model
from wellframed.records import Crop, Decision, Target

CONTENDERS = ("model", "no-scorer", "gbvs", "libvips", "smartcrop", "centre")
MEASURES = ("heads_cut", "subjects_cut", "iou_ratio_given", "iou_free", "median_kept_ratio_given")
SMARTCROP_SIDE = 320  # it analyses the photo at about the thumbnail's scale


class Peer:
    """A `Model` made of `place(view, aspect) -> Box`."""

    def __init__(self, place):
        self.place = place

    def decide(self, views, targets):
        [view] = views
        aspects = [aspects_for(view.size, target.aspect)[0] for target in targets]
        crops = tuple(Crop(self.place(view, aspect), 0.0) for aspect in aspects)
        return [Decision(crops, (), (), np.zeros((1, 1)), None)]


class Remembering:
    """A `Model` that keeps the last photo's people, to spare the network a second pass."""

    def __init__(self, model):
        self.model, self.key, self.people = model, None, ()

    def decide(self, views, targets):
        [decision] = self.model.decide(views, targets)
        self.key, self.people = views[0].key, decision.people
        return [decision]

    def people_in(self, view):
        if view.key != self.key:
            self.decide([view], [])
        return self.people


def widest_on_heads(model, view, aspect):
    """The widest window that holds the model's heads with room, as central as that allows."""
    hold = heads_to_hold(Detections.of(model.people_in(view), view.size), view.size, aspect)
    [window] = windows_around(Focus(frame(view.size) / 2), hold, NO_BOXES, view.size, aspect, 1)
    return snap(window, view.size, Target(aspect))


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


def full_size(size):
    return size


def contenders(model_name):
    """By name: a model, and the size at which it sees a photo."""
    spec, gbvs = find_model(model_name), find_model("gbvs")
    model = Remembering(spec.load())
    return {
        "model": (model, spec.view_size),
        "no-scorer": (Peer(partial(widest_on_heads, model)), spec.view_size),
        "gbvs": (gbvs.load(), gbvs.view_size),
        "libvips": (Peer(partial(libvips, "attention")), full_size),
        "smartcrop": (Peer(smartcrop), full_size),
        "centre": (Peer(partial(libvips, "centre")), full_size),
    }


def print_comparison(results):
    first = next(iter(results.values()))
    measures = [name for name in MEASURES if name in first]
    print(f"| | {' | '.join(measures)} |\n|---{'|---' * len(measures)}|")
    for name, figures in results.items():
        cells = [figures[measure] for measure in measures]
        texts = [f"{one.value:.3f} ({one.low:.3f} to {one.high:.3f})" for one in cells]
        print(f"| {name} | {' | '.join(texts)} |")
    print(f"| cases | {' | '.join(str(first[measure].cases) for measure in measures)} |")


def print_lead(ours, theirs):
    """Photo by photo, since both meet the same hard photos and their intervals overlap."""
    leads = [
        {f"lead_{name}": [one[name][0] - other[name][0]] for name in one if name.startswith("iou_")}
        for one, other in zip(ours, theirs, strict=True)
    ]
    print(f"\nThe model's lead on no-scorer\n\n{as_table(summarise(leads))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="+", help="COCO, ECSSD and FCDB, or the folder above them")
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
    cases = {name: [] for name in chosen}
    for example in tqdm(examples, unit="photo", leave=False, disable=None):
        view = cache(example.view)
        for name, (model, view_size) in chosen.items():
            cases[name].append(measure_photo(model, view(view_size), example))
    results = {name: summarise(photos) for name, photos in cases.items()}
    print_comparison(results)
    if {"model", "no-scorer"} <= cases.keys():
        print_lead(cases["model"], cases["no-scorer"])
    if "model" in results:
        print(f"\nAll of the model's measures\n\n{as_table(results['model'])}")


if __name__ == "__main__":
    main()
