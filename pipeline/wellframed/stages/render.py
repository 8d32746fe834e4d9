"""The render stage: cut, scale and encode each thumbnail that is due."""

from collections.abc import Mapping

from wellframed.boxes import Box
from wellframed.photos import render
from wellframed.settings import Rendition
from wellframed.stages.base import Stage, WorkItem


class Render(Stage):
    name = "render"

    def __init__(self, renditions: Mapping[str, Rendition]) -> None:
        self._renditions = renditions

    def is_needed(self, item: WorkItem) -> bool:
        return item.photo is not None

    def process(self, item: WorkItem) -> None:
        assert item.photo is not None
        for name in item.needs.render:
            box = item.needs.kept_boxes.get(name) or Box(
                *map(item.crops[name].__getitem__, Box._fields)
            )
            item.thumbnails[name] = render(item.photo, box, self._renditions[name])
