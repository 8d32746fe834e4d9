"""What all parts of one benchmark run share."""

import math
import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wellframed.stages.isolation import ONE_THREAD

SPAWN = multiprocessing.get_context("spawn")

# For every process that is timed, ours and the peers'. Libraries read these when they load.
os.environ.update(ONE_THREAD, VIPS_CONCURRENCY="1")


@dataclass
class Bench:
    data: Path
    work: Path
    cores: list[int]
    model: str
    thumbor: str | None
    scale: float
    own_environment: dict[str, str]  # the user's; the run's own keeps all traffic on loopback

    def photos(self, usual: int) -> int:
        return max(math.ceil(usual * self.scale), 2 * len(self.cores))


def on_each_core(cores: Sequence[int], work: Callable[..., Any], *arguments: Any) -> list[Any]:
    """The results of `work(place, *arguments)` in a fresh process on each core, all at once."""
    with ProcessPoolExecutor(len(cores), SPAWN, max_tasks_per_child=1) as pool:
        futures = [
            pool.submit(_pinned, core, work, place, *arguments) for place, core in enumerate(cores)
        ]
        return [future.result() for future in futures]


def _pinned(core: int, work: Callable[..., Any], *arguments: Any) -> Any:
    os.sched_setaffinity(0, [core])
    return work(*arguments)
