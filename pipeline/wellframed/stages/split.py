"""The stages from decode to render, for a model whose networks run on a GPU.

The child process decodes a group of photos and holds them. This process runs the model on their
views, and the child then renders from the pixels that it still has. While one thread waits for the
GPU, another thread's group has the child.
"""

import itertools
from collections.abc import Iterable, Sequence
from functools import partial

from wellframed.models.base import ModelSpec
from wellframed.models.remote import Device
from wellframed.photos import Photo
from wellframed.settings import CropSettings
from wellframed.stages.base import Stage, WorkItem
from wellframed.stages.decode import Decode
from wellframed.stages.isolated import IsolatedStages, model_stages
from wellframed.stages.render import Render

GROUP_PHOTOS = 16
_GROUPS_IN_LIMIT = 32  # a group is full at this fraction of limits.max_memory_mb


class SplitStages:
    """Threads may share it."""

    def __init__(self, spec: ModelSpec, settings: CropSettings, device: Device) -> None:
        self._group_bytes = settings.limits.max_memory_mb * 2**20 // _GROUPS_IN_LIMIT
        in_child = partial(_stages_in_child, spec, settings, self._group_bytes)
        self._pixels = IsolatedStages(in_child, settings.limits)
        self.start, self.close = self._pixels.start, self._pixels.close
        self._model = model_stages(spec, settings, device)
        self._tickets = itertools.count()

    def __call__(self, items: Iterable[WorkItem]) -> None:
        """It takes the items one at a time, and drops their bytes when it is done with them."""
        group: list[WorkItem] = []
        for item in items:
            if item.needs.infer:
                self._decode(item)
            group.append(item)
            held = sum(one.held_bytes + len(one.data or b"") for one in group)
            if len(group) == GROUP_PHOTOS or held >= self._group_bytes:
                self._finish(group)
                group = []
        self._finish(group)

    def _decode(self, item: WorkItem) -> None:
        names, item.needs.render = item.needs.render, []
        item.ticket = next(self._tickets) if names else None
        self._pixels([item])
        item.needs.render = names
        if not names:
            item.data = None

    def _finish(self, group: Sequence[WorkItem]) -> None:
        for stage in self._model:
            stage(group)
        for item in group:
            data, item.data, item.view = item.data, None, None
            if item.held_bytes:  # a failed item goes too, so that the child lets go of its pixels
                self._pixels.try_once(item)
            if not item.thumbnails:  # too large to hold, or the child has died since
                item.data, item.ticket = data, None
                self._pixels([item])
            item.data = None


def _stages_in_child(spec: ModelSpec, settings: CropSettings, most_bytes: int) -> list[Stage]:
    return [_Hold(Decode(spec.view_size, settings.limits), most_bytes), Render(settings.outputs)]


class _Hold(Stage):
    """Decodes, and keeps the photo until its item comes back without bytes."""

    def __init__(self, decode: Decode, most_bytes: int) -> None:
        self._decode, self._most_bytes = decode, most_bytes
        self._photos: dict[int | None, Photo] = {}

    def __call__(self, items: Sequence[WorkItem]) -> None:
        for item in items:
            self.process(item)

    def process(self, item: WorkItem) -> None:
        if item.data is None:
            item.photo = self._photos.pop(item.ticket, None)
            return
        self._decode([item])
        photo = None if item.failure or item.ticket is None else item.photo
        if photo is not None and photo.nbytes <= self._most_bytes:
            self._photos[item.ticket], item.held_bytes = photo, photo.nbytes
