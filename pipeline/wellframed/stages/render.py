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

    def process(self, item: WorkItem) -> None:
        assert item.photo is not None
        for name in item.needs.render:
            rendition = self._renditions[name]
            box = item.needs.kept_boxes.get(name) or editors_box(item, name, rendition)
            item.thumbnails[name] = render(item.photo, box or item.crops[name].box, rendition)


def editors_box(item: WorkItem, name: str, rendition: Rendition) -> Box | None:
    """The crop that an override fixes. It goes before the model's."""
    override, size = item.needs.overrides.get(name), item.photo_size
    assert size is not None
    return override.region(size) if override and override.fixes(rendition, size) else None
