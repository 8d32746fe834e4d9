"""The parts that run the real command."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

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
    bare_loop: 12,
    libvips_each: 12,
    libvips_once: 12,
    floor: 3,
    smartcrop: 4,
    thumbor: 10,
    paper: 1,
}
# The job's speed over a peer's: what it must reach, and the goal.
LEADS = {
    (LARGE, libvips_each): (2, 3),
    (LARGE, libvips_once): (1.25, 2),
    (SMALL, libvips_each): (1.25, 2),
    **{(kind, thumbor): (8, 20) for kind in KINDS},
    **{(kind, bare_loop): (0.9, 0.97) for kind in KINDS},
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
        rates = {}
        for contender, seconds in SECONDS.items():
            if contender is not thumbor or bench.thumbor:
                loop = time_loop(bench, contender, source, CropSettings(model=bench.model), seconds)
                loop.show(NAMES[contender], job)
                rates[contender] = loop.rate
        for contender, rate in rates.items():
            if bars := LEADS.get((kind, contender)):
                bench.target(
                    f"{kind.name}, against {NAMES[contender]}", job.rate / rate, "x", *bars
                )
        bench.target(f"{kind.name}, memory a worker", job.worker_mb, " MB", 600, 300)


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
        bench.target(f"10 photos of {kind.name}, start to end", job.seconds, " s", 10, 3)
    job = time_job(bench, folder_of(bench, SMALL, 10), 10)
    print(f"  {SMALL.name} through Ray, with RAY_ADDRESS=local: {job.seconds:.1f} s")


def ten_times_the_photos(bench: Bench) -> None:
    few, photos = _usual_job(bench, SMALL), bench.photos(MANY)
    many = time_job(bench, folder_of(bench, SMALL, photos), photos)
    many.show("wellframed, the job")
    bench.target(f"Memory a worker, {photos:,} photos", many.worker_mb, " MB", 600, 300)
    print(f"  That is {many.worker_mb / few.worker_mb:.2f}x what a tenth of the photos took.")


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
            for name, endpoint in (("S3", minio.endpoint), ("S3, 30 ms away", distant.endpoint)):
                access = minio.client_environment | {"AWS_ENDPOINT_URL": endpoint}
                job = time_job(
                    bench,
                    f"{bucket}/photos",
                    photos,
                    dest=f"{bucket}/{name}",
                    cores=cores,
                    environment=access | {"RAY_ADDRESS": "local"},
                )
                job.show(name)
            share = job.rate / in_folder.rate
            bench.target(f"{kind.name}, {name} against a folder", share, "x", 0.8, 0.95)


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
