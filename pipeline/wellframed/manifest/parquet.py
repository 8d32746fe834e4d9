"""Tables to and from a store's Parquet files."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from wellframed.errors import WellframedError
from wellframed.storage import Store

_ROW_GROUP_ROWS = 100_000


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", row_group_size=_ROW_GROUP_ROWS)
    return bytes(sink.getvalue())


def write_parquet(store: Store, path: str, table: pa.Table) -> None:
    store.write(path, parquet_bytes(table), durable=True)


def read_parquet(store: Store, path: str, columns: Sequence[str] | None = None) -> pa.Table:
    data = store.read(path)
    try:
        return pq.ParquetFile(pa.BufferReader(data)).read(columns)
    except (pa.ArrowInvalid, OSError) as error:
        raise WellframedError(f"{store.locate(path)} is damaged: {error}") from error
