"""Cut-outs cut, the margins of `whole`, and photographs that are taken for backdrops or borders.

    python benchmarks/backdrops.py --products DIR --clip-art /usr/share/openclipart/png \\
        --photographs DIR [DIR ...] --sheets out/

A cut-out is a product on white, or a logo made from clip art, that touches no edge. Its box is
that of the pixels that differ from the ground by more than 10 levels, before any noise is added.
"""

import argparse
import hashlib
import io
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from wellframed.boxes import Box, Pixels, fraction_inside
from wellframed.evaluation.regions import SIZES
from wellframed.models.lookup import find_model
from wellframed.photos import Photo, render
from wellframed.records import Crop, Flag
from wellframed.settings import DEFAULT_RENDITIONS, Rendition

DEFAULTS = [Rendition(width=width, height=height) for width, height in SIZES]
WHOLES = [one.model_copy(update={"framing": "whole"}) for one in DEFAULTS]
VISIBLE, KEPT, EVEN = 10, 0.98, 0.02
LARGEST_CLIP_ART = 4_000_000  # pixels
TILE, COLUMNS = 200, 8

SPEC = find_model("default", None)
MODEL = SPEC.load(threads=1)


def files(folder: Path, split: str) -> list[Path]:
    """In an order that mixes them. GAICD's own test folder is taken whole."""
    found = (path for path in folder.rglob("*") if path.suffix in (".jpg", ".png", ".webp"))
    hashes = {int(hashlib.sha1(path.name.encode()).hexdigest(), 16): path for path in sorted(found)}
    is_whole = split == "all" or folder.name == "test"
    return [hashes[n] for n in sorted(hashes) if is_whole or (n % 10 < 2) == (split == "test")]


def box_of(visible: np.ndarray) -> Box | None:
    """None unless something shows, clear of the edges."""
    x, y, width, height = cv2.boundingRect(visible.astype(np.uint8))
    is_clear = x and y and x + width < visible.shape[1] and y + height < visible.shape[0]
    return Box(x, y, x + width, y + height) if is_clear else None


def encoded(pixels: Pixels, file_format: str, **options: int) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, file_format, **options)
    return file.getvalue()


def products(paths: list[Path]) -> Iterator[tuple[str, bytes, Box | None]]:
    for path in paths:
        pixels = np.asarray(Image.open(path).convert("RGB"))
        yield "products on white", path.read_bytes(), box_of(pixels.min(2) < 255 - VISIBLE)


def logos(paths: list[Path]) -> Iterator[tuple[str, bytes, Box | None]]:
    """Each lies at a random place on a canvas of random shape, and is saved in three ways."""
    random = np.random.default_rng(0)
    for path in paths:
        art = Image.open(path)
        if art.width * art.height > LARGEST_CLIP_ART:
            continue
        size = random.integers(300, 800, 2)
        room = (size * random.uniform(0.4, 0.95)).astype(int).tolist()
        art = ImageOps.contain(art.convert("RGBA"), room)
        canvas = Image.new("RGBA", size.tolist())
        canvas.paste(art, random.integers(2, size - art.size - 1).tolist())
        clear = np.asarray(canvas)
        yield (
            "logos on transparency",
            encoded(clear, "png", compress_level=0),
            box_of(clear[..., 3] > VISIBLE),
        )
        off_white = tuple((random.integers(232, 250) + random.integers(-5, 6, 3)).tolist())
        for name, ground, noise in (("white", (255,) * 3, 0), ("noisy off-white", off_white, 2)):
            flat = Image.new("RGB", canvas.size, ground)
            flat.paste(canvas, mask=canvas)
            pixels = np.asarray(flat, np.int16)
            box = box_of((np.abs(pixels - np.array(ground, np.int16)) > VISIBLE).any(2))
            grain = noise * random.standard_normal((*pixels.shape[:2], 1), np.float32)
            noisy = (pixels + grain).round().clip(0, 255).astype(np.uint8)
            quality = int(random.integers(60, 91))
            yield f"logos on {name}, JPEG", encoded(noisy, "jpeg", quality=quality), box


def crops_of(photo: Photo, renditions: list[Rendition]) -> tuple[Crop, ...]:
    view = photo.view(SPEC.view_size(photo.size))
    return MODEL.decide([view], [one.target for one in renditions])[0].crops


def is_cut(crop: Crop, box: Box) -> bool:
    return bool(fraction_inside(np.array([crop.box], float), np.array([box], float)) < KEPT)


