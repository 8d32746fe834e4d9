"""A model that costs nothing, and that photos of certain widths bring down as a decoder might."""

import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wellframed.boxes import Box, widest_window
from wellframed.framing.windows import snap
from wellframed.records import Crop, Decision, Person, Subject

ABORTS, HANGS, IS_KILLED, IS_GREEDY, HITS_A_BUG = range(201, 206)  # the widths


@dataclass(frozen=True)
class CentreSpec:
    identity: str = "centre-1"
    corner: bool = False  # crop from the top left instead
    seconds: float = 0.0  # for each photo

    def view_size(self, size):
        if size[0] == ABORTS:
            os.abort()
        if size[0] == HANGS:
            time.sleep(3600)
        if size[0] == IS_KILLED:
            os.kill(os.getpid(), signal.SIGKILL)  # as the kernel does when memory runs out
        if size[0] == IS_GREEDY:
            np.empty(2**33, np.uint8)
        time.sleep(self.seconds)
        return 16, 16

    def load(self, device=None, threads=None):
        return self

    def decide(self, views, targets):
        if any(view.size[0] == HITS_A_BUG for view in views):
            raise ZeroDivisionError
        whole = Box(0, 0, 9, 9)
        grey = np.linspace(0, 1, 16).reshape(4, 4)
        return [
            Decision(
                crops=tuple(Crop(self._box(view.size, target), 0.5) for target in targets),
                people=(Person(whole, Box(1, 2, 3, 4), 0.75),),
                subjects=(Subject(whole, 1.0),),
                saliency=grey,
                heatmap=grey,
            )
            for view in views
        ]

    def _box(self, size, target):
        width, height = widest_window(size, target.aspect or size[0] / size[1])
        x, y = (0, 0) if self.corner else ((size[0] - width) / 2, (size[1] - height) / 2)
        return snap(np.array([x, y, x + width, y + height]), size, target)


@dataclass(frozen=True)
class DiesOnceOnArrival(CentreSpec):
    """It kills the first process that unpickles it."""

    marker: str = ""

    def __setstate__(self, state):
        vars(self).update(state)
        DiesOnce(Path(self.marker))([])


class FitsNoGpu(CentreSpec):
    def load(self, device=None, threads=None):
        if isinstance(device, str):
            raise RuntimeError("out of memory")
        return self


@dataclass(frozen=True)
class WaitsForASecondWorker(CentreSpec):
    folder: str = ""

    def load(self, device=None, threads=None):
        Path(self.folder, f"worker-{os.getpid()}").touch()
        return self

    def decide(self, views, targets):
        deadline = time.monotonic() + 120
        while len(list(Path(self.folder).glob("worker-*"))) < 2:
            if time.monotonic() > deadline:
                os._exit(1)
            time.sleep(0.1)
        return super().decide(views, targets)


@dataclass
class DiesOnce:
    """A stage that kills its process the first time."""

    marker: Path

    def __call__(self, items):
        with suppress(FileExistsError):
            self.marker.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
