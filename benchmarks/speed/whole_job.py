"""The parts that run the real command."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench import Bench
from contenders import (
    NAMES,
    bare_loop,
    floor,
    libvips_each,
    libvips_once,
    paper,
    smartcrop,
    thumbor,
)
from inputs import KINDS, LARGE, MANY, SMALL, Kind, folder_of
from timing import JobTiming, time_job, time_loop

from support import REPOSITORY
from support.minio import Minio, find_or_install
from support.proxy import FaultyProxy
from wellframed.settings import CropSettings, parse_sizes

SECONDS = {  # how long each loop runs
    bare_loop: 8,
    libvips_each: 6,
    libvips_once: 6,
    floor: 2,
    smartcrop: 3,
    thumbor: 5,
    paper: 1,
}
OTHER_SIZES = {
    "1 size": "640x360",
    "10 sizes": "320x320,640x360,480x600,160x160,200x300,400x300,600x600,800x450,900x300,360x640",
}
LATENCY = 0.03
_usual_jobs: dict[Kind, JobTiming] = {}


def _usual_job(bench: Bench, kind: Kind) -> JobTiming:
    if kind not in _usual_jobs:
        photos = bench.photos(kind.usual)
        _usual_jobs[kind] = time_job(bench, folder_of(bench, kind, photos), photos)
    _usual_jobs[kind].show("wellframed, the job")
    return _usual_jobs[kind]


def beside_peers(bench: Bench) -> None:
    for kind in KINDS:
        print(f"{kind.name}, three sizes")
        job, source = _usual_job(bench, kind), folder_of(bench, kind, bench.photos(kind.usual))
        _show_loops(bench, SECONDS, source, job)


def on_camera_originals(bench: Bench) -> None:
    """The few files are repeated. No contender keeps anything from one photo to the next."""
    photos, originals = bench.photos(LARGE.usual // 2), sorted((bench.data / "camera").iterdir())
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        for number, original in zip(range(photos), itertools.cycle(originals)):
            shutil.copyfile(original, Path(folder, f"{number:05d}.jpg"))
        os.sync()
        job = time_job(bench, folder, photos)
        job.show("wellframed, the job")
        _show_loops(bench, dict.fromkeys([libvips_each, libvips_once], 4), Path(folder), job)


def _show_loops(bench: Bench, seconds: dict[Any, float], source: Path, job: JobTiming) -> None:
    for contender in seconds:
        if contender is not thumbor or bench.thumbor:
            settings = CropSettings(model=bench.model)
            loop = time_loop(bench, contender, source, settings, seconds[contender])
            loop.show(NAMES[contender], job)


def with_other_sizes(bench: Bench) -> None:
    for kind in KINDS:
        photos = bench.photos(kind.usual // 3)
        source = folder_of(bench, kind, photos)
        for name, sizes in OTHER_SIZES.items():
            print(f"{kind.name}, {name}")
            job = time_job(bench, source, photos, ["--size", sizes])
            job.show("wellframed, the job")
            settings = CropSettings.model_validate({"renditions": parse_sizes([sizes])})
            for contender in (libvips_each, libvips_once):
                time_loop(bench, contender, source, settings, 4).show(NAMES[contender], job)
        print(f"{kind.name}, three sizes, manifest only")
        time_job(bench, source, photos, ["--no-render"]).show("wellframed, the job")


def ten_photos(bench: Bench) -> None:
    for kind in KINDS:
        job = time_job(bench, folder_of(bench, kind, 10), 10, environment={})
        print(f"  10 photos of {kind.name}, start to end: {job.seconds:.1f} s")
    job = time_job(bench, folder_of(bench, SMALL, 10), 10)
    print(f"  {SMALL.name} through Ray, with RAY_ADDRESS=local: {job.seconds:.1f} s")


def ten_times_the_photos(bench: Bench) -> None:
    few, photos = _usual_job(bench, SMALL), bench.photos(MANY)
    many = time_job(bench, folder_of(bench, SMALL, photos), photos)
    many.show("wellframed, the job")
    print(
        f"  A worker's memory is {many.worker_mb / few.worker_mb:.2f}x that with a tenth of them."
    )


def on_each_storage(bench: Bench) -> None:
    """The job has the first core, and the server the last, so that its CPU is left aside."""
    cores = bench.cores[:1]
    with _server(bench) as minio, FaultyProxy(minio.endpoint, delay=LATENCY) as distant:
        for kind in KINDS:
            photos = bench.photos(kind.usual // 4)
            source = folder_of(bench, kind, photos)
            bucket = _upload(minio, source)
            print(f"{kind.name}, three sizes, one core")
            in_folder = time_job(bench, source, photos, cores=cores)
            in_folder.show("folder")
            access = minio.client_environment | {"AWS_ENDPOINT_URL": distant.endpoint}
            job = time_job(
                bench,
                f"{bucket}/photos",
                photos,
                dest=f"{bucket}/cropped",
                cores=cores,
                environment=access | {"RAY_ADDRESS": "local"},
            )
            job.notes.append(f"{job.rate / in_folder.rate:.2f}x the folder")
            job.show("S3, 30 ms away")


@contextmanager
def _server(bench: Bench) -> Iterator[Minio]:
    """It, and the threads that this one starts meanwhile, stay on the last core."""
    program = find_or_install(REPOSITORY / ".tools", bench.own_environment)
    os.sched_setaffinity(0, bench.cores[-1:])
    try:
        with (
            tempfile.TemporaryDirectory(dir=bench.work) as folder,
            Minio().running(program, Path(folder)) as minio,
        ):
            yield minio
    finally:
        os.sched_setaffinity(0, bench.cores)


def _upload(minio: Minio, folder: Path) -> str:
    bucket = folder.name.replace("_", "-")
    minio.client.create_bucket(Bucket=bucket)

    def put(path: Path) -> None:
        minio.client.put_object(Bucket=bucket, Key=f"photos/{path.name}", Body=path.read_bytes())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(put, folder.iterdir()))
    return f"s3://{bucket}"
