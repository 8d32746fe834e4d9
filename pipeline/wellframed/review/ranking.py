"""Keep the first few of a stream of photos, in bounded memory."""

import hashlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.boxes import Floats


class Photos:
    """The photos of rows that are sorted by key."""

    def __init__(self, rows: pa.Table) -> None:
        runs = pc.run_end_encode(rows["key"].combine_chunks())
        self.keys: pa.Array = runs.values
        self._starts = np.concatenate([[0], runs.run_ends.to_numpy()])[:-1]

    def highest(self, values: np.ndarray) -> np.ndarray:
        """A value for each row -> a value for each photo."""
        return np.maximum.reduceat(values, self._starts)

    def lots(self) -> Floats:
        """From 0 to 1, by a hash of the key: the next report draws the same sample."""
        hashes = (hashlib.sha256(key.encode()).digest()[:4] for key in self.keys.to_pylist())
        lots: Floats = np.frombuffer(b"".join(hashes), ">u4") / 2**32
        return lots


class Top:
    """The `count` keys with the highest values so far. Only values above nought count."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._best: list[tuple[float, str]] = []

    def add(self, keys: pa.Array, values: Floats) -> None:
        due = np.flatnonzero(values > 0)
        due = due[np.argsort(-values[due], kind="stable")[: self._count]]
        self._best += zip((-values[due]).tolist(), keys.take(due).to_pylist(), strict=True)
        self._best = sorted(self._best)[: self._count]

    @property
    def keys(self) -> list[str]:
        return [key for _, key in self._best]
