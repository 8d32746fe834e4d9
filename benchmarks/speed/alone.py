"""The parts that take one photo at a time, on one core and with no job."""

import io
import statistics
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from bench import Bench, on_each_core
from inputs import KINDS, SMALL, paths_of
from PIL import Image, ImageCms, ImageOps

from wellframed import Cropper
from wellframed.models.learned import LearnedModel
from wellframed.models.lookup import find_model
from wellframed.photos import Photo
from wellframed.settings import DEFAULT_RENDITIONS

SIZES = [rendition.size for rendition in DEFAULT_RENDITIONS.values()]
TARGETS = [rendition.target for rendition in DEFAULT_RENDITIONS.values()]
IDENTICAL_DB = 60  # identical pixels count as this, lest they swamp the mean


def one_crop(bench: Bench) -> None:
    paths = paths_of(bench, SMALL, bench.photos(200))
    [times] = on_each_core(bench.cores[:1], _time_crops, bench.model, paths)
    for name, took in times.items():
        print(f"  {name:34}{took:6.1f} ms")


def _time_crops(_: int, model_name: str, paths: list[Path]) -> dict[str, float]:
    """Mean milliseconds a photo."""
    spent: dict[str, float] = defaultdict(float)

    def timed(name: str, function: Any) -> Any:
        def call(*arguments: Any) -> Any:
            began = time.perf_counter()
            result = function(*arguments)
            spent[name] += 1000 * (time.perf_counter() - began) / len(paths)
            return result

        return call

    cropper, spec = Cropper(model_name, threads=1), find_model(model_name)
    model = spec.load(threads=1)
    cropper.crop(paths[-1])
    model.decide([Photo(paths[-1]).view(spec.view_size((1024, 768)))], TARGETS)
    if isinstance(model, LearnedModel):
        model.runner.infer = timed("three sizes: the trunk and heads", model.runner.infer)
        model.runner.score = timed("three sizes: the scorer", model.runner.score)
    for name, aspect in (("at 16:9", 16 / 9), ("of a free shape", None)):
        for path in paths:
            timed(f"Cropper.crop {name}", cropper.crop)(path, aspect)
    for photo in map(Photo, paths):
        view = timed("three sizes: decoding to the view", photo.view)(spec.view_size(photo.size))
        timed("three sizes: deciding, in all", model.decide)([view], TARGETS)
    return dict(spent)


def thumbnail_quality(bench: Bench) -> None:
    """Of the model's own crops before encoding, against a full decode, LittleCMS and Lanczos."""
    for kind in KINDS:
        paths = paths_of(bench, kind, bench.photos(200 if kind is SMALL else 24))
        shares = on_each_core(bench.cores, _psnr, len(bench.cores), bench.model, paths)
        scores = [score for share in shares for score in share]
        print(
            f"  {kind.name}: {len(scores)} thumbnails at {statistics.mean(scores):.1f} dB on "
            f"average, the worst at {min(scores):.1f} dB"
        )


def _psnr(place: int, workers: int, model_name: str, paths: list[Path]) -> list[float]:
    spec, scores = find_model(model_name), []
    model = spec.load(threads=1)
    for path in paths[place::workers]:
        photo, full = Photo(path, SIZES), ImageOps.exif_transpose(Image.open(path)).convert("RGB")
        if profile := full.info.get("icc_profile"):
            full = ImageCms.profileToProfile(
                full, io.BytesIO(profile), ImageCms.createProfile("sRGB")
            )
        [decision] = model.decide([photo.view(spec.view_size(photo.size))], TARGETS)
        for size, crop in zip(SIZES, decision.crops, strict=True):
            wanted = np.asarray(full.resize(size, Image.Resampling.LANCZOS, crop.box))
            scores.append(min(cv2.PSNR(photo.cut(crop.box, size), wanted), IDENTICAL_DB))
    return scores
