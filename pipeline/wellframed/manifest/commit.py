"""Write a whole new manifest, and move the pointer to it last."""

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.layout import MANIFESTS, POINTER
from wellframed.manifest.cleanup import TAKEDOWN_DUE, retire
from wellframed.manifest.lease import Lease, OtherRun
from wellframed.manifest.parquet import write_parquet
from wellframed.manifest.rows import count_photos, files_of, present, without
from wellframed.manifest.shared_ids import one_row_for_each_id
from wellframed.manifest.snapshot import Part, RunSettings, Snapshot, new_id, snapshot_path
from wellframed.manifest.spans import SPAN_ROWS, describe
from wellframed.storage import Conflict, Store


class Draft:
    """A manifest that no reader can find until `publish`."""

    def __init__(self, dest: Store) -> None:
        self._dest, self.id = dest, new_id()
        self._parts: list[Part] = []
        self._waiting: list[pa.Table] = []
        self._photos = self._errors = 0
        self._takes_down = False

    def add(self, rows: pa.Table, earlier: pa.Table) -> None:
        """The next span's sorted rows, and all the rows that they take the place of."""
        rows = one_row_for_each_id(rows)
        self._photos += count_photos(rows)
        self._errors += len(pc.unique(rows["key"].filter(rows["error"].is_valid())))
        superseded = without(files_of(earlier), "path", files_of(rows))
        retire(self._dest, self.id, superseded)
        before, after = (present(x.select(["key", "version", "status"])) for x in (earlier, rows))
        self._takes_down |= len(without(before, "key", after)) > 0
        self._waiting.append(rows)
        if sum(map(len, self._waiting)) >= SPAN_ROWS * 3 // 4:
            self._write_part()

    def publish(
        self,
        run_settings: RunSettings,
        replaced: Snapshot | None,
        tag: str | None,
        lease: Lease,
        restores: str | None = None,
    ) -> Snapshot:
        self._write_part(even_if_empty=not self._parts)
        snapshot = Snapshot(
            id=self.id,
            previous=replaced.id if replaced else None,
            restores=restores,
            photos=self._photos,
            errors=self._errors,
            run_settings=run_settings,
            parts=self._parts,
        )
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
        return snapshot

    def _write_part(self, even_if_empty: bool = False) -> None:
        """SQL engines need a file to learn the columns from, even in an emptied catalogue."""
        if not even_if_empty and not any(map(len, self._waiting)):
            return
        rows, self._waiting = pa.concat_tables(self._waiting), []
        path = f"{MANIFESTS}/{self.id}/part-{len(self._parts):05d}.parquet"
        self._parts.append(describe(path, rows, write_parquet(self._dest, path, rows)))
