"""A table as CSV, JSON lines or Parquet, on stdout or in a file."""

import csv
import io
import json
import sys
from collections.abc import Iterator

import pyarrow as pa

from wellframed.errors import WellframedError
from wellframed.manifest.parquet import parquet_bytes
from wellframed.settings import S3Access
from wellframed.storage import open_parent

FORMATS = ("csv", "jsonl", "parquet")
_FORMULA_STARTS = tuple("=+-@\t\r")
_BATCH_ROWS = 10_000


def write_output(
    table: pa.Table, file_format: str | None, out: str | None, access: S3Access
) -> None:
    """With no format, the ending of `out` tells it, and stdout gets CSV."""
    file_format = file_format or (out.rpartition(".")[2].lower() if out else "csv")
    if file_format not in FORMATS:
        raise WellframedError(f"{out}: end the name in .csv, .jsonl or .parquet, or add --format")
    if file_format == "parquet" and out is None and sys.stdout.isatty():
        raise WellframedError("Parquet is no text: name a file with --out")
    encoders = {"csv": _csv, "jsonl": _json_lines, "parquet": _parquet}
    chunks = encoders[file_format](table)
    if out is None:
        sys.stdout.buffer.writelines(chunks)
    else:
        store, name = open_parent(out, access)
        store.write(name, b"".join(chunks))


def _parquet(table: pa.Table) -> Iterator[bytes]:
    yield parquet_bytes(table)


def _json_lines(table: pa.Table) -> Iterator[bytes]:
    for batch in table.to_batches(_BATCH_ROWS):
        yield "".join(f"{json.dumps(row)}\n" for row in batch.to_pylist()).encode()


def _csv(table: pa.Table) -> Iterator[bytes]:
    yield f"{','.join(table.column_names)}\r\n".encode()
    for batch in table.to_batches(_BATCH_ROWS):
        text = io.StringIO()
        csv.writer(text).writerows(zip(*map(_cells, batch.columns), strict=True))
        yield text.getvalue().encode()


def _cells(column: pa.Array) -> list[object]:
    """Lists become JSON. Text that a spreadsheet would run as a formula gets an apostrophe."""
    values: list[object] = column.to_pylist()
    if pa.types.is_list(column.type):
        return [None if value is None else json.dumps(value) for value in values]
    if pa.types.is_string(column.type):
        return [
            f"'{x}" if isinstance(x, str) and x.startswith(_FORMULA_STARTS) else x for x in values
        ]
    return values
