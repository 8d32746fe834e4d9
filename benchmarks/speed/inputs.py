"""Distinct JPEGs of two kinds, made from GAICD's test photos, on which nothing was tuned."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from bench import Bench, on_each_core
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag

from photos.files import RGB_PROFILES, exif_of

CAMERA = (4032, 3024)
TILES = 4  # along each side of a mosaic
GRAIN = 4.5  # levels of noise, which bring a file to about a phone's 3.8 MB
TURNED_RIGHT = 6


def shifted(number: int, originals: list[Path], path: Path) -> None:
    """An original moved by a few pixels, and saved with its own quantisation."""
    repeat, index = divmod(number, len(originals))
    image = Image.open(originals[index])
    down, across = divmod(repeat, 16)
    padded = cv2.copyMakeBorder(np.asarray(image), down, 0, across, 0, cv2.BORDER_REFLECT)
    moved = Image.fromarray(padded[: image.height, : image.width])
    moved.save(path, "jpeg", qtables=image.quantization)


def like_a_camera(number: int, originals: list[Path], path: Path) -> None:
    """In turn one original enlarged, which has a real scene, and a mosaic, which has real detail.

    Half of each are stored as a phone stores them: on their side, and in Display P3.
    """
    random = np.random.default_rng(number)
    from_phone, tiles = number // 2 % 2, TILES if number % 2 else 1
    width, height = CAMERA[::-1] if from_phone else CAMERA
    shape = width // TILES, height // TILES
    parts = [
        np.asarray(ImageOps.fit(Image.open(originals[index]).convert("RGB"), shape))
        for index in random.choice(len(originals), tiles * tiles)
    ]
    scene = np.vstack([np.hstack(parts[row::tiles]) for row in range(tiles)])
    stored = cv2.rotate(scene, cv2.ROTATE_90_COUNTERCLOCKWISE) if from_phone else scene
    top, left = random.integers(64, size=2)
    grain = _grain()[top : top + CAMERA[1], left : left + CAMERA[0]]
    pixels = cv2.addWeighted(cv2.resize(stored, CAMERA), 1, grain, 1, -128)
    phone = {
        "icc_profile": RGB_PROFILES["Display P3"],
        "exif": exif_of({Tag.Orientation: TURNED_RIGHT}),
    }
    Image.fromarray(pixels).save(path, "jpeg", quality=92, **(phone if from_phone else {}))


@cache
def _grain() -> np.ndarray:
    noise = np.random.default_rng(0).normal(128, GRAIN, (CAMERA[1] + 64, CAMERA[0] + 64))
    return cv2.cvtColor(noise.round().astype(np.uint8), cv2.COLOR_GRAY2RGB)


@dataclass(frozen=True)
class Kind:
    name: str
    make: Callable[[int, list[Path], Path], None]
    usual: int  # photos in a job: about half a minute's work for two cores


LARGE, SMALL = Kind("12 MP", like_a_camera, 600), Kind("1,024 px", shifted, 2000)
KINDS = LARGE, SMALL
MANY = 10 * SMALL.usual


def folder_of(bench: Bench, kind: Kind, count: int) -> Path:
    """A folder of the first `count` photos, which are in the file cache if they fit."""
    made, folder = (bench.work / f"{kind.make.__name__}{end}" for end in ("", f"-{count}"))
    for one in (made, folder):
        one.mkdir(exist_ok=True)
    paths = [made / f"{number:05d}.jpg" for number in range(count)]
    if missing := [path for path in paths if not path.exists()]:
        originals = sorted((bench.data / "gaicd" / "images" / "test").glob("*.jpg"))
        if not originals:
            raise SystemExit(f"{bench.data} has no gaicd/images/test")
        on_each_core(bench.cores, _make, len(bench.cores), kind, originals, missing)
    for path in paths:
        path.read_bytes()
        if not (folder / path.name).exists():
            (folder / path.name).hardlink_to(path)
    return folder


def _make(place: int, makers: int, kind: Kind, originals: list[Path], paths: list[Path]) -> None:
    for path in paths[place::makers]:
        unfinished = path.with_suffix(".part")
        kind.make(int(path.stem), originals, unfinished)
        unfinished.rename(path)


def paths_of(bench: Bench, kind: Kind, count: int) -> list[Path]:
    return sorted(folder_of(bench, kind, count).iterdir())


def make_all(bench: Bench) -> None:
    for kind, count in ((LARGE, LARGE.usual), (SMALL, MANY)):
        sizes = [path.stat().st_size for path in paths_of(bench, kind, bench.photos(count))]
        print(f"{kind.name}: {len(sizes):,} photos of {np.mean(sizes) / 1e3:,.0f} kB on average")
