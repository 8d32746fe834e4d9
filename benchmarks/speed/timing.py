"""Time a contender's loop, or the real command, and watch its memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.managers import SyncManager
from pathlib import Path
from threading import Barrier
from typing import Any
from unittest.mock import patch

import psutil
from bench import SPAWN, Bench, on_each_core
from contenders import Contest

from wellframed.settings import CropSettings
from wellframed.stages.isolation import REUSE_MEMORY
from wellframed.storage import open_store

_SET_UP_SECONDS = 600


@dataclass
class Timing:
    rate: float  # photos a second
    cores: int
    worker_mb: float = 0  # peak resident size of one worker with its child
    notes: list[str] = field(default_factory=list)

    def show(self, name: str, job: "Timing | None" = None) -> None:
        lead = [] if job is None else [f"the job is {job.rate / self.rate:.2f}x"]
        print(
            f"  {name:26}{self.rate:8.2f} photos/s{1000 * self.cores / self.rate:9.1f} ms a core"
            f"{self.worker_mb:7.0f} MB   {', '.join([*lead, *self.notes])}",
            flush=True,
        )


def time_loop(
    bench: Bench,
    contender: Callable[..., Any],
    source: Path,
    settings: CropSettings,
    seconds: float,
) -> Timing:
    """One process on each core takes its share of the photos, until they or the time run out."""
    with tempfile.TemporaryDirectory(dir=bench.work) as dest, SyncManager(ctx=SPAWN) as manager:
        contest = Contest(source, open_store(dest), settings, bench.thumbor)
        ready = manager.Barrier(len(bench.cores))
        with patch.dict(os.environ, REUSE_MEMORY):  # as the job's workers have it
            results = on_each_core(
                bench.cores, _loop, contender, contest, ready, seconds * bench.scale
            )
    rates, memories = zip(*results, strict=True)
    return Timing(sum(rates), len(rates), max(memories))


def _loop(
    place: int, contender: Callable[..., Any], contest: Contest, ready: Barrier, seconds: float
) -> tuple[float, float]:
    *paths, warm_up = sorted(contest.source.iterdir())
    # In runs of four, so that each core meets every kind of made photo.
    own = [path for index, path in enumerate(paths) if index // 4 % ready.parties == place]
    with contender(contest) as crop:
        crop(warm_up)
        ready.wait(_SET_UP_SECONDS)
        began = time.perf_counter()
        for done, path in enumerate(own or paths, 1):
            crop(path)
            rate = done / (spent := time.perf_counter() - began)
            if spent > seconds:
                break
        process = psutil.Process()
        return rate, sum(map(_peak_mb, [process, *process.children()]))


def _peak_mb(process: psutil.Process) -> float:
    for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
        if line.startswith("VmHWM"):
            return int(line.split()[1]) * 1024 / 1e6
    return 0  # it has ended


@dataclass
class JobTiming(Timing):
    seconds: float = 0  # from the command's start to its end
    driver_mb: float = 0


def time_job(
    bench: Bench,
    source: str | Path,
    photos: int,
    options: Sequence[str] = (),
    *,
    dest: str | None = None,
    cores: Sequence[int] | None = None,
    environment: Mapping[str, str] = {"RAY_ADDRESS": "local"},
) -> JobTiming:
    """`wellframed crop`, by default through Ray. The rate is that of its own summary."""
    cores = cores or bench.cores
    timing = JobTiming(0, len(cores))
    with tempfile.TemporaryDirectory(dir=bench.work) as folder, tempfile.TemporaryFile("w+") as log:
        command = ["taskset", "-c", ",".join(map(str, cores)), sys.executable, "-m", "wellframed"]
        command += ["crop", str(source), dest or folder, "--json", "--model", bench.model]
        command += ["--device", "cpu", "--workers", str(len(cores)), *options]
        began = time.perf_counter()
        run = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, env={**os.environ, **environment}
        )
        while run.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                output, _ = run.communicate(timeout=1)
            with suppress(psutil.Error, OSError):  # a process may end at any time
                _note_memory(timing, psutil.Process(run.pid))
        timing.seconds = time.perf_counter() - began
        summary = {} if run.returncode else json.loads(output)
        if summary.get("cropped") != photos:
            log.seek(0)
            raise SystemExit(f"the job did not crop all {photos} photos:\n{output}\n{log.read()}")
    timing.rate = summary["photos_per_second"]
    timing.notes = [
        f"{photos:,} photos in {timing.seconds:.1f} s",
        f"start-up and end {timing.seconds - summary['work_seconds']:.1f} s",
        f"driver {timing.driver_mb:.0f} MB",
    ]
    return timing


def _note_memory(timing: JobTiming, driver: psutil.Process) -> None:
    timing.driver_mb = max(timing.driver_mb, _peak_mb(driver))
    for process in driver.children(recursive=True):
        if "stages.isolation" in " ".join(process.cmdline()):
            worker = _peak_mb(process) + _peak_mb(process.parent())
            timing.worker_mb = max(timing.worker_mb, worker)
