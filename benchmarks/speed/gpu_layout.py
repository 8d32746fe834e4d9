"""The host's work in the GPU layout beside the CPU layout's, with a stand-in for the GPU."""

import itertools
import os
import pickle
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil
from alone import SIZES, TARGETS
from bench import Bench, on_each_core
from inputs import KINDS, SMALL, Kind, paths_of
from stand_in import Gate, Recorder, StandInFolder

from support.processes import wait_until
from wellframed import read_manifest
from wellframed.catalog.run import crop_catalog
from wellframed.executors.base import on_ray
from wellframed.executors.cluster import ray_session
from wellframed.models.folder import ModelFolder
from wellframed.photos import Photo
from wellframed.settings import CropSettings
from wellframed.stages.split import GROUP_PHOTOS

DISTINCT_PHOTOS = 40  # are recorded, and repeated
CALLERS = 12  # as four workers have
ROLES = {"NetworkActor": "GPU actor", "MapWorker": "workers", "stages.isolation": "their children"}


def beside_cpu_layout(bench: Bench) -> None:
    path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    with (
        patch.dict(os.environ, PYTHONPATH=path),
        ray_session(len(bench.cores), gpus=1, workers_restore_home=True),
        patch("wellframed.executors.ray_data.RayExecutor._takes_gpus", _is_asked_for),
    ):
        for kind in KINDS:
            with tempfile.TemporaryDirectory(dir=bench.work) as folder:
                _compare(bench, kind, Path(folder))


def _is_asked_for(executor: Any) -> bool:
    return executor._job.settings.device == "gpu"


def _compare(bench: Bench, kind: Kind, folder: Path) -> None:
    photos = bench.photos(kind.usual * 2 // 3)
    paths = paths_of(bench, kind, min(DISTINCT_PHOTOS, photos))
    (folder / "photos").mkdir()
    for number, path in zip(range(photos), itertools.cycle(paths)):
        (folder / "photos" / f"{number:05d}.jpg").hardlink_to(path)
    [network] = on_each_core(bench.cores[:1], _record, bench.model, paths, folder)
    print(f"{kind.name}: {photos:,} photos; on a CPU the network takes {network:.1f} ms of each")
    crops = []
    for device in ("cpu", "gpu"):
        spent, seconds = _run(bench, folder, device)
        each = {role: 1000 * cpu / photos for role, cpu in spent.items()}
        print(
            f"  {device.upper()} layout: {sum(each.values()):.1f} ms of CPU a photo "
            f"({', '.join(f'{role} {took:.2f}' for role, took in each.items())}), "
            f"{photos / seconds:.1f} photos/s, "
            f"the cores {spent.total() / seconds / len(bench.cores):.0%} busy"
        )
        crops.append(read_manifest(folder / device).select(["x1", "y1", "x2", "y2"]))
    runs = [list(map(int, line.split())) for line in (folder / "passes").read_text().splitlines()]
    print(
        f"  A run of the trunk has {np.mean([*map(sum, runs)]):.1f} photos in "
        f"{np.mean([*map(len, runs)]):.1f} passes. The crops are "
        f"{'the same' if crops[0].equals(crops[1]) else 'NOT THE SAME'} in both layouts.",
        flush=True,
    )
    if kind is SMALL:
        took = _busy_actor(bench, paths[:GROUP_PHOTOS], folder)
        print(
            f"  A GPU actor that is kept busy: {took:.2f} ms of CPU a photo, {1000 / took:,.0f}/s"
        )


def _busy_actor(bench: Bench, paths: list[Path], folder: Path) -> float:
    """Its CPU milliseconds a photo. Two cores leave it mostly idle, and idling costs CPU too."""
    from wellframed.executors.gpu_actors import AnyActor, network_actors

    spec = StandInFolder(**vars(ModelFolder.read(bench.model)), folder=folder)
    photos = [Photo(path, SIZES) for path in paths]
    views, groups = [one.view(spec.view_size(one.size)) for one in photos], bench.photos(200)
    with (
        network_actors(spec, "stand-in", 1, CALLERS) as actors,
        ThreadPoolExecutor(CALLERS) as pool,
    ):
        remote, requests, meter = AnyActor(actors), [], _Meter()
        spec.load(lambda one: requests.append(one) or remote(one)).decide(views, TARGETS)
        for _ in range(2):  # the first time warms up
            meter.start()
            list(pool.map(lambda _: [remote(one) for one in requests], range(groups)))
            meter.read()
    return 1000 * meter.by_role()["GPU actor"] / groups / len(views)


def _record(_: int, model_name: str, paths: list[Path], folder: Path) -> float:
    """The network's milliseconds a photo."""
    spec = ModelFolder.read(model_name)
    model = spec.load(threads=1)
    model.runner = recorder = Recorder(model.runner)
    for path in [paths[0], *paths]:
        if path is paths[0]:  # the first time warms up
            recorder.seconds = 0
        photo = Photo(path, SIZES)
        model.decide([photo.view(spec.view_size(photo.size))], TARGETS)
    (folder / "recording").write_bytes(pickle.dumps(recorder.recording))
    return 1000 * recorder.seconds / len(paths)


def _run(bench: Bench, folder: Path, device: str) -> tuple[Counter[str], float]:
    """CPU seconds by role, and the seconds from the first read to the last result."""
    (gate := folder / f"gate-{device}").mkdir()
    meter = _Meter()

    def open_gate() -> None:
        wait_until(lambda: len([*gate.iterdir()]) == len(bench.cores), "the workers")
        time.sleep(1)
        meter.start()
        (gate / "go").touch()

    @contextmanager
    def start(job: Any, plan: Any) -> Iterator[Any]:
        spec = StandInFolder(**vars(job.spec), folder=folder)
        with on_ray(replace(job, spec=spec, source=Gate(job.source, gate)), plan) as executor:
            results = (meter.read() or block for block in executor.results())
            yield SimpleNamespace(**vars(executor), results=lambda: results)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(open_gate)
        settings = CropSettings(model=bench.model, device=device)
        summary = crop_catalog(str(folder / "photos"), str(folder / device), settings, start=start)
    if summary.failed:
        raise SystemExit(f"{summary.failed} photos failed: {summary.tracebacks}")
    return meter.by_role(), meter.ended - meter.began


class _Meter:
    """The CPU time of this process and all below it. It is read often, as Ray ends idle actors."""

    def start(self) -> None:
        self._roles = {}
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            with suppress(psutil.Error):
                command = " ".join(process.cmdline())
                roles = (role for name, role in ROLES.items() if name in command)
                self._roles[process] = next(roles, "Ray and the driver")
        self._now: dict[psutil.Process, float] = {}
        self.read()
        self._first, self.began = dict(self._now), self.ended

    def read(self) -> None:
        for process in self._roles:
            with suppress(psutil.Error):
                self._now[process] = sum(process.cpu_times()[:2])
        self.ended = time.perf_counter()

    def by_role(self) -> Counter[str]:
        spent: Counter[str] = Counter()
        for process, first in self._first.items():
            spent[self._roles[process]] += self._now[process] - first
        return spent
