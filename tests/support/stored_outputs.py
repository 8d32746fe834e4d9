"""What the shipped model and the crop rules give today, to be compared with what is stored."""

import json

import cv2
import numpy as np
from PIL import Image

from support import REPOSITORY
from support.scenes import random_photo, scorer_of
from wellframed.boxes import frame
from wellframed.framing import RULES_REVISION
from wellframed.framing.choice import choose
from wellframed.models.folder import ModelFolder
from wellframed.records import Framing, Target, View

FILE = REPOSITORY / "tests" / "models" / "stored_outputs.json"
TARGETS = [
    *(Target(aspect) for aspect in (1, 16 / 9, 9 / 16, 3, None)),
    Target(3, pad=True),
    *(Target(1, framing=framing) for framing in (Framing.TIGHT, Framing.AVATAR)),
]
SCORED = np.array([[0, 0, 1, 1], [0.1, 0, 0.9, 0.7], [0.3, 0.3, 1, 1], [0, 0.4, 0.5, 0.9]])


def sample_views(spec):
    """Made without our own decoder, so that a change to it does not show here."""
    for path in sorted((REPOSITORY / "samples").glob("*.jpg")):
        image = Image.open(path).convert("RGB")
        pixels = cv2.resize(np.array(image), spec.view_size(image.size), None, 0, 0, cv2.INTER_AREA)
        yield path.name, View(pixels, image.size)


def current():
    """`network` follows from the weights, `scenes` from the rules, and `samples` from both."""
    spec = ModelFolder.read()
    model, network, samples = spec.load(threads=1), {}, {}
    for name, view in sample_views(spec):
        for index, maps in enumerate(model.runner.infer(view.pixels[None])):
            network[f"{name}, channel means of output {index}"] = _rounded(maps.mean((-2, -1)))
        network[f"{name}, scores"] = _rounded(model.score(view, SCORED * frame(view.size)))
        [decision] = model.decide([view], TARGETS)
        samples[f"{name}, crops"] = [[*one.box, *one.flags] for one in decision.crops]
        samples[f"{name}, regions"] = [[*one.box, one.kind] for one in decision.regions]
    return {
        "model": spec.identity,
        "rules_revision": RULES_REVISION,
        "network": network,
        "samples": samples,
        "scenes": _scenes(),
    }


def _scenes():
    def taste(windows):  # smooth and without ties, so that rounding cannot change the winner
        return np.sin(windows.astype(float) @ [0.0013, 0.0029, 0.0047, 0.0071]) / 4

    random = np.random.default_rng(0)
    photos = [random_photo(size, random) for size in [(1500, 1000), (900, 1200), (1920, 1080)] * 12]
    return {
        f"scene {index}": [[*best.box, *best.flags] for best, *_ in crops]
        for index, crops in enumerate(choose(photos, TARGETS, scorer_of(taste)))
    }


def _rounded(values):
    return np.round(values.astype(float), 4).ravel().tolist()


def stored():
    return json.loads(FILE.read_text())


def moved(before, after):
    """The names of the entries in which a label differs, or a box by over two pixels."""

    def same(old, new):
        return old[4:] == new[4:] and np.abs(np.subtract(old[:4], new[:4])).max() <= 2

    return [
        name
        for name, boxes in before.items()
        if name in after
        and not (len(boxes) == len(after[name]) and all(map(same, boxes, after[name])))
    ]


def needs_new_revision(before, after):
    """Whether boxes have moved with neither new weights nor a new RULES_REVISION to explain it."""
    parts = ["scenes", "samples"] if before["model"] == after["model"] else ["scenes"]
    changed = any(moved(before[part], after[part]) for part in parts)
    return changed and after["rules_revision"] <= before["rules_revision"]


def as_text(outputs):
    """JSON with one entry a line, so that a diff shows which photos changed."""

    def part(value):
        if not isinstance(value, dict):
            return json.dumps(value)
        lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(v)}" for name, v in value.items())
        return f"{{\n{lines}\n }}"

    return "{\n" + ",\n".join(f' "{name}": {part(v)}' for name, v in outputs.items()) + "\n}\n"
