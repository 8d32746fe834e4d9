"""The render stage: cut, scale and encode each thumbnail that is due."""

from collections.abc import Mapping

from wellframed.boxes import Box
from wellframed.photos import render_all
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
        needs, crops = item.needs, []
        for name in needs.render:
            rendition, columns = self._renditions[name], item.crops.setdefault(name, {})
            box = needs.kept_boxes.get(name) or Box(*map(columns.__getitem__, Box._fields))
            bars = needs.kept_bars.get(name) or columns.get("bars")
            crops.append((box, rendition, bars))
            # A crop that is kept may be rendered on another colour than before.
            layout = rendition.layout(box, bars)
            columns["background"] = rendition.background_for(item.photo.surround.backdrop, layout)
        item.thumbnails.update(zip(needs.render, render_all(item.photo, crops), strict=True))
