"""A SOURCE that is a Parquet, CSV or text list of paths or s3:// addresses."""

import os
import posixpath
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import WellframedError
from wellframed.layout import OUTPUT_FOLDERS
from wellframed.settings import CropSettings
from wellframed.sources.base import PHOTO_SCHEMA, Batches, ListingCounts, Source
from wellframed.storage import Denied, NotFound, Store, open_parent, open_store, read_file
from wellframed.tables.parse import TABLE_SUFFIXES, Rows, parse_lines, parse_table

_TEXT_SUFFIXES = (".txt", ".lst", ".list")
LIST_SUFFIXES = (*_TEXT_SUFFIXES, *TABLE_SUFFIXES)

_BATCH_ROWS = 2000
_THREADS = 16
_UNREADABLE = "unreadable"  # the version of a listed photo that is missing or denied


class ListSource(Source):
    """A photo's key is its path as listed. Relative paths start at the list's own folder."""

    def __init__(self, store: Store, name: str, settings: CropSettings, dest: Store | None) -> None:
        super().__init__(store, name, settings)
        self._folder = self.address.rpartition("/")[0]
        self._output = [dest.locate(f"{folder}/") for folder in OUTPUT_FOLDERS] if dest else []

    def _files(self, counts: ListingCounts) -> Batches:
        rows = self._read_rows()
        files = _without_repeats(self._to_files(rows), rows)
        for output in self._output:
            for spelling in {output, output.removeprefix(f"{self._folder}/")}:
                files = files.filter(pc.invert(pc.starts_with(files["key"], spelling)))
        counts.skipped += len(rows.table) - len(files)
        for batch in files.to_batches(_BATCH_ROWS):
            yield pa.concat_batches([batch]).cast(PHOTO_SCHEMA)  # a copy, free of the whole list

    def _read_rows(self) -> Rows:
        columns, data = self._settings.columns, read_file(self.address, self._settings.source)
        if self.address.lower().endswith(_TEXT_SUFFIXES):
            return parse_lines(self.address, data, columns.path)
        # A column that the user named has to be there.
        named = [getattr(columns, field) for field in sorted(columns.model_fields_set)]
        required, optional = [columns.path, *named], [columns.id, columns.version]
        return parse_table(self.address, data, required, optional, verbatim=[columns.id])

    def _to_files(self, rows: Rows) -> pa.Table:
        columns = self._settings.columns
        paths = pc.fill_null(_as_text(rows, columns.path), "")
        keys = pc.replace_substring_regex(paths, r'^"(.*)"$', r"\1")  # Windows' "Copy as path"
        keys = pc.replace_substring_regex(keys, r"^(\./)+", "")
        in_bucket = pc.match_substring_regex(keys, r"^[sS]3://[\w.-]+(/|$)")
        foreign = pc.and_not(pc.match_substring_regex(keys, r"^\w[\w+]+://|\x00"), in_bucket)
        if (row := pc.index(foreign, True).as_py()) >= 0:
            # The cell is not shown, as a URL may hold a password or a signature.
            raise WellframedError(f"{rows.where(row)}: expected a path or s3://bucket/key")
        versions, ids = _as_text(rows, columns.version), _as_text(rows, columns.id)
        keys = keys.cast(pa.large_string())  # sorting joins the chunks, perhaps past 2 GB
        return pa.table([keys, pa.nulls(len(keys)), versions, ids], PHOTO_SCHEMA.names)

    def _complete(self, photos: pa.RecordBatch) -> pa.RecordBatch:
        """Ask the store for the versions that the list does not give."""
        unknown = pc.is_null(photos["version"])
        keys = photos["key"].filter(unknown).to_pylist()
        if not keys:
            return photos
        remote = not self.is_local or keys[0].lower().startswith("s3://")
        with ThreadPoolExecutor(_THREADS) as pool:
            sizes, versions = zip(*(pool.map if remote else map)(self._stat, keys), strict=True)
        columns = [
            photos["key"],
            pc.replace_with_mask(photos["size"], unknown, pa.array(sizes, pa.int64())),
            pc.replace_with_mask(photos["version"], unknown, pa.array(versions, pa.string())),
            photos["id"],
        ]
        return pa.record_batch(columns, schema=PHOTO_SCHEMA)

    def _stat(self, key: str) -> tuple[int | None, str]:
        try:
            store, name = self._find(key)
            return store.stat(name) or (None, _UNREADABLE)
        except (Denied, NotFound):  # reading it will give its rows the cause
            return None, _UNREADABLE

    def _find(self, key: str) -> tuple[Store, str]:
        if key.lower().startswith("s3://"):
            store, name = open_parent(key, self._settings.source)
        elif self.is_local or key.startswith("/"):
            path = os.fsdecode(key.encode())  # keys are UTF-8, whatever the locale
            store, name = open_parent(posixpath.join(f"{self._folder}/", path))
        else:
            store, name = open_store(self._folder, self._settings.source), key
        if name in ("", ".", ".."):
            raise NotFound(f"cannot read {store.address}: it is not a file")
        return store, name


def _as_text(rows: Rows, column: str) -> pa.ChunkedArray:
    if column not in rows.table.column_names:
        return pa.chunked_array([pa.nulls(len(rows.table), pa.string())])
    values = rows.table[column]
    if values.type == pa.uuid():
        return pa.chunked_array([[one and str(one) for one in values.to_pylist()]], pa.string())
    if pa.types.is_floating(values.type):  # pandas writes whole ids so when some are missing
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.int64())
    try:
        return values.cast(pa.string())
    except pa.ArrowException:
        kind = rows.table[column].type
        raise WellframedError(f"{rows.file}: column {column!r} is {kind}, not text") from None


def _without_repeats(files: pa.Table, rows: Rows) -> pa.Table:
    """One row for each photo, in key order. Rows for one photo have to agree."""
    order = pc.sort_indices(files["key"])
    files = files.take(order)
    if len(files) < 2:
        return files
    earlier, later = files[:-1], files[1:]
    repeats = pc.equal(earlier["key"], later["key"])
    for column in ("id", "version"):
        differ = pc.not_equal(pc.fill_null(earlier[column], ""), pc.fill_null(later[column], ""))
        clash = pc.and_(pc.and_(repeats, differ), pc.not_equal(later["key"], ""))
        if (at := pc.index(clash, True).as_py()) >= 0:
            raise WellframedError(
                f"{rows.where(order[at + 1].as_py())}: {later['key'][at].as_py()!r} is listed"
                f" before with another {column}; list each photo once"
            )
    return pa.concat_tables([files[:1], later.filter(pc.invert(repeats))])
