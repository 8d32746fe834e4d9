"""Photos a second of the whole crop job, beside libvips on the same files and cores.

    python benchmarks/throughput.py FOLDER [FOLDER ...]

Each folder holds distinct JPEGs of one kind, such as 12 MP or 1,024 px. Every contender reads the
files and writes the three default sizes as JPEG, with one single-threaded worker a core. Start-up
is left out of every rate. Needs the `peers` extra.
"""

import argparse
import json
import math
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

from wellframed.settings import DEFAULT_RENDITIONS
from wellframed.storage import open_store

RENDITIONS = list(DEFAULT_RENDITIONS.values())
SIZES = [rendition.size for rendition in RENDITIONS]
Thumbnailer = Callable[[bytes], list[bytes]]


def load_libvips() -> Any:
    os.environ["VIPS_CONCURRENCY"] = "1"
    import pyvips

    pyvips.cache_set_max(0)  # no file comes twice
    return pyvips


def libvips_jpeg(image: Any) -> bytes:
    """libvips is spared the conversion to sRGB: keeping the profile is cheaper, and also right."""
    encoded: bytes = image.jpegsave_buffer(Q=RENDITIONS[0].quality, keep="icc")
    return encoded


def libvips_call_a_size() -> Thumbnailer:
    thumbnail = load_libvips().Image.thumbnail_buffer
    return lambda data: [
        libvips_jpeg(thumbnail(data, width, height=height, crop="attention"))
        for width, height in SIZES
    ]


def libvips_decoding_once() -> Thumbnailer:
    pyvips = load_libvips()

    def thumbnails(data: bytes) -> list[bytes]:
        upright = pyvips.Image.new_from_buffer(data, "").autorot()  # lazy: decodes nothing
        scale = max(max(width / upright.width, height / upright.height) for width, height in SIZES)
        cover = math.ceil(scale * max(upright.width, upright.height))
        base = pyvips.Image.thumbnail_buffer(data, cover).copy_memory()
        return [
            libvips_jpeg(base.thumbnail_image(width, height=height, crop="attention"))
            for width, height in SIZES
        ]

    return thumbnails


def bare_loop() -> Thumbnailer:
    """Our own steps with no Ray, crash isolation or manifest."""
    import cv2

    from wellframed.models.lookup import find_model
    from wellframed.photos import Photo, render
    from wellframed.records import Target

    cv2.setNumThreads(1)
    spec = find_model()
    model = spec.load(threads=1)
    targets = [Target.of_size(size) for size in SIZES]

    def thumbnails(data: bytes) -> list[bytes]:
        photo = Photo(data, SIZES)
        [decision] = model.decide([photo.view(spec.view_size(photo.size))], targets)
        pairs = zip(decision.crops, RENDITIONS, strict=True)
        return [render(photo, crop.box, rendition) for crop, rendition in pairs]

    return thumbnails


LOOPS = {
    "libvips, a call a size": libvips_call_a_size,
    "libvips, decoding once": libvips_decoding_once,
    "wellframed, bare loop": bare_loop,
}


def work(name: str, paths: list[Path], dest: str, ready: Barrier, spent: "Queue[float]") -> None:
    thumbnails, store = LOOPS[name](), open_store(dest)
    thumbnails(paths[0].read_bytes())  # warm up
    ready.wait(timeout=120)
    start = time.perf_counter()
    for path in paths:
        for size, data in zip(DEFAULT_RENDITIONS, thumbnails(path.read_bytes()), strict=True):
            store.write(f"{size}/{path.name}", data)
    spent.put(time.perf_counter() - start)


def time_loop(name: str, paths: list[Path], cores: int) -> float:
    """Photos a second."""
    context = multiprocessing.get_context("spawn")
    ready, spent = context.Barrier(cores), context.Queue()
    with tempfile.TemporaryDirectory() as dest:
        workers = [
            context.Process(target=work, args=(name, paths[core::cores], dest, ready, spent))
            for core in range(cores)
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    if any(worker.exitcode for worker in workers):
        sys.exit(f"{name} failed")
    return len(paths) / max(spent.get() for _ in workers)


def time_job(folder: Path, photos: int, cores: int) -> tuple[float, float]:
    """Photos a second and seconds of start-up, by the job's own summary."""
    with tempfile.TemporaryDirectory() as dest:
        command = [sys.executable, "-m", "wellframed", "crop", str(folder), dest, "--json"]
        command += ["--device", "cpu", "--workers", str(cores)]
        job = subprocess.run(command, capture_output=True, text=True)
        written = len(list(Path(dest, "thumbnails").rglob("*.jpg")))
    if job.returncode or written != photos * len(SIZES):
        sys.exit(f"the job wrote {written} thumbnails of {photos} photos:\n{job.stderr}")
    summary = json.loads(job.stdout)
    return summary["photos_per_second"], summary["startup_seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--no-job", action="store_true", help="time only the loops")
    options = parser.parse_args()
    cores = os.cpu_count() or 1
    for folder in options.folders:
        paths = sorted(folder.glob("*.[jJ][pP]*[gG]"))
        if len(paths) < cores:
            parser.error(f"{folder} must hold at least one JPEG a core")
        megabytes = sum(len(path.read_bytes()) for path in paths) / 1e6  # and fills the file cache
        print(f"{folder}: {len(paths)} photos, {megabytes:.0f} MB, {cores} cores")
        rates = {name: time_loop(name, paths, cores) for name in LOOPS}
        if not options.no_job:
            rates["wellframed, whole job"], startup = time_job(folder, len(paths), cores)
        print(f"  {'':24}{'photos/s':>9}{'ms a core':>11}", end="")
        print("".join(f"{'/ ' + name.partition(', ')[2]:>17}" for name in LOOPS))
        for name, rate in rates.items():
            ratios = "".join(f"{rate / rates[other]:16.2f}x" for other in LOOPS)
            print(f"  {name:24}{rate:9.1f}{1000 * cores / rate:11.1f}{ratios}")
        if not options.no_job:
            print(f"  The job's start-up took {startup:.1f} s.")


if __name__ == "__main__":
    main()
