"""The job's read and decode stages, crash isolation included, for training and evaluation."""

import weakref
from collections.abc import Callable
from functools import partial

from wellframed.boxes import Box, Size
from wellframed.records import View
from wellframed.settings import Limits
from wellframed.stages.base import Needs, Stage, WorkItem
from wellframed.stages.decode import Decode
from wellframed.stages.isolated import IsolatedStages
from wellframed.stages.read import Read
from wellframed.storage import read_file


class Loader:
    """Threads may share one. Its child process starts on first use, and ends with it.

    `view_size` gives the model's input size for a photo's size. It is pickled once.
    A photo that cannot be read or decoded raises an error that names it.
    """

    def __init__(self, view_size: Callable[[Size], Size], limits: Limits | None = None) -> None:
        limits = limits or Limits()
        self._read = Read(read_file, limits)
        self._decode = IsolatedStages(partial(_decode_only, view_size, limits), limits)
        self.close = weakref.finalize(self, self._decode.close)

    def view(self, address: str) -> View:
        """The whole photo, as the job's model sees it. Its key is the address."""
        return self._load(WorkItem(address, needs=Needs(infer=True)))

    def cut(self, address: str, box: Box, size: Size) -> View:
        """`box` of the upright photo, scaled to `size`."""
        return self._load(WorkItem(address, needs=Needs(cut=(box, size))))

    def _load(self, item: WorkItem) -> View:
        self._read([item])
        self._decode([item])
        if item.failure is not None:
            raise item.failure.error(item.key)
        assert item.view is not None
        return item.view


def _decode_only(view_size: Callable[[Size], Size], limits: Limits) -> list[Stage]:
    return [Decode(view_size, limits)]
