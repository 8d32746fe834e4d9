"""A SOURCE that is a Parquet, CSV or text list of paths or URLs."""

import os
import posixpath
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import WellframedError
from wellframed.layout import ID_SEPARATOR, MISSING_VERSION, OUTPUT_FOLDERS
from wellframed.settings import CropSettings
from wellframed.sources.absent import absent_from_buckets
from wellframed.sources.base import (
    PHOTO_SCHEMA,
    Batches,
    ListingCounts,
    Source,
)
from wellframed.sources.patterns import NameFilter
from wellframed.storage import (
    BadCredentials,
    Entry,
    NotFound,
    StorageError,
    Store,
    Unavailable,
    is_url,
    open_parent,
    open_store,
    read_file,
)
from wellframed.storage.addresses import EXPECTED, URL_PATTERN, split_url
from wellframed.tables.ordering import is_increasing, take_consuming
from wellframed.tables.parse import TABLE_SUFFIXES, Rows, has_header, parse_lines, parse_table

_TEXT_SUFFIXES = (".txt", ".lst", ".list")
LIST_SUFFIXES = (*_TEXT_SUFFIXES, *TABLE_SUFFIXES)

_BATCH_ROWS = 50_000
_THREADS = 16
_UNREADABLE = "unreadable"  # the version of a photo that is denied, or whose bucket is missing


class ListSource(Source):
    """A photo's key is its path as listed. Relative paths start at the list's own folder."""

    def __init__(self, store: Store, name: str, settings: CropSettings, dest: Store | None) -> None:
        self._folder = store.locate(name).rpartition("/")[0]
        # A list names each photo on purpose, and its paths may well run through `~/.local`.
        names = NameFilter(self._folder, settings.include, settings.exclude, skips_hidden=False)
        super().__init__(store, name, settings, names)
        self._name = name
        self._output = [dest.locate(f"{folder}/") for folder in OUTPUT_FOLDERS] if dest else []

    def list_version(self) -> str | None:
        entry = self._store.stat(self._name)
        return entry.version if entry else None

    def _files(self, counts: ListingCounts) -> Batches:
        for batch in self._unique_files(counts).to_batches(_BATCH_ROWS):
            for output in self._output:
                for spelling in {output, output.removeprefix(f"{self._folder}/")}:
                    if (is_output := pc.starts_with(batch["key"], spelling)).true_count:
                        counts.skipped += is_output.true_count
                        batch = batch.filter(pc.invert(is_output))
            yield batch.cast(PHOTO_SCHEMA)

    def _unique_files(self, counts: ListingCounts) -> pa.Table:
        """In key order."""
        rows = self._read_rows()
        files, listed = self._to_files(rows), len(rows.table)
        if is_increasing(files["key"]):
            return files
        order = pc.sort_indices(files, [("key", "ascending"), ("id", "ascending")])
        columns = dict(zip(files.column_names, files.columns, strict=True))
        rows = replace(rows, table=pa.table({}))
        del files  # so that each column is freed once it is sorted
        files = _without_repeats(take_consuming(columns, order), rows, order)
        counts.skipped += listed - len(files)
        return files

    def _read_rows(self) -> Rows:
        columns, data = self._settings.columns, read_file(self.address, self._settings.source)
        is_text = self.address.lower().endswith(_TEXT_SUFFIXES)
        sizes = self._settings.renditions.values()
        conditions = sorted({column for size in sizes for column in size.where})
        if is_text and not conditions and not has_header(self.address, data, columns.path):
            return parse_lines(self.address, data, columns.path)
        # A column that the user named has to be there.
        named = [getattr(columns, field) for field in sorted(columns.model_fields_set)]
        required, optional = [columns.path, *named, *conditions], [columns.id, columns.version]
        return parse_table(self.address, data, required, optional, verbatim=[columns.id])

    def _to_files(self, rows: Rows) -> pa.Table:
        columns = self._settings.columns
        keys = pa.chunked_array(map(_as_keys, _as_text(rows, columns.path).chunks), pa.string())
        foreign = pc.match_substring_regex(keys, r"^\w[\w+]+://|\x00")
        if pc.any(foreign).as_py():
            foreign = pc.and_not(foreign, pc.match_substring_regex(keys, URL_PATTERN))
        if (row := pc.index(foreign, True).as_py()) >= 0:
            # The cell is not shown, as a URL may hold a password or a signature.
            is_web = keys[row].as_py().lower().startswith(("http://", "https://"))
            advice = "; photos are not fetched from the web, so list where they are stored"
            raise WellframedError(f"{rows.where(row)}: expected {EXPECTED}{advice * is_web}")
        versions, ids = _as_text(rows, columns.version), _as_text(rows, columns.id)
        if (row := pc.index(pc.match_substring(ids, ID_SEPARATOR), True).as_py()) >= 0:
            raise WellframedError(f"{rows.where(row)}: the id holds a NUL character")
        sizes, archived = pa.nulls(len(keys)), pa.repeat(False, len(keys))
        conditions = self.conditions(keys, partial(_as_text, rows))
        return pa.table([keys, sizes, versions, ids, archived, conditions], PHOTO_SCHEMA.names)

    def _complete(self, photos: pa.RecordBatch) -> pa.RecordBatch:
        """Ask the store for the versions that the list does not give."""
        unknown = pc.is_null(photos["version"])
        keys = photos["key"].filter(unknown).to_pylist()
        if not keys:
            return photos
        stat = partial(self._stat_listed, cache(self._has_bucket))
        with ThreadPoolExecutor(_THREADS) as pool:
            is_remote = not self.is_local or any(map(is_url, keys))
            found = zip(*(pool.map if is_remote else map)(stat, keys), strict=True)
        for name, values in zip(Entry._fields, found, strict=True):
            column = pc.replace_with_mask(
                photos[name], unknown, pa.array(values, photos[name].type)
            )
            photos = photos.set_column(PHOTO_SCHEMA.get_field_index(name), name, column)
        return photos

    def _stat_listed(
        self, has_bucket: Callable[[str], bool], key: str
    ) -> tuple[int | None, str, bool]:
        try:
            store, name = self._find(key)
            if entry := store.stat(name):
                return entry
        except (BadCredentials, Unavailable):
            raise
        except StorageError:  # reading it will give its rows the cause
            return None, _UNREADABLE, False
        url = split_url(store.address)
        return None, MISSING_VERSION if url is None or has_bucket(url[0]) else _UNREADABLE, False

    def _has_bucket(self, address: str) -> bool:
        return open_store(address, self._settings.source).exists()

    def absent(self, photos: pa.Table) -> pa.Array:
        was_asked = pc.or_(
            pc.is_valid(photos["size"]),
            pc.is_in(photos["version"], pa.array([MISSING_VERSION, _UNREADABLE])),
        )
        keys = photos["key"].filter(pc.invert(was_asked)).cast(pa.string())
        is_relative = pc.invert(pc.match_substring_regex(keys, f"^/|{URL_PATTERN}"))
        addresses = keys
        if not self.is_local:
            below_list = pc.binary_join_element_wise(self._folder, keys, "/")
            addresses = pc.if_else(is_relative, below_list, keys)
        in_bucket = pc.match_substring_regex(addresses, URL_PATTERN)
        in_buckets = pa.table({"key": keys, "url": addresses}).filter(in_bucket)
        missing = absent_from_buckets(in_buckets, self._settings.source)
        for batch in pa.table({"key": keys}).filter(pc.invert(in_bucket)).to_batches(_BATCH_ROWS):
            on_disk = batch["key"].to_pylist()
            missing += [
                key for key in on_disk if self._stat_listed(bool, key)[1] == MISSING_VERSION
            ]
        return pa.array(missing, pa.string())

    def _find(self, key: str) -> tuple[Store, str]:
        if self.is_local or key.startswith("/") or split_url(key):
            store, name = open_parent(self._address_of(key), self._settings.source)
        else:
            store, name = open_store(self._folder, self._settings.source), key
        if name in ("", ".", ".."):
            raise NotFound(f"cannot read {store.address}: it is not a file")
        return store, name

    def _address_of(self, key: str) -> str:
        if split_url(key):
            return key
        is_path = self.is_local or key.startswith("/")
        # Keys are UTF-8, whatever the locale.
        return posixpath.join(f"{self._folder}/", os.fsdecode(key.encode()) if is_path else key)


