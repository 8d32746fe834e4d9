"""Per-photo results, stored as Parquet under a digest of their inputs."""

import hashlib
import json
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from wellframed.manifest.parquet import read_parquet, write_parquet
from wellframed.storage import Store

Arrays = Sequence[np.ndarray]
SCHEMA = pa.schema([("dtype", pa.string()), ("shape", pa.list_(pa.int64())), ("data", pa.binary())])


class Cache:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get_or_compute(
        self, kind: str, inputs: Sequence[object], compute: Callable[[], Arrays]
    ) -> str:
        """The key of the arrays, which are computed only if they are not stored yet."""
        key = f"{kind}/{hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:32]}.parquet"
        if self._store.stat(key) is None:
            rows = [
                {"dtype": array.dtype.name, "shape": array.shape, "data": array.tobytes()}
                for array in compute()
            ]
            write_parquet(self._store, key, pa.Table.from_pylist(rows, SCHEMA))
        return key

    def read(self, key: str) -> Arrays:
        rows = read_parquet(self._store, key).to_pylist()
        return [np.frombuffer(row["data"], row["dtype"]).reshape(row["shape"]) for row in rows]
