"""Time per photo of each input and output format, and memory for huge photos.

    python benchmarks/formats.py PHOTO

The photo, best a 12 MP JPEG, is saved in every input format. Times are CPU time on one thread,
without a model. The memory table needs Linux.
"""

import argparse
import io
import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import pillow_heif
from PIL import AvifImagePlugin, Image

from wellframed.boxes import Box, Size, widest_window
from wellframed.photos import EXTENSIONS, Photo, render
from wellframed.settings import DEFAULT_RENDITIONS, Rendition

RENDITIONS = list(DEFAULT_RENDITIONS.values())
SIZES = [rendition.size for rendition in RENDITIONS]
INPUTS: dict[str, dict[str, Any]] = {
    "jpeg": {"format": "JPEG", "quality": 92},
    "progressive": {"format": "JPEG", "quality": 92, "progressive": True},
    "png": {"format": "PNG", "compress_level": 1},
    "webp": {"format": "WEBP", "quality": 85, "method": 0},
    "avif": {"format": "AVIF", "speed": 10},
    "heic": {"format": "HEIF", "tile_size": 512, "enc_params": {"preset": "ultrafast"}},
    "tiff": {"format": "TIFF", "compression": "tiff_lzw"},
    "gif": {"format": "GIF"},
    "bmp": {"format": "BMP"},
}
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


def milliseconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def time_inputs(path: Path) -> None:
    image = Image.open(path)
    print(f"Input ({path.name}, {image.width}x{image.height}): the view and three JPEG thumbnails")
    for name, options in {"original": None, **INPUTS}.items():
        file = io.BytesIO(b"" if options else path.read_bytes())
        if options:
            image.save(file, **options)
        data = file.getvalue()
        took = milliseconds(partial(view_and_render, data))
        print(f"  {name:12} {len(data) / 1e6:5.1f} MB {took:6.0f} ms")


def time_outputs(path: Path) -> None:
    print("Output: three thumbnails at quality 85, from decoded pixels")
    photo = Photo(path, SIZES)
    for name in EXTENSIONS:
        renditions = [each.model_copy(update={"format": name}) for each in RENDITIONS]
        kilobytes = sum(map(len, render_all(photo, renditions))) / 1e3
        took = milliseconds(partial(render_all, photo, renditions))
        print(f"  {name:12} {kilobytes:5.0f} kB {took:6.0f} ms")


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
    options = parser.parse_args()
    use_one_thread()
    pillow_heif.register_heif_opener()
    if "inputs" in options.only:
        time_inputs(options.photo)
    if "outputs" in options.only:
        time_outputs(options.photo)
    if "memory" in options.only:
        measure_memory(options.photo, options.huge)


if __name__ == "__main__":
    main()
