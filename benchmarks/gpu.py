"""The GPU path: agreement with the CPU, the network, the whole job, and nvJPEG.

    python benchmarks/gpu.py PHOTOS [--only PART ...] [--device cuda] [--photos 50000]

PHOTOS is a folder of JPEGs of about 1,024 px; they are repeated as often as needed. Only the part
`job` starts Ray. `--device cpu` runs the same code with no GPU. Needs the `train` extra. The part
`gpu` of benchmarks/speed times the host's share of the work, and needs no GPU.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torchvision

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.environment import isolate
from wellframed.boxes import iou
from wellframed.executors.blocks import largest_block
from wellframed.framing.choice import SHORTLIST
from wellframed.models.lookup import find_model
from wellframed.models.remote import MAX_BATCH
from wellframed.photos import Photo
from wellframed.records import View
from wellframed.settings import CropSettings

TARGETS = [rendition.target for rendition in CropSettings().renditions.values()]
BATCH = largest_block(CropSettings())
MAX_COMPARED = 200
WINDOWS = len(TARGETS) * SHORTLIST


def rate(work: Callable[[], object], photos: int, options: argparse.Namespace) -> float:
    """Photos a second of `work`, which does that many and waits for its results."""
    work()
    began, rounds = time.perf_counter(), 0
    while time.perf_counter() - began < options.seconds:
        work()
        rounds += 1
    return rounds * photos / (time.perf_counter() - began)


def views_of(paths: list[Path], model: str) -> list[View]:
    spec = find_model(model)
    return [photo.view(spec.view_size(photo.size)) for photo in map(Photo, paths)]


def agreement(paths: list[Path], options: argparse.Namespace) -> None:
    spec, views = find_model(options.model), views_of(paths[:MAX_COMPARED], options.model)
    on_cpu, on_device = spec.load(), spec.load(options.device)
    overlaps = []
    for start in range(0, len(views), BATCH):
        batch = views[start : start + BATCH]
        for view, decision in zip(batch, on_device.decide(batch, TARGETS), strict=True):
            ours, theirs = (
                np.array([crop.box for crop in one.crops], float)
                for one in (decision, *on_cpu.decide([view], TARGETS))
            )
            overlaps += [*iou(ours, theirs).diagonal()]
    print(
        f"Against ONNX on the CPU, {len(overlaps)} crops: mean IoU {np.mean(overlaps):.4f}, "
        f"{np.mean(np.array(overlaps) > 0.98):.1%} above 0.98, the least {min(overlaps):.2f}"
    )


def network(paths: list[Path], options: argparse.Namespace) -> None:
    """What a GPU actor does with a full pass: the batch there, the maps and the scores back."""
    batch = list(itertools.islice(itertools.cycle(paths), MAX_BATCH))
    by_shape = defaultdict(list)
    for view in views_of(batch, options.model):
        by_shape[view.pixels.shape].append(view.pixels)
    usual = max(by_shape.values(), key=len)
    pixels, count = np.resize(usual, (len(batch), *usual[0].shape)), len(batch)
    runner = find_model(options.model).runner(options.device, threads=1)
    boxes = np.tile(np.float32([0.1, 0.1, 0.9, 0.9]), (count, WINDOWS, 1))
    person, aspect = boxes[:, 0], np.ones(count, np.float32)
    alone = rate(
        lambda: runner.score(runner.infer(pixels)[0], person, aspect, boxes), count, options
    )
    print(f"The network alone, with transfers and {WINDOWS} windows a photo: {alone:,.0f} photos/s")


def job(paths: list[Path], options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, dest = Path(folder, "photos"), Path(folder, "dest")
        source.mkdir()
        for number, path in zip(range(options.photos), itertools.cycle(paths)):
            (source / f"{number}.jpg").symlink_to(path)
        command = [sys.executable, "-m", "wellframed", "crop", str(source), str(dest), "--json"]
        command += ["--no-render", "--model", options.model]
        command += ["--device", "cpu" if options.device == "cpu" else "gpu"]
        summary = json.loads(
            subprocess.check_output(command, env=os.environ | {"RAY_ADDRESS": "local"})
        )
    print(
        f"The job, manifest only, {summary['cropped']:,} photos on {summary['device']} with "
        f"{summary['workers']} cores: {summary['photos_per_second']:,.0f} photos/s after "
        f"{summary['startup_seconds']:.0f} s of start-up"
    )


def nvjpeg(paths: list[Path], options: argparse.Namespace) -> None:
    """A trial only: this decoding has no crash isolation, orientation or colour management."""
    batch, spec = paths[:BATCH], find_model(options.model)
    files = [torchvision.io.read_file(str(path)) for path in batch]

    def on_device() -> None:
        for image in torchvision.io.decode_jpeg(files, "RGB", device=options.device):
            width, height = spec.view_size((image.shape[2], image.shape[1]))
            view = torch.nn.functional.interpolate(
                image[None].float(), (height, width), mode="bilinear", antialias=True
            )
        view.cpu()  # waits for them all

    def on_one_core() -> None:
        for photo in map(Photo, batch):
            photo.view(spec.view_size(photo.size))

    theirs, ours = (rate(work, len(batch), options) for work in (on_device, on_one_core))
    print(
        f"JPEG to the view: {theirs:,.0f} photos/s with torchvision on {options.device}, "
        f"{ours:,.0f} with our decoder in one process"
    )


def main() -> None:
    parts = {part.__name__: part for part in (agreement, network, job, nvjpeg)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("folder", type=lambda name: Path(name).resolve(), metavar="PHOTOS")
    add("--only", nargs="+", choices=parts, default=list(parts))
    add("--device", default="cuda")
    add("--model", default="default")
    add("--photos", type=int, default=50_000, help="in the job")
    add("--seconds", type=float, default=10, help="for each other timing")
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.[jJ][pP]*[gG]"))
    if not paths:
        parser.error(f"{options.folder} holds no JPEG")
    if options.device != "cpu":
        if not torch.cuda.is_available():
            parser.error("torch sees no GPU")
        print(torch.cuda.get_device_name(options.device))
    with tempfile.TemporaryDirectory() as home:
        isolate(Path(home), {})
        for name in options.only:
            parts[name](paths, options)


if __name__ == "__main__":
    main()
