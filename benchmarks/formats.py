"""Time of each input and output format beside libvips, and memory for huge photos.

    python benchmarks/formats.py PHOTO [--libvips PYTHON ...] [--files FOLDER]

The photo, best a 12 MP JPEG, is saved in every input format. Times are CPU time on one thread,
without a model. Each PYTHON has pyvips, and the quickest of their builds of libvips counts; PyPI's
reads no HEIC or BMP, but conda-forge's does. The memory table needs Linux.
"""

import argparse
import io
import itertools
import json
import math
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import pillow_heif
from PIL import AvifImagePlugin, Image

from wellframed.boxes import Box, Pixels, Size, widest_window
from wellframed.photos import Photo, render
from wellframed.photos.render import encode
from wellframed.settings import DEFAULT_RENDITIONS, Rendition
from wellframed.stages.isolation import REUSE_MEMORY

RENDITIONS = list(DEFAULT_RENDITIONS.values())
SIZES = [rendition.size for rendition in RENDITIONS]
INPUTS: dict[str, dict[str, Any]] = {
    "jpeg": {"format": "JPEG", "quality": 92},
    "progressive": {"format": "JPEG", "quality": 92, "progressive": True},
    "cmyk": {"format": "JPEG", "quality": 92},
    "png": {"format": "PNG", "compress_level": 1},
    "webp": {"format": "WEBP", "quality": 85, "method": 0},
    "avif": {"format": "AVIF", "speed": 10},
    "heic": {"format": "HEIF", "tile_size": 512, "enc_params": {"preset": "ultrafast"}},
    "tiff": {"format": "TIFF", "compression": "tiff_lzw"},
    "gif": {"format": "GIF"},
    "bmp": {"format": "BMP"},
}
EFFORTS = {  # libvips's options, from quick to thorough
    "jpeg": ["Q={}"],
    "webp": ["Q={},effort=2", "Q={},effort=4"],
    "avif": ["Q={},effort=0", "Q={},effort=1"],
    "png": ["compression=6", "compression=3,filter=all", "compression=6,filter=all"],
}
REPEATS = 3
PHONE, PANORAMA = (16320, 12240), (60000, 3000)


def centred(size: Size, wanted: Size, zoom: float = 0.9) -> Box:
    width, height = (round(side * zoom) for side in widest_window(size, wanted[0] / wanted[1]))
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    return Box(left, top, left + width, top + height)


def render_all(photo: Photo, renditions: list[Rendition], zoom: float = 0.9) -> list[bytes]:
    return [render(photo, centred(photo.size, each.size, zoom), each) for each in renditions]


def view_and_render(source: bytes | Path, zoom: float = 0.9) -> None:
    photo = Photo(source, SIZES)
    photo.view((384, 256) if photo.size[0] > photo.size[1] else (256, 384))
    render_all(photo, RENDITIONS, zoom)


def milliseconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The least of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times)


