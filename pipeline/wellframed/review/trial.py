"""What the job would make of a photo with other settings. Nothing is written anywhere."""

from functools import partial

from wellframed.catalog.recipe import Choices, changes, resolve
from wellframed.manifest.schema import Row
from wellframed.manifest.snapshot import new_id
from wellframed.review.manifest import Manifest
from wellframed.settings import CropSettings
from wellframed.sources import Source
from wellframed.stages.isolation import Isolated
from wellframed.stages.job import Job
from wellframed.stages.pixels import PixelWorker
from wellframed.stages.task import Task, conclude, order_for


class Trial:
    """`named` lies over what DEST remembers, and DEST's overrides hold, as in a run."""

    def __init__(self, live: Manifest, source: Source, named: CropSettings) -> None:
        before = live.record.recipe
        # Naming the packaged model after an upgrade means its new version.
        choices = Choices(decide_again="model" in named.model_fields_set, reapply=True)
        settings, spec, recipe, _ = resolve(named, choices, before.source, before)
        self.settings, self.changes = settings, changes(before, recipe)
        self._job = Job(new_id(), source, live.store, spec, settings, recipe)
        self._pixels = Isolated(partial(PixelWorker, spec, settings, decides=True), settings.limits)

    def run(
        self, live_rows: list[Row], overrides: list[Row], data: bytes
    ) -> tuple[list[Row], dict[str, bytes]]:
        """One photo's new rows, and the new thumbnails by rendition."""
        key, known = live_rows[0]["key"], {row["rendition"]: row for row in live_rows}
        task = Task(key, len(data), None, None, known, overrides)
        task.checksum = live_rows[0]["checksum"]
        task.order = order_for(task, self._job)
        task.made = self._pixels.call(PixelWorker.make, key, data, task.order, None)
        return conclude(task, self._job)[0], task.made.thumbnails

    def close(self) -> None:
        self._pixels.close()
