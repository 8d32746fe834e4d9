"""Crop quality of wellframed's models beside its peers, all through the same evaluation.

    python benchmarks/quality.py DATA [--split test]

Needs the `peers` extra. The peers rate no boxes and find no people, so only their crops count.
"""

import argparse
from pathlib import Path

import numpy as np
import pyvips

from wellframed.boxes import Box, widest_window
from wellframed.evaluation.measure import measure_photo
from wellframed.evaluation.report import summarise
from wellframed.labels import read_examples
from wellframed.models.lookup import find_model
from wellframed.records import Crop, Decision

MEASURES = ("heads_cut", "subjects_cut", "iou_ratio_given")


class Libvips:
    """The widest window, placed by `smartcrop` as `thumbnail` would place it."""

    def __init__(self, interesting):
        self.interesting = interesting

    def decide(self, views, targets):
        return [
            Decision(
                tuple(self._crop(view, one) for one in targets), (), (), np.zeros((1, 1)), None
            )
            for view in views
        ]

    def _crop(self, view, target):
        sides = widest_window(view.size, target.aspect or view.size[0] / view.size[1])
        width, height = (max(round(side), 1) for side in sides)
        image = pyvips.Image.new_from_array(view.pixels, interpretation="srgb")
        part = image.smartcrop(width, height, interesting=self.interesting)
        left, top = -part.xoffset, -part.yoffset
        return Crop(Box(left, top, left + width, top + height), 0.0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder with COCO, ECSSD and FCDB")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    examples = [
        example
        for example in read_examples([arguments.data])
        if example.split == arguments.split and not len(example.ratings)
    ]
    specs = {name: find_model(name) for name in ("default", "gbvs")}
    croppers = {name: (spec.load(), spec.view_size) for name, spec in specs.items()} | {
        "libvips attention": (Libvips("attention"), lambda size: size),
        "centre crop": (Libvips("centre"), lambda size: size),
    }
    print(f"| | {' | '.join(MEASURES)} |\n|---{'|---' * len(MEASURES)}|")
    for name, (model, view_size) in croppers.items():
        figures = summarise([measure_photo(model, one.view(view_size), one) for one in examples])
        cells = [figures[measure] for measure in MEASURES]
        texts = [f"{one.value:.3f} ({one.low:.3f} to {one.high:.3f})" for one in cells]
        print(f"| {name} | {' | '.join(texts)} |", flush=True)
    print(f"| cases | {' | '.join(str(one.cases) for one in cells)} |")


if __name__ == "__main__":
    main()
