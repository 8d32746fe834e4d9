"""The overrides that DEST holds: one Parquet file, only ever replaced whole and by its tag."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.boxes import Box
from wellframed.errors import WellframedError
from wellframed.manifest.parquet import parquet_bytes, parse_parquet
from wellframed.manifest.rows import pairs
from wellframed.manifest.schema import SUSPENDED, Row, described
from wellframed.storage import Conflict, NotFound, Store

FORMAT_VERSION = 1
OVERRIDES = "overrides.parquet"
MOST_OVERRIDES = 500_000  # every run holds them all in memory

_TEXT, _PIXELS = pa.string(), pa.int32()
SCHEMA = pa.schema(
    [
        described("key", _TEXT, "The photo's key in the manifest."),
        described("rendition", _TEXT, "The output size; null for all that have none of their own."),
        described("action", _TEXT, "`box` (this crop), `keep` (a region) or `whole` (no crop)."),
        described("x1", _PIXELS, "The left edge, in the upright, full-size photo."),
        described("y1", _PIXELS, "The top edge. All four are null for `whole`."),
        described("x2", _PIXELS, "The right edge, exclusive."),
        described("y2", _PIXELS, "The bottom edge, exclusive."),
        described("checksum", _TEXT, "The manifest's checksum of the bytes that it holds for."),
    ],
    metadata={"format_version": str(FORMAT_VERSION)},
)
_TRIES = 20


@dataclass(frozen=True)
class Overrides:
    table: pa.Table = field(default_factory=SCHEMA.empty_table)  # sorted by key and rendition
    exist: bool = False  # whether DEST has the file; removing the last override leaves it, empty

    def of(self, keys: pa.ChunkedArray) -> pa.Table:
        if not len(self.table):  # spares hashing the keys
            return self.table
        return self.table.filter(pc.is_in(self.table["key"], keys))

    def for_rows(self, rows: pa.Table, bases: Mapping[str, str]) -> pa.ChunkedArray:
        """The manifest's `override` column for rows with `key`, `rendition` and `checksum`.

        A rendition's own override goes first, then that of its base, then the photo's. One that
        was made on other bytes is passed over.
        """
        known = self.of(rows["key"])
        if not len(known):
            return pa.chunked_array([pa.nulls(len(rows), _TEXT)])
        corners = pc.binary_join_element_wise(*(known[x].cast(_TEXT) for x in Box._fields), ",")
        words = pc.coalesce(
            pc.binary_join_element_wise(known["action"], corners, " "), known["action"]
        )
        in_force, suspended = [], []
        size = pc.index_in(rows["rendition"], pa.array(list(bases)))
        for rendition in (rows["rendition"], pc.take(pa.array(list(bases.values())), size), ""):
            at = pc.index_in(pairs(rows["key"], rendition), pairs(known["key"], known["rendition"]))
            same_bytes = pc.equal(known["checksum"].take(at), rows["checksum"])
            in_force.append(pc.if_else(same_bytes, words.take(at), None))
            suspended.append(pc.if_else(same_bytes, None, pa.scalar(SUSPENDED)))
        return pc.coalesce(*in_force, *suspended)


def for_photo(known: list[Row], bases: Mapping[str, str], checksum: str) -> dict[str, str | None]:
    """`Overrides.for_rows` for one photo's overrides, by rendition."""
    if not known:
        return dict.fromkeys(bases)
    rows = [{"key": known[0]["key"], "rendition": x, "checksum": checksum} for x in bases]
    words = Overrides(pa.Table.from_pylist(known, SCHEMA)).for_rows(
        pa.Table.from_pylist(rows), bases
    )
    return dict(zip(bases, words.to_pylist(), strict=True))


def read_overrides(dest: Store) -> Overrides:
    return _read(dest)[0]


def update_overrides(dest: Store, change: Callable[[pa.Table], pa.Table]) -> None:
    """If another import gets in between, `change` is made again on its result."""
    for _ in range(_TRIES):
        before, tag = _read(dest)
        table = change(before.table)
        if before.exist and table.equals(before.table):
            return
        try:
            dest.swap(OVERRIDES, parquet_bytes(table.cast(SCHEMA)), tag)
            return
        except Conflict:
            continue
    raise WellframedError(f"others keep changing {dest.locate(OVERRIDES)}: try again")


def _read(dest: Store) -> tuple[Overrides, str | None]:
    try:
        data, tag = dest.read_tagged(OVERRIDES)
    except NotFound:
        return Overrides(), None
    try:
        table = parse_parquet(data)
        if int(table.schema.metadata[b"format_version"]) <= FORMAT_VERSION:
            return Overrides(table.cast(SCHEMA), exist=True), tag
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise WellframedError(
            f"{dest.locate(OVERRIDES)} is damaged, or is not wellframed's: restore it, "
            "or move it out of DEST and import your overrides"
        ) from error
    raise WellframedError(
        f"{dest.locate(OVERRIDES)} was written by a later version of wellframed: upgrade"
    )