class Libvips:
    """formats_libvips.py, running under one Python."""

    def __init__(self, python: str) -> None:
        self._process = subprocess.Popen(
            [python, str(Path(__file__).with_name("formats_libvips.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | REUSE_MEMORY | {"VIPS_CONCURRENCY": "1", "VIPS_WARNING": "0"},
            text=True,
        )

    def milliseconds(self, function: str, path: Path, *arguments: object) -> float:
        """Infinite if this build lacks the format. The result lies in `path`.made."""
        print(json.dumps([function, str(path), *arguments]), file=self._process.stdin, flush=True)
        return float(self._process.stdout.readline())


def time_inputs(path: Path, folder: Path, peers: list[Libvips]) -> None:
    image = Image.open(path)
    print(f"Input ({path.name}, {image.width}x{image.height}): the view and three JPEG thumbnails")
    for name, options in {"original": None, **INPUTS}.items():
        file = folder / name
        if options is None:
            file.write_bytes(path.read_bytes())
        elif not file.exists():
            (image.convert("CMYK") if name == "cmyk" else image).save(file, **options)
        data, ours, theirs = file.read_bytes(), math.inf, math.inf
        for _ in range(REPEATS):  # in turn, so that both meet the same noise
            ours = min(ours, milliseconds(partial(view_and_render, data), 1))
            theirs = min([theirs, *(one.milliseconds("thumbnails", file, SIZES) for one in peers)])
        print(f"  {name:12}{len(data) / 1e6:5.1f} MB {ours:5.0f} ms, libvips {theirs:5.0f} ms")


class Encoded(NamedTuple):
    milliseconds: float
    kilobytes: float
    psnr: float

    @classmethod
    def of(cls, took: float, files: list[bytes], pictures: list[Pixels]) -> "Encoded":
        decoded = (np.asarray(Image.open(io.BytesIO(file)).convert("RGB")) for file in files)
        psnr = np.mean([min(cv2.PSNR(*pair), 99) for pair in zip(decoded, pictures, strict=True)])
        return cls(took, sum(map(len, files)) / 1e3, float(psnr))

    def __str__(self) -> str:
        return f"{self.milliseconds:6.1f} ms {self.kilobytes:5.0f} kB {self.psnr:5.1f} dB"


def time_outputs(path: Path, folder: Path, peers: list[Libvips]) -> None:
    """libvips gets each effort, at the quality that comes nearest to the size of our files."""
    print("Output: encoding three thumbnails at quality 85")
    photo = Photo(path, SIZES)
    pictures = [photo.cut(centred(photo.size, size), size) for size in SIZES]
    for name, efforts in EFFORTS.items():
        renditions = [each.model_copy(update={"format": name}) for each in RENDITIONS]

        def encode_all(renditions: list[Rendition] = renditions) -> list[bytes]:
            return list(map(encode, pictures, renditions, [photo.credit] * len(pictures)))

        ours = Encoded.of(milliseconds(encode_all), encode_all(), pictures)
        print(f"  {name:40}{ours}")
        for (number, peer), effort in itertools.product(enumerate(peers, 1), efforts):
            run = cache(partial(encode_with, peer, pictures, folder, f".{name}[{effort}]"))
            quality = 85
            for _ in range(0 if name == "png" else 3):  # a step of quality is about 3% of size
                step = math.log(ours.kilobytes / run(quality).kilobytes) / 0.035
                quality = min(max(quality + round(step), 1), 100)
            theirs = min(run(quality), run.__wrapped__(quality))
            print(f"    {f'libvips {number}: ' + effort.format(quality):38}{theirs}")


def encode_with(
    peer: Libvips, pictures: list[Pixels], folder: Path, suffix: str, quality: int
) -> Encoded:
    raw, took, files = folder / "pixels", 0.0, []
    for pixels in pictures:
        raw.write_bytes(pixels.tobytes())
        took += peer.milliseconds("encode", raw, pixels.shape[1::-1], suffix.format(quality))
        files.append(raw.with_suffix(".made").read_bytes())
    return Encoded.of(took, files, pictures)


def peak_memory(path: Path, zoom: float) -> tuple[float, float]:
    """Peak resident megabytes of this whole process, and CPU milliseconds."""
    use_one_thread()
    took = milliseconds(partial(view_and_render, path, zoom), repeats=1)
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(peak[0]) * 1024 / 1e6, took


def measure_memory(path: Path, names: list[str]) -> None:
    print("Huge photos: peak memory of a fresh process, imports included")
    cases = [(name, PHONE, 0.9) for name in names] + [("jpeg", PHONE, 0.05), ("jpeg", PANORAMA, 1)]
    for name, size, zoom in cases:
        with tempfile.NamedTemporaryFile() as file:
            Image.open(path).resize(size, Image.Resampling.NEAREST).save(file, **INPUTS[name])
            file.flush()
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                peak, took = pool.apply(peak_memory, (Path(file.name), zoom))
            print(
                f"  {name:12} {size[0]}x{size[1]}, {Path(file.name).stat().st_size / 1e6:.0f} MB, "
                f"zoom {zoom}: {peak:.0f} MB, {took:.0f} ms"
            )


def use_one_thread() -> None:
    cv2.setNumThreads(1)
    AvifImagePlugin.DEFAULT_MAX_THREADS = 1
    pillow_heif.options.DECODE_THREADS = 1


def main() -> None:
    tables = ["inputs", "outputs", "memory"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photo", type=Path)
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    parser.add_argument("--huge", nargs="*", choices=INPUTS, default=["jpeg", "progressive", "png"])
    parser.add_argument("--libvips", nargs="*", metavar="PYTHON", default=[sys.executable])
    parser.add_argument("--files", type=Path, help="keeps the made files for another run")
    options = parser.parse_args()
    use_one_thread()
    pillow_heif.register_heif_opener()
    peers = list(map(Libvips, options.libvips))
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.files or Path(temporary)
        folder.mkdir(exist_ok=True)
        if "inputs" in options.only:
            time_inputs(options.photo, folder, peers)
        if "outputs" in options.only:
            time_outputs(options.photo, folder, peers)
    if "memory" in options.only:
        measure_memory(options.photo, options.huge)


if __name__ == "__main__":
    if not REUSE_MEMORY.items() <= os.environ.items():  # as the job's workers and libvips have it
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | REUSE_MEMORY)
    main()
