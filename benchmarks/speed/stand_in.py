"""A stand-in for a GPU: each pass takes a fixed time, and gives what the real network once gave."""

import os
import pickle
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from wellframed.models.folder import ModelFolder
from wellframed.network.base import Arrays, Method, Runner, WaitingRunner

PASS_SECONDS = 0.005  # whatever the size of the batch

Recording = dict[bytes, Arrays]


def _keys(method: Method, batch: Arrays) -> list[bytes]:
    """A few values that tell each photo's call from all others."""
    if method == "infer":
        return [pixels[::16, ::16].tobytes() for pixels in batch[0]]
    pairs = zip(batch[0], batch[-1], strict=True)
    return [basic[0].tobytes() + boxes[0].tobytes() for basic, boxes in pairs]


class Recorder(WaitingRunner):
    """Runs the real network on one photo at a time, and notes its results and its CPU time."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self.recording, self.seconds = runner, Recording(), 0.0

    def run(self, method: Method, batches: Sequence[Arrays]) -> list[Arrays]:
        began = time.process_time()
        results = self._runner.run(method, batches)
        self.seconds += time.process_time() - began
        for batch, outputs in zip(batches, results, strict=True):
            self.recording[_keys(method, batch)[0]] = [output[0].copy() for output in outputs]
        return results


class Replayer(WaitingRunner):
    """It copies inputs and outputs once, as the way to a device and back would."""

    def __init__(self, recording: Recording, log: Path) -> None:
        self._recording, self._log = recording, log.open("w", buffering=1)

    def run(self, method: Method, batches: Sequence[Arrays]) -> list[Arrays]:
        results = [self._replay(method, [one.copy() for one in batch]) for batch in batches]
        if method == "infer":
            print(*(len(batch[0]) for batch in batches), file=self._log)
        time.sleep(PASS_SECONDS * len(batches))
        return results

    def _replay(self, method: Method, batch: Arrays) -> Arrays:
        keys = _keys(method, batch)
        if method == "infer":
            photos = (self._recording[key] for key in keys)
            return [np.stack(maps) for maps in zip(*photos, strict=True)]
        scores = np.zeros((*batch[-1].shape[:2], 2), np.float32)
        for own, key in zip(scores, keys, strict=True):
            if key in self._recording:  # a photo may have no boxes in this pass
                recorded = self._recording[key][0]
                own[: len(recorded)] = recorded
        return scores, np.zeros((len(keys), 16, 16), np.float32)


@dataclass(frozen=True)
class StandInFolder(ModelFolder):
    folder: Path = field(default_factory=Path)  # holds the recording, and gets the log

    def runner(self, device: Any, threads: int | None) -> Runner:
        if not isinstance(device, str):
            return super().runner(device, threads)
        recording = pickle.loads((self.folder / "recording").read_bytes())
        return Replayer(recording, self.folder / "passes")


@dataclass
class Gate:
    """A source whose reads wait for `folder`/go, so that no start-up falls into the timing."""

    source: Any
    folder: Path
    is_open: bool = False

    def read(self, key: str) -> bytes:
        while not self.is_open:
            (self.folder / f"worker-{os.getpid()}").touch()
            time.sleep(0.01)
            self.is_open = (self.folder / "go").exists()
        return self.source.read(key)
