"""The infer stage: the model's crops, and all else that it finds in a photo."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from wellframed.models.base import Model
from wellframed.records import Decision, Target, View
from wellframed.settings import Rendition
from wellframed.stages.base import Needs, Stage, WorkItem
from wellframed.stages.isolation import StartFailed


class Infer(Stage):
    name = "infer"

    def __init__(self, model: Model, renditions: Mapping[str, Rendition]) -> None:
        self._model, self._renditions = model, renditions

    def __call__(self, items: Sequence[WorkItem]) -> None:
        batches = defaultdict(list)  # by targets, which most photos share
        for item in items:
            if item.failure is None and self.is_needed(item):
                batches[self._targets(item)].append(item)
        for batch in batches.values():
            if len(batch) > 1:
                with suppress(Exception), self._timed(batch):
                    self._decide(batch)
        super().__call__(items)  # the rest one by one, which finds the photo that broke a batch

    def is_needed(self, item: WorkItem) -> bool:
        return item.needs.infer and item.view is not None

    def process(self, item: WorkItem) -> None:
        self._decide([item])

    def fatal_errors(self) -> tuple[type[Exception], ...]:
        return (*super().fatal_errors(), StartFailed)  # of a GPU actor

    def _targets(self, item: WorkItem) -> tuple[Target, ...]:
        if item.needs.targets is not None:
            return tuple(item.needs.targets)
        size, overrides = item.photo_size, item.needs.overrides
        assert size is not None
        renditions = {name: self._renditions[name] for name in item.needs.decide}
        return tuple(
            replace(rendition.target, keep=overrides[name].region(size))
            if name in overrides and not overrides[name].fixes(rendition, size)
            else rendition.target
            for name, rendition in renditions.items()
        )

    def _decide(self, items: Sequence[WorkItem]) -> None:
        views = [item.view for item in items if item.view is not None]
        decisions = self._model.decide(views, self._targets(items[0]))
        for item, decision in zip(items, decisions, strict=True):
            item.decision, item.needs.infer = decision, False


def infer(model: Model, view: View, targets: Sequence[Target] = ()) -> Decision:
    """The stage on one view, for training and evaluation. A failure is raised."""
    needs = Needs(infer=True, targets=targets)
    item = WorkItem(view.key or "the photo", needs=needs, photo_size=view.size, view=view)
    Infer(model, {})([item])
    if item.failure is not None:
        raise item.failure.error(item.key)
    assert item.decision is not None
    return item.decision
