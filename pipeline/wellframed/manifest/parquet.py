"""Tables to and from a store's Parquet files."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from wellframed.storage import StorageError, Store

_ROW_GROUP_ROWS = 100_000


class Damaged(StorageError):
    """A file in DEST is missing, or no longer holds what was written."""

    @classmethod
    def at(cls, store: Store, path: str, state: str = "damaged") -> "Damaged":
        return cls(
            f"{store.locate(path)} is {state}: restore it from a backup, or run "
            f"`wellframed verify {store.address} --repair`"
        )


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(
        table, sink, compression="zstd", row_group_size=_ROW_GROUP_ROWS, write_page_checksum=True
    )
    return bytes(sink.getvalue())


def parse_parquet(data: bytes, columns: Sequence[str] | None = None) -> pa.Table:
    file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
    return file.read(columns, use_threads=False)


def write_parquet(store: Store, path: str, table: pa.Table) -> str:
    """Returns the file's SHA-256."""
    data = parquet_bytes(table)
    store.write(path, data, durable=True)
    return hashlib.sha256(data).hexdigest()


def read_parquet(store: Store, path: str, columns: Sequence[str] | None = None) -> pa.Table:
    data = store.read(path)
    with reporting_damage(store, path):
        return parse_parquet(data, columns)


@contextmanager
def reporting_damage(store: Store, path: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise Damaged.at(store, path) from error
