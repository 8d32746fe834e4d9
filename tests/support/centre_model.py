"""A model that costs nothing, and that photos of certain widths bring down as a decoder might."""

import os
import signal
import time
from dataclasses import dataclass

import numpy as np

from wellframed.boxes import Box, widest_window
from wellframed.framing.windows import snap
from wellframed.records import Crop, Decision, Person, Subject

ABORTS, HANGS, IS_KILLED, IS_GREEDY = 201, 202, 203, 204  # the widths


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
