"""Crop one photo now, through the job's own stages, with no listing, lease or Ray."""

import weakref
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import pyarrow as pa

from wellframed.errors import WellframedError
from wellframed.manifest.added import record_added
from wellframed.manifest.rows import files_of
from wellframed.manifest.schema import SCHEMA
from wellframed.manifest.snapshot import Snapshot, new_id
from wellframed.manifest.takedowns import read_tombstone, write_tombstone
from wellframed.overrides.stored import OVERRIDES, Overrides, read_overrides
from wellframed.planning.fingerprints import fingerprint_of
from wellframed.planning.options import RunOptions
from wellframed.planning.run_settings import resolve
from wellframed.settings import CropSettings
from wellframed.sources import open_source
from wellframed.stages.base import WorkItem
from wellframed.stages.job import Job
from wellframed.stages.rows import rows_and_files
from wellframed.stages.workers import CpuWorker
from wellframed.storage import Conflict, Entry, NotFound, Store, printable


class Adder:
    """It keeps the model loaded, for as long as DEST's settings are these."""

    def __init__(self, dest: Store, current: Snapshot, named: CropSettings) -> None:
        self._made_for = current
        run_settings = current.run_settings
        render = named.render if "render" in named.model_fields_set else current.has_thumbnails
        access = CropSettings(source=named.source, dest=named.dest, render=render)
        settings, spec, now, _ = resolve(access, RunOptions(), run_settings.source, run_settings)
        source = open_source(run_settings.source, settings, dest, check=False)
        self._job = Job(new_id(), source, dest, spec, settings, fingerprint_of(settings, now))
        self._worker = CpuWorker(self._job)
        self.close = weakref.finalize(self, self._worker.close)
        self._overrides: tuple[Entry | None, Overrides] = None, Overrides()

    def suits(self, current: Snapshot) -> bool:
        fields = "run_settings", "has_thumbnails"
        return all(getattr(current, name) == getattr(self._made_for, name) for name in fields)

    def add(
        self, key: str, id: str | None, version: str | None, columns: Mapping[str, str]
    ) -> pa.Table:
        source, dest = self._job.source, self._job.dest
        tombstone, tag = read_tombstone(dest, key)
        list_version, entry = source.list_version(), source.stat(key)
        if entry is None:
            raise NotFound(f"there is no photo at {printable(source.locate(key))}")
        keys = pa.array([key])
        [conditions] = source.conditions(
            keys, lambda name: pa.array([columns.get(name)], pa.string())
        )
        if not self._job.settings.outputs_for(int(conditions)):
            raise WellframedError(f"none of DEST's sizes is for {printable(key)}")
        item = WorkItem(key, entry.size, version or entry.version, id, int(conditions))
        item.overrides = self._current_overrides().of(keys).to_pylist()
        self._worker.process(item)

        rows, files = rows_and_files(item, self._job)
        if item.failure is None:
            if tombstone is not None:
                with suppress(Conflict):  # by a later takedown, which is seen below
                    write_tombstone(dest, tombstone.model_copy(update={"is_lifted": True}), tag)
            # Error rows are left out, so that the photo's last good crops are not lost to them.
            good = pa.Table.from_pylist([row for row in rows if not row["error"]], SCHEMA)
            record = partial(record_added, dest, good, list_version)
            path = record()
            self._worker.write.store(files)
            if dest.stat(path) is None:  # a run took it up before the files were all there
                record()
            if (now := read_tombstone(dest, key)[0]) and not now.is_lifted:
                dest.delete(files_of(good)["path"].to_pylist())
                raise WellframedError(f"{printable(key)} was taken down while it was being added")
        return pa.Table.from_pylist(rows, SCHEMA)

    def _current_overrides(self) -> Overrides:
        entry = self._job.dest.stat(OVERRIDES)
        if entry != self._overrides[0]:
            self._overrides = entry, read_overrides(self._job.dest)
        return self._overrides[1]
