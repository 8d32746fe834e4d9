"""The decode stage: open the photo, and scale it to the model's input size where that is due."""

from collections.abc import Callable
from dataclasses import replace

from wellframed.boxes import Size
from wellframed.photos import Photo
from wellframed.photos.colour import flatten
from wellframed.records import View
from wellframed.settings import Limits
from wellframed.stages.base import Stage, WorkItem


class Decode(Stage):
    name = "decode"

    def __init__(self, view_size: Callable[[Size], Size], limits: Limits) -> None:
        self._view_size, self._limits = view_size, limits

    def process(self, item: WorkItem) -> None:
        assert item.data is not None
        needs = item.needs
        item.photo = photo = Photo(item.data, needs.sizes, self._limits)
        item.photo_size = photo.size
        if needs.infer or not needs.render:  # otherwise rendering decodes what it needs
            if needs.cut is None:
                item.view = replace(photo.view(self._view_size(photo.size)), key=item.key)
            else:
                item.view = View(flatten(photo.cut(*needs.cut), "white"), photo.size, item.key)
            item.photo_flags = photo.flags
