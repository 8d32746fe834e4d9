"""Read a CSV or Parquet table as people and spreadsheets save it."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.parquet as pq

from wellframed.errors import WellframedError

PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", *PARQUET_SUFFIXES)
_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20  # room for a title, or Excel's `sep=;`
_BATCH_ROWS = 50_000
_PHOTO_NAME = re.compile(r"\.(jpe?g|png|webp|avif|hei[cf]|tiff?|gif|bmp|jxl)\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class Rows:
    table: pa.Table  # the asked columns that the file has, named as they were asked for
    file: str
    lines: pa.ChunkedArray | None = None  # each row's line in a text file
    header: Sequence[str] = ()  # all the file's columns, as it spells them

    def where(self, row: int) -> str:
        """For messages: `photos.csv, line 7`."""
        place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row].as_py()}"
        return f"{self.file}, {place}"


def parse_table(
    file: str,
    data: bytes,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    verbatim: Collection[str] = (),
) -> Rows:
    """The named columns. The name of the `file` tells its format, and goes into messages.

    Parquet columns keep their types. CSV cells are all text, so `007` stays `007`; empty ones
    are null, and spaces around them go, except at the end of those in `verbatim` columns.
    """
    if file.lower().endswith(PARQUET_SUFFIXES):
        return _parse_parquet(file, data, required, optional)
    with _text(file, data) as text:
        return _parse_csv(file, text, required, optional, verbatim)


def parse_lines(file: str, data: bytes, column: str) -> Rows:
    """A text file's lines, trimmed and less the blank ones, as a table of one column."""
    with _text(file, data) as text:
        lines = enumerate(map(str.strip, text), start=1)
        return _collect(file, [column], ((number, line) for number, line in lines if line))


def has_header(file: str, data: bytes, column: str) -> bool:
    """Whether a text file is a table, and not just one value a line."""
    with _text(file, data) as text:
        top = [line for line in itertools.islice(text, _LINES_ABOVE_HEADER) if line.strip()]
    above, _, header = _find_header(top, [column])
    if _plain(column) in map(_plain, header):
        return above == 0 or len(header) > 1
    return any("\t" in line.strip() for line in top[:2])


@contextmanager
def _text(file: str, data: bytes) -> Iterator[io.TextIOWrapper]:
    try:
        yield io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    except UnicodeDecodeError:
        raise WellframedError(
            f'{file} is not UTF-8 text: save it as UTF-8 (in Excel, "CSV UTF-8")'
        ) from None


def _parse_parquet(
    file: str, data: bytes, required: Sequence[str], optional: Sequence[str]
) -> Rows:
    try:
        parquet = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
        header = parquet.schema_arrow.names
        columns = _find_columns(file, header, required, optional)
        names = [header[position] for position in columns.values()]
        # In batches, as one growing buffer for a whole column takes twice the memory.
        batches = parquet.iter_batches(_BATCH_ROWS, columns=names)
        table = pa.Table.from_batches(batches, pa.schema(map(parquet.schema_arrow.field, names)))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise WellframedError(f"{file} is not a whole Parquet file") from error
    try:
        table.validate(full=True)  # the reader takes any bytes for text
    except pa.ArrowInvalid as error:
        raise WellframedError(f"{file} is damaged, or holds text that is not UTF-8") from error
    asked = pa.table({name: table[header[at]] for name, at in columns.items()})
    return Rows(asked, file, header=header)


