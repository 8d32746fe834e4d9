"""Pick the top few of a stream of photos, in bounded memory."""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.boxes import Floats

_GOLDEN_RATIO = np.uint32(0x9E3779B1)  # as in Fibonacci hashing


class RowsByPhoto:
    """Rows that are sorted by key, grouped by photo."""

    def __init__(self, rows: pa.Table) -> None:
        runs = pc.run_end_encode(rows["key"].combine_chunks())
        self.keys: pa.Array = runs.values
        self._starts = np.concatenate([[0], runs.run_ends.to_numpy()])[:-1]

    def max(self, values: np.ndarray) -> np.ndarray:
        """A value for each row -> a value for each photo."""
        return np.maximum.reduceat(values, self._starts)

    def hashes(self) -> Floats:
        """From 0 to 1 for each key. They stand in for random numbers, so a sample repeats."""
        keys = self.keys.cast(pa.binary()).to_numpy(zero_copy_only=False)
        # A CRC is quick but linear. The product scatters those of numbered keys.
        hashes: Floats = np.fromiter(map(zlib.crc32, keys), np.uint32) * _GOLDEN_RATIO / 2**32
        return hashes


class TopK:
    """The `count` keys with the highest values so far. Only values above zero count."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._best: list[tuple[float, str]] = []

    def add(self, keys: pa.Array, values: Floats) -> None:
        best = np.flatnonzero(values > 0)
        best = best[np.argsort(-values[best], kind="stable")[: self._count]]
        self._best += zip((-values[best]).tolist(), keys.take(best).to_pylist(), strict=True)
        self._best = sorted(self._best)[: self._count]

    @property
    def keys(self) -> list[str]:
        return [key for _, key in self._best]
