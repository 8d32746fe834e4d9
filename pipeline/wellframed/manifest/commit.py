"""Write a whole new manifest, and move the pointer to it last."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.layout import MANIFESTS, OUTPUT_FOLDERS, POINTER
from wellframed.manifest.change_log import FOLDER, difference
from wellframed.manifest.cleanup import SUMMARIES, TAKEDOWN_DUE, retire
from wellframed.manifest.lease import Lease, OtherRun
from wellframed.manifest.parquet import write_parquet
from wellframed.manifest.rows import count_flags, count_photos, files_of, present, without
from wellframed.manifest.shared_ids import one_row_for_each_id
from wellframed.manifest.snapshot import Part, RunSettings, Snapshot, new_id, snapshot_path
from wellframed.manifest.spans import SPAN_ROWS, describe
from wellframed.storage import Conflict, Store


class Draft:
    """A manifest that no reader can find until `publish`."""

    def __init__(self, dest: Store, *, logs_changes: bool = True) -> None:
        self._dest, self.id = dest, new_id()
        self._rows = _PartWriter(dest, f"{MANIFESTS}/{self.id}")
        self._log = _PartWriter(dest, f"{MANIFESTS}/{self.id}/{FOLDER}") if logs_changes else None
        self._photos = self._errors = 0
        self._flags: Counter[str] = Counter()
        self._takes_down = self._has_crops = self._has_thumbnails = False

    def add(self, rows: pa.Table, published: pa.Table, *unpublished: pa.Table) -> None:
        """The next span's sorted rows, the last manifest's, and any others that name files."""
        rows, earlier = one_row_for_each_id(rows), pa.concat_tables([published, *unpublished])
        self._photos += count_photos(rows)
        self._errors += len(pc.unique(rows["key"].filter(rows["error"].is_valid())))
        self._flags += count_flags(rows)
        self._has_crops |= rows["x1"].null_count < len(rows)
        self._has_thumbnails |= rows["thumbnail"].null_count < len(rows)
        superseded = without(files_of(earlier), "path", files_of(rows))
        retire(self._dest, self.id, superseded)
        before, after = (present(x.select(["key", "version", "status"])) for x in (earlier, rows))
        self._takes_down |= len(without(before, "key", after)) > 0
        if self._log is not None:
            self._log.add(difference(published, rows))
        self._rows.add(rows)

    def publish(
        self,
        run_settings: RunSettings,
        replaced: Snapshot | None,
        tag: str | None,
        lease: Lease,
        restores: str | None = None,
    ) -> Snapshot:
        snapshot = Snapshot(
            id=self.id,
            previous=replaced.id if replaced else None,
            restores=restores,
            photos=self._photos,
            errors=self._errors,
            run_settings=run_settings,
            # SQL engines need a file to learn the columns from, even in an emptied catalogue.
            parts=self._rows.finish(even_if_empty=True),
            changes=self._log and self._log.finish(),
            flags=dict(self._flags),
            has_thumbnails=self._has_thumbnails or not self._has_crops,
        )
        if replaced is None or replaced.is_of_version_0_1:  # which left scratch files everywhere
            self._dest.sweep_scratch((*OUTPUT_FOLDERS, MANIFESTS, SUMMARIES, "state"))
        data = snapshot.to_json()
        self._dest.write(snapshot_path(self.id), data, durable=True)
        if self._takes_down:
            self._dest.write(TAKEDOWN_DUE, b"", durable=True)
        lease.confirm()
        try:
            self._dest.swap(POINTER, data, tag)
        except Conflict:
            raise OtherRun(
                f"another run published to {self._dest.address} first, so this one gives way"
            ) from None
        lease.published.append(self.id)
        return snapshot


class _PartWriter:
    def __init__(self, dest: Store, folder: str) -> None:
        self._dest, self._folder = dest, folder
        self._parts: list[Part] = []
        self._waiting: list[pa.Table] = []

    def add(self, rows: pa.Table) -> None:
        self._waiting.append(rows)
        if sum(map(len, self._waiting)) >= SPAN_ROWS * 3 // 4:
            self._write()

    def finish(self, *, even_if_empty: bool = False) -> list[Part]:
        if any(map(len, self._waiting)) or (even_if_empty and not self._parts):
            self._write()
        return self._parts

    def _write(self) -> None:
        rows, self._waiting = pa.concat_tables(self._waiting), []
        path = f"{self._folder}/part-{len(self._parts):05d}.parquet"
        self._parts.append(describe(path, rows, write_parquet(self._dest, path, rows)))