def _parse_csv(
    file: str,
    text: Iterator[str],
    required: Sequence[str],
    optional: Sequence[str],
    verbatim: Collection[str],
) -> Rows:
    top = list(itertools.islice(text, _LINES_ABOVE_HEADER))
    above, delimiter, header = _find_header(top, [*required, *optional])
    columns = _find_columns(f"{file}, line {above + 1}", header, required, optional)
    body = itertools.chain(top[above + 1 :], text)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    trims = [(at, str if name in verbatim else str.strip) for name, at in columns.items()]

    is_spaced = f"{delimiter} " in "".join(top[above : above + 1])

    def rows() -> Iterator[tuple[int | str | None, ...]]:
        line = first_line = above + 2
        try:
            for cells in reader:
                last_line = first_line + reader.line_num - 1
                if last_line > line and _holds_rows(cells, delimiter, len(header), is_spaced):
                    raise csv.Error(
                        f"a quote opens here and closes on line {last_line}, which makes one cell"
                        ' of the rows between; write a quote in a cell as "5"" print"'
                    )
                if "".join(cells[len(header) :]).strip():
                    raise csv.Error(f"more cells than columns; quote those that hold {delimiter!r}")
                if "".join(cells).strip():
                    cells += [""] * (len(header) - len(cells))
                    yield line, *[trim(cells[at]) or None for at, trim in trims]
                line = last_line + 1
        except csv.Error as error:
            cause = str(error).replace("unexpected end of data", "a quote is never closed")
            raise WellframedError(f"{file}, line {line}: {cause}") from None

    return replace(_collect(file, list(columns), rows()), header=header)


def _holds_rows(cells: Sequence[str], delimiter: str, width: int, is_spaced: bool) -> bool:
    """Whether a record of several lines is really several rows, joined by two stray quotes.

    Such a file is valid CSV, as a description may have line breaks. So each line is read by itself,
    as if there were no quotes, to see if it makes a row: by a photo's name in the same column as
    the first line has one, or by its number of cells, unless its delimiters read as prose.
    """
    first, *others = [line.split(delimiter) for line in delimiter.join(cells).splitlines()]
    names = [at for at, cell in enumerate(first) if _PHOTO_NAME.search(cell)]

    def is_row(line: list[str]) -> bool:
        if len(line) > 1 and any(at < len(line) and _PHOTO_NAME.search(line[at]) for at in names):
            return True
        is_prose = not is_spaced and any(cell.startswith(" ") for cell in line[1:])
        return len(line) == width and not is_prose

    return bool(names or len(first) >= width) and any(map(is_row, others))


def _find_header(top: Sequence[str], names: Sequence[str]) -> tuple[int, str, list[str]]:
    """The line and the delimiter that give most of the column `names`, and that line's cells."""
    wanted = set(map(_plain, names))
    splits = [
        (number, delimiter, next(csv.reader([line[:100_000]], delimiter=delimiter)))
        for number, line in enumerate(top)
        if line.strip()
        for delimiter in _DELIMITERS
    ]
    return max(
        splits,
        key=lambda split: (len(wanted & set(map(_plain, split[2]))), -split[0], len(split[2])),
        default=(0, ",", []),
    )


def _find_columns(
    place: str, header: Sequence[str], required: Sequence[str], optional: Sequence[str]
) -> dict[str, int]:
    columns = {}
    for name in [*required, *optional]:
        found = [at for at, cell in enumerate(header) if _plain(cell) == _plain(name)]
        if len(found) > 1:
            raise WellframedError(f"{place}: two columns are named {name!r}")
        if found:
            columns[name] = found[0]
        elif name in required:
            present = ", ".join(repr(cell[:30]) for cell in header[:12]) or "none"
            raise WellframedError(f"{place}: no column is named {name!r}; the header has {present}")
    return columns


def _plain(name: str) -> str:
    return re.sub(r'[\s_"-]+', "", name).casefold()


def _collect(file: str, names: Sequence[str], rows: Iterator[tuple[int | str | None, ...]]) -> Rows:
    """Move (line, *cells) rows into Arrow, a batch at a time so that Python never holds all."""
    schema = pa.schema([("", pa.int64()), *((name, pa.string()) for name in names)])
    batches = []
    while chunk := list(itertools.islice(rows, _BATCH_ROWS)):
        batches.append(pa.record_batch(list(zip(*chunk, strict=True)), schema=schema))
    table = pa.Table.from_batches(batches, schema)
    return Rows(table.remove_column(0), file, table.column(0))