def is_even(crop: Crop, box: Box, rendition: Rendition) -> bool:
    size, picture = rendition.layout(crop.box, crop.bars)
    scale = np.array([picture.width / crop.box.width, picture.height / crop.box.height])
    near, far = (picture[:2] + np.subtract(at, crop.box[:2]) * scale for at in (box[:2], box[2:]))
    return bool((np.abs(near - (size - far)) <= EVEN * np.array(size)).all())


def measure_cut_outs(cases: Iterator[tuple[str, bytes, Box | None]], sheets: Path | None) -> None:
    cut, even, failures = defaultdict(list), defaultdict(list), defaultdict(list)
    for name, data, box in cases:
        if box is not None:
            photo = Photo(data)
            crops = crops_of(photo, DEFAULTS + WHOLES)
            cut[name] += [is_cut(crop, box) for crop in crops[:4]]
            even[name] += map(is_even, crops[4:], [box] * 4, WHOLES)
            if any(cut[name][-4:]) or not all(even[name][-4:]):
                failures[name] += [data, render(photo, crops[4].box, WHOLES[0], crops[4].bars)]
    for name in cut:
        print(
            f"{name}: {len(cut[name])} cases, {np.mean(cut[name]):.1%} cut, "
            f"{np.mean(even[name]):.1%} with even margins"
        )
        save_sheet(failures[name], sheets, name)


def measure_photographs(folder: Path, paths: list[Path], sheets: Path | None) -> None:
    """The model runs only where a backdrop was found, since no other photo is padded by default."""
    renditions, seconds = [*DEFAULTS, *DEFAULT_RENDITIONS.values()], []
    padded, bordered, shown = 0, 0, []
    for path in paths:
        photo = Photo(path)
        photo.cut(Box(0, 0, *photo.size), SPEC.view_size(photo.size))  # the decode is not timed
        began = time.process_time()
        backdrop, picture = photo.surround
        seconds.append(time.process_time() - began)
        crops = zip(crops_of(photo, renditions), renditions, strict=True) if backdrop else ()
        if with_bars := [pair for pair in crops if Flag.PADDED in pair[0].flags]:
            crop, rendition = with_bars[0]
            padded += 1
            shown += [path.read_bytes(), render(photo, crop.box, rendition, crop.bars)]
        elif picture:
            bordered += 1
            inside = photo.cut(picture, (picture.width, picture.height))
            shown += [path.read_bytes(), encoded(inside, "png")]
    print(
        f"{folder}: of {len(paths)} photos, {padded} padded at some size and {bordered} with a "
        f"border ({(padded + bordered) / len(paths):.1%}); CPU ms a photo to find out: "
        f"median {1000 * np.median(seconds):.2f}, mean {1000 * np.mean(seconds):.2f}"
    )
    save_sheet(shown, sheets, "-".join(folder.parts[-3:]))


def save_sheet(pictures: list[bytes], folder: Path | None, name: str) -> None:
    """Each photo is followed by what was made of it."""
    if folder is None or not pictures:
        return
    sheet = Image.new("RGB", (TILE * COLUMNS, TILE * -(-len(pictures) // COLUMNS)), "steelblue")
    for index, data in enumerate(pictures):
        tile = ImageOps.contain(Image.open(io.BytesIO(data)).convert("RGBA"), (TILE - 6,) * 2)
        sheet.paste(tile, (index % COLUMNS * TILE, index // COLUMNS * TILE), tile)
    folder.mkdir(parents=True, exist_ok=True)
    sheet.save(folder / f"{name}.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=Path)
    parser.add_argument("--clip-art", type=Path)
    parser.add_argument("--photographs", type=Path, nargs="+", default=[])
    parser.add_argument("--split", choices=["test", "train", "all"], default="test")
    parser.add_argument("--logos", type=int, default=200, help="how many pieces of clip art")
    parser.add_argument("--sheets", type=Path, help="a folder for pictures of the doubtful cases")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    Image.MAX_IMAGE_PIXELS = None  # the largest clip art is skipped by its header
    if arguments.products:
        measure_cut_outs(products(files(arguments.products, arguments.split)), arguments.sheets)
    if arguments.clip_art:
        chosen = files(arguments.clip_art, arguments.split)[: arguments.logos]
        measure_cut_outs(logos(chosen), arguments.sheets)
    for folder in arguments.photographs:
        measure_photographs(folder, files(folder, arguments.split), arguments.sheets)
