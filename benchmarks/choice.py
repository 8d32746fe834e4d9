"""CPU time of the crop choice: all that `Model.decide` does outside the network.

    python benchmarks/choice.py PHOTOS... [--model M] [--limit 256]

PHOTOS are folders of photos. The time covers decoding the maps, weighing the regions, the windows
and their costs, and building the decisions, for the three default sizes on one thread. The network
really runs in between, as it does in the job, but its own time is given apart.
"""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

import cv2

from wellframed.models.folder import ModelFolder
from wellframed.photos import Photo
from wellframed.settings import DEFAULT_RENDITIONS

TARGETS = [rendition.target for rendition in DEFAULT_RENDITIONS.values()]
BATCHES = (1, 64)
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")


def timed(function, spent, name):
    def call(*arguments):
        began = time.thread_time()
        result = function(*arguments)
        spent[name] += time.thread_time() - began
        return result

    return call


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path, metavar="PHOTOS")
    parser.add_argument("--model", default="default")
    parser.add_argument("--limit", type=int, default=256, help="a seeded sample of this many")
    arguments = parser.parse_args()
    files = (path for folder in arguments.folders for path in folder.rglob("*"))
    paths = sorted(path for path in files if path.suffix.lower() in SUFFIXES)
    if not paths:
        parser.error("these folders hold no photos")
    paths = random.Random(0).sample(paths, min(arguments.limit, len(paths)))

    cv2.setNumThreads(1)
    spec = ModelFolder.read(arguments.model)
    views = [photo.view(spec.view_size(photo.size)) for photo in map(Photo, paths)]
    model, spent = spec.load(threads=1), Counter()
    model.runner.infer = timed(model.runner.infer, spent, "trunk")
    model.runner.score = timed(model.runner.score, spent, "scorer")
    decide = timed(model.decide, spent, "all")
    print(f"{len(views)} photos, CPU ms a photo\n")
    print("| Batch | Trunk and heads | Scorer | The choice |\n|---|---|---|---|")
    for batch in BATCHES:
        decide(views[:batch], TARGETS)
        spent.clear()
        for start in range(0, len(views), batch):
            decide(views[start : start + batch], TARGETS)
        trunk, scorer, total = (1000 * spent[n] / len(views) for n in ("trunk", "scorer", "all"))
        print(f"| {batch} | {trunk:.1f} | {scorer:.1f} | {total - trunk - scorer:.2f} |")


if __name__ == "__main__":
    main()
