"""Stages that touch pixels, run in a child process so that a crash costs one photo."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import cv2

from wellframed.errors import TransientError
from wellframed.models.base import ModelSpec
from wellframed.models.remote import Device
from wellframed.settings import CropSettings, Limits
from wellframed.stages.base import Failure, Stage, WorkItem
from wellframed.stages.decode import Decode
from wellframed.stages.describe import Describe
from wellframed.stages.infer import Infer
from wellframed.stages.isolation import ChildDied, Isolated, StartFailed
from wellframed.stages.render import Render


def pixel_stages(spec: ModelSpec, settings: CropSettings) -> list[Stage]:
    """The job's stages between read and write."""
    middle = model_stages(spec, settings)
    return [Decode(spec.view_size, settings.limits), *middle, Render(settings.outputs)]


def model_stages(spec: ModelSpec, settings: CropSettings, device: Device = None) -> list[Stage]:
    return [Infer(spec.load(device, threads=1), settings.outputs), Describe(settings)]


class IsolatedStages(Stage):
    """Threads may share it. `make_stages` is called in the child."""

    name = "isolated"

    def __init__(self, make_stages: Callable[[], Sequence[Stage]], limits: Limits) -> None:
        self._child = Isolated(partial(_InChild, make_stages), limits)
        self.start, self.close = self._child.start, self._child.close

    def __call__(self, items: Sequence[WorkItem]) -> None:
        super().__call__(items)
        for item in items:  # its stages have counted their own time, and the rest is waiting
            item.seconds.pop(self.name, None)

    def is_needed(self, item: WorkItem) -> bool:
        return item.needs.infer or bool(item.needs.render) or item.needs.cut is not None

    def process(self, item: WorkItem) -> None:
        try:
            self._run(item)
        except ChildDied:
            self._run_step_by_step(item)

    def try_once(self, item: WorkItem) -> None:
        """Send any item, even a failed one. If the child dies, the item stays as it was."""
        with suppress(ChildDied, TransientError):
            self._run(item)

    def fatal_errors(self) -> tuple[type[Exception], ...]:
        return (StartFailed,)

    def _run(self, item: WorkItem) -> None:
        data = item.data
        vars(item).update(vars(self._child.call(_InChild.run, item)), data=data)

    def _run_step_by_step(self, item: WorkItem) -> None:
        """The second try finds out whether the photo is at fault, or only one of the sizes."""
        names, sizes = item.needs.render, item.needs.sizes
        item.needs.render, item.needs.sizes = [], []
        self._run(item)
        for name in names if item.failure is None else ():
            item.needs.render = [name]
            try:
                self._run(item)
            except ChildDied as error:
                item.size_failures[name] = Failure.of(error)
        item.needs = replace(item.needs, render=names, sizes=sizes)


class _InChild:
    def __init__(self, make_stages: Callable[[], Sequence[Stage]]) -> None:
        cv2.setNumThreads(1)
        self._stages = make_stages()

    def run(self, item: WorkItem) -> WorkItem:
        for stage in self._stages:
            stage([item])
        return replace(item, data=None, photo=None, decision=None)  # the parent needs none of them