def _as_keys(paths: pa.Array) -> pa.Array:
    keys = paths.fill_null("")
    if pc.match_substring_regex(keys, r'^["\.]').true_count:  # else spare the copies
        keys = pc.replace_substring_regex(keys, r'^"(.*)"$', r"\1")  # Windows' "Copy as path"
        keys = pc.replace_substring_regex(keys, r"^(\./)+", "")
    return keys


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


def _without_repeats(files: pa.Table, rows: Rows, order: pa.Array) -> pa.Table:
    """One row for each photo, with all its ids, versions and sizes. `order` sorted the `rows`."""
    earlier, later = files[:-1], files[1:]
    repeats = pc.equal(earlier["key"], later["key"])
    if not pc.any(repeats).as_py():
        return files
    same_id, same_version = (
        pc.equal(pc.fill_null(earlier[name], ""), pc.fill_null(later[name], ""))
        for name in ("id", "version")
    )
    is_copy = pc.and_(repeats, same_id)
    clash = pc.and_(pc.and_not(is_copy, same_version), pc.not_equal(later["key"], ""))
    if (at := pc.index(clash, True).as_py()) >= 0:
        raise WellframedError(
            f"{rows.where(order[at + 1].as_py())}: {later['key'][at].as_py()!r} is listed before"
            " with another version; list each photo once for each id"
        )
    is_first = np.r_[True, ~repeats.to_numpy()]
    conditions = np.bitwise_or.reduceat(files["conditions"].to_numpy(), np.flatnonzero(is_first))
    photos = files.filter(is_first)
    # A row with no id adds nothing to those that have one; these sort first.
    adds_an_id = is_first | np.r_[False, pc.and_not(later["id"].is_valid(), is_copy).to_numpy()]
    starts = np.flatnonzero(is_first[adds_an_id])
    offsets = pa.array(np.r_[starts, adds_an_id.sum()], pa.int32())
    joined = {"conditions": pa.array(conditions)}
    for name, separator in (("id", ID_SEPARATOR), ("version", ",")):
        values = files[name].filter(adds_an_id).combine_chunks()
        joined[name] = pc.binary_join(pa.ListArray.from_arrays(offsets, values), separator)
    return pa.table({name: joined.get(name, photos[name]) for name in photos.column_names})
