"""What is worked out once for each photo, kept as Parquet under a digest of all that made it."""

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

    def keep(self, kind: str, made_of: Sequence[object], make: Callable[[], Arrays]) -> str:
        """The key of the arrays, which `make` is asked for only if they are not there yet."""
        key = f"{kind}/{hashlib.sha256(json.dumps(made_of).encode()).hexdigest()[:32]}.parquet"
        if self._store.stat(key) is None:
            rows = [
                {"dtype": array.dtype.name, "shape": array.shape, "data": array.tobytes()}
                for array in make()
            ]
            write_parquet(self._store, key, pa.Table.from_pylist(rows, SCHEMA))
        return key

    def read(self, key: str) -> Arrays:
        rows = read_parquet(self._store, key).to_pylist()
        return [np.frombuffer(row["data"], row["dtype"]).reshape(row["shape"]) for row in rows]
