"""A table as CSV, JSON lines or Parquet, on stdout or in a file."""

import io
import sys
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from pydantic_core import to_json

from wellframed.errors import WellframedError
from wellframed.manifest.parquet import parquet_bytes
from wellframed.settings import S3Access
from wellframed.storage import open_parent

FORMATS = ("csv", "jsonl", "parquet")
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
        yield b"".join(to_json(row) + b"\n" for row in batch.to_pylist())


def _csv(table: pa.Table) -> Iterator[bytes]:
    for number, batch in enumerate(table.to_batches(_BATCH_ROWS) or [table]):
        cells, text = pa.table([*map(_cells, batch.columns)], table.column_names), io.BytesIO()
        csv.write_csv(cells, text, csv.WriteOptions(include_header=number == 0))
        yield text.getvalue()


def _cells(column: pa.Array) -> pa.Array:
    """Lists become JSON. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if pa.types.is_list(column.type):
        return pa.array((x if x is None else to_json(x) for x in column.to_pylist()), pa.string())
    if pa.types.is_string(column.type):
        return pc.replace_substring_regex(column, r"^([=+\-@\t\r])", r"'\1")
    return column
