"""Urgent takedowns. The files go at once, and a tombstone keeps runs from making them again."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pyarrow as pa
from pydantic import BaseModel, Field, ValidationError

from wellframed.errors import WellframedError
from wellframed.manifest.added import added_paths
from wellframed.manifest.cleanup import ledger_paths
from wellframed.manifest.journal import claim_paths, journal_paths
from wellframed.manifest.names import key_hash
from wellframed.manifest.parquet import read_parquet
from wellframed.manifest.rows import among, columns
from wellframed.manifest.schema import FILE_COLUMNS
from wellframed.manifest.snapshot import new_id, require_current
from wellframed.manifest.spans import list_paths, read_part
from wellframed.storage import NotFound, Store

TAKEDOWNS = "state/takedowns"
_READERS = 16


class Tombstone(BaseModel):
    """It holds while SOURCE has these bytes under the key."""

    key: str
    id: str = Field(default_factory=new_id)  # tells one takedown of the key from the next
    is_lifted: bool = False  # by `add`; it stays to say that the older rows' files are gone
    checksums: list[str] = []  # with none, any bytes count
    store_version: str | None = None  # saves reading the photo each night


def tombstone_path(key: str) -> str:
    return f"{TAKEDOWNS}/{key_hash(key)}.json"


def write_tombstone(dest: Store, tombstone: Tombstone, tag: str | None = None) -> None:
    """With a `tag`, it raises Conflict if the stored one has changed since that was read."""
    path, data = tombstone_path(tombstone.key), tombstone.model_dump_json().encode()
    if tag is None:
        dest.write(path, data, durable=True)
    else:
        dest.swap(path, data, tag)


def read_tombstone(dest: Store, key: str) -> tuple[Tombstone | None, str | None]:
    """With its tag."""
    return _read(dest, tombstone_path(key))


def read_tombstones(dest: Store) -> list[Tombstone]:
    with ThreadPoolExecutor(_READERS) as readers:
        found = readers.map(partial(_read, dest), list_paths(dest, TAKEDOWNS, r"\w+\.json"))
        return [tombstone for tombstone, _ in found if tombstone]


def _read(dest: Store, path: str) -> tuple[Tombstone | None, str | None]:
    try:
        data, tag = dest.read_tagged(path)
        return Tombstone.model_validate_json(data), tag
    except NotFound:
        return None, None
    except ValidationError as error:
        raise WellframedError(
            f"{dest.locate(path)} is damaged: delete it, and take its photo down again"
        ) from error


def records_of(dest: Store, keys: Collection[str]) -> Iterator[pa.Table]:
    """All rows, claims and ledger entries of these photos.

    A run moves a file's name from each of these places to a later one, so this order misses none.
    """

    def in_files(paths: list[str]) -> Iterator[pa.Table]:
        for path in paths:
            with suppress(NotFound):
                table = read_parquet(dest, path)
                yield table.filter(among(table["key"], keys))

    for find_paths in (added_paths, claim_paths, journal_paths):
        yield from in_files(find_paths(dest))
    for part in require_current(dest).parts:
        if any(part.first_key <= key <= part.last_key for key in keys):
            rows = read_part(dest, part, columns("key", "checksum", *FILE_COLUMNS))
            yield rows.filter(among(rows["key"], keys))
    yield from in_files(ledger_paths(dest))
