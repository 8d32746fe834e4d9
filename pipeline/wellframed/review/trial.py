"""What the job would make of a photo with other settings. Nothing is written anywhere."""

from dataclasses import replace
from functools import partial

import pyarrow as pa

from wellframed.errors import TransientError
from wellframed.manifest.schema import SCHEMA, Row
from wellframed.manifest.snapshot import new_id
from wellframed.overrides.stored import SCHEMA as OVERRIDES_SCHEMA
from wellframed.overrides.stored import Overrides
from wellframed.planning.fingerprints import Wanted, fingerprint_of
from wellframed.planning.options import RunOptions
from wellframed.planning.run_settings import describe_changes, resolve
from wellframed.review.manifest import Manifest
from wellframed.settings import CropSettings
from wellframed.sources import Source
from wellframed.sources.conditions import conditions_met, unknown_column
from wellframed.stages.base import WorkItem
from wellframed.stages.isolated import IsolatedStages, pixel_stages
from wellframed.stages.job import Job
from wellframed.stages.needs import needs_of
from wellframed.stages.read import Read
from wellframed.stages.rows import rows_and_files


class Trial:
    """`named` lies over what DEST remembers, and DEST's overrides hold, as in a run."""

    def __init__(self, live: Manifest, source: Source, named: CropSettings) -> None:
        before = live.snapshot.run_settings
        # Naming the packaged model after an upgrade means its new version.
        options = RunOptions(decide_again="model" in named.model_fields_set, reapply=True)
        settings, spec, run_settings, _ = resolve(named, options, before.source, before)
        self.settings, self.changes = settings, describe_changes(before, run_settings)
        self._wanted = Wanted(settings, run_settings, Overrides(), options)
        fingerprint = fingerprint_of(settings, run_settings)
        self._root = source.pattern_root
        self._job = Job(new_id(), source, live.store, spec, settings, fingerprint)
        stages = partial(pixel_stages, spec, settings)
        self._pixels = IsolatedStages(stages, settings.limits)

    def run(
        self, live_rows: list[Row], overrides: list[Row], data: bytes
    ) -> tuple[list[Row], dict[str, bytes]]:
        """One photo's new rows, and the new thumbnails by rendition."""
        in_dest = Overrides(pa.Table.from_pylist(overrides, OVERRIDES_SCHEMA))
        earlier = replace(self._wanted, overrides=in_dest).compare(
            pa.Table.from_pylist(live_rows, SCHEMA)
        )
        item = WorkItem(live_rows[0]["key"], earlier=earlier.to_pylist(), overrides=overrides)
        item.conditions = self._conditions(item.key, {row["rendition"] for row in live_rows})
        Read(lambda _: data, self.settings.limits)([item])  # the preview was made from these bytes
        item.needs = needs_of(item, self.settings)
        self._pixels([item])
        if failure := item.any_failure:
            raise TransientError(failure.message)
        return rows_and_files(item, self._job)[0], item.thumbnails

    def _conditions(self, key: str, live_sizes: set[str]) -> int:
        """A list's columns are not at hand, so a size that needs one is tried where it is live."""
        bits, sizes = self.settings.condition_bits, self.settings.renditions
        met = int(conditions_met(pa.array([key]), unknown_column, self.settings, self._root)[0])
        return met | sum(
            bit for name, bit in bits.items() if sizes[name].where and name in live_sizes
        )

    def close(self) -> None:
        self._pixels.close()
