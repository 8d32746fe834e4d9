"""Which thumbnails and maps DEST really holds, found by listing them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wellframed.layout import OUTPUT_FOLDERS
from wellframed.manifest.rows import replace
from wellframed.storage import Store


def list_outputs(dest: Store) -> Iterator[pa.RecordBatch]:
    for folder in OUTPUT_FOLDERS:
        yield from dest.list(folder)


class Inventory:
    """It holds a 64-bit hash of each path and not the path, so a file takes 18 bytes."""

    def __init__(self, dest: Store) -> None:
        hashes, sizes = [np.zeros(1, np.int64)], [np.zeros(1, np.int64)]  # so it is never empty
        for files in list_outputs(dest):
            hashes.append(_hashes(files["key"]))
            sizes.append(files["size"].to_numpy())
        self._hashes = np.concatenate(hashes)
        order = self._hashes.argsort()
        self._hashes, self._sizes = self._hashes[order], np.concatenate(sizes)[order]
        self._accounted = self._hashes == 0
        self._any_length = np.zeros_like(self._accounted)

    def __len__(self) -> int:
        return len(self._hashes) - 1

    def lost(self, rows: pa.Table, column: str) -> pa.Array:
        """For each row, whether the file that it names is missing, empty or of another length."""
        at, found = self._find(rows[column])
        sizes = np.where(found, self._sizes[at], 0)
        wrong = pa.array(sizes == 0)
        if column == "thumbnail":
            differs = pc.not_equal(rows["thumbnail_bytes"], sizes).fill_null(False)
            wrong = pc.or_(wrong, pc.and_not(differs, pa.array(self._any_length[at])))
        return pc.and_(wrong, rows[column].is_valid()).combine_chunks()

    def without_lost_files(self, rows: pa.Table) -> pa.Table:
        """The rows with null for each lost file, which the next run then makes again."""
        no_thumbnail = self.lost(rows, "thumbnail")
        no_maps = pc.or_(self.lost(rows, "saliency_map"), self.lost(rows, "heatmap"))
        for lost, names in (
            (no_thumbnail, ("thumbnail", "thumbnail_bytes")),
            (no_maps, ("saliency_map", "heatmap")),
        ):
            for name in names:
                rows = replace(rows, name, pc.if_else(lost, None, rows[name]))
        return rows

    def account_for(self, paths: pa.ChunkedArray) -> None:
        at, found = self._find(paths)
        self._accounted[at[found]] = True

    def allow_any_length(self, paths: pa.ChunkedArray) -> None:
        at, found = self._find(paths)
        self._any_length[at[found]] = True

    def unaccounted(self, dest: Store) -> Iterator[pa.Array]:
        """The paths that were never given to `account_for`. It lists again, if there are any."""
        for files in () if self._accounted.all() else list_outputs(dest):
            at, found = self._find(files["key"])
            yield files["key"].filter(found & ~self._accounted[at])

    def _find(self, paths: pa.ChunkedArray) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        hashes = _hashes(paths)
        at = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        return at, self._hashes[at] == hashes


def _hashes(paths: pa.ChunkedArray) -> NDArray[np.int64]:
    return np.fromiter(map(hash, paths.to_numpy(zero_copy_only=False)), np.int64, len(paths))
