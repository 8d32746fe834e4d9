"""The rows that a run starts from: the manifest's, and what killed runs had finished."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.layout import MISSING_VERSION
from wellframed.manifest.rows import among, latest, replace, same
from wellframed.manifest.shared_ids import one_row_for_all_ids
from wellframed.manifest.snapshot import Part, time_of
from wellframed.manifest.spans import PartReader, Span
from wellframed.planning.fingerprints import Wanted
from wellframed.storage import Store


@dataclass(frozen=True)
class SpanRows:
    rows: pa.Table  # one for each photo and rendition, sorted
    stored: pa.Table  # all that the parts hold, also those that were passed over
    is_changed: bool  # whether `rows` differ from the manifest's
    relabelled: int  # photos to which the list now gives another id
    gone: pa.Array  # the keys of cropped photos that are listed, but that their store lacks


class KnownRows:
    """Ask for the spans in order, so that each part is read once."""

    def __init__(
        self,
        dest: Store,
        manifest: Sequence[Part],
        journals: Sequence[Part],
        claimed: pa.ChunkedArray,
        wanted: Wanted,
        schema: pa.Schema,
    ) -> None:
        self._manifest, self._journals = (PartReader(dest, x, schema) for x in (manifest, journals))
        self._claimed, self._wanted = claimed, wanted
        self._written = max((time_of(part.path) for part in [*manifest, *journals]), default=None)

    def within(self, span: Span, photos: pa.Table) -> SpanRows:
        published, unfinished = self._manifest.within(span), self._journals.within(span)
        rows, overwritten, is_changed = one_row_for_all_ids(published), self._claimed, False
        if len(unfinished):
            # Only current rows are taken up, so a stopped run with a wrong option leaves no trace.
            newest = latest(unfinished)
            is_current = self._wanted.compare(newest)["is_current"]
            rows = latest(pa.concat_tables([rows, newest.filter(is_current)]))
            passed_over = newest["thumbnail"].filter(pc.invert(is_current)).drop_null()
            overwritten = pa.chunked_array([*overwritten.chunks, *passed_over.chunks], pa.string())
            is_changed = pc.any(is_current).as_py()
        if len(overwritten) and self._wanted.settings.stable_names:
            # A killed run may have put another picture under the row's name.
            is_suspect = among(rows["thumbnail"], overwritten)
            rows = replace(rows, "settings", pc.if_else(is_suspect, None, rows["settings"]))

        listed = photos.take(pc.index_in(rows["key"], photos["key"]))  # null where it is not
        ids = pc.if_else(listed["key"].is_valid(), listed["id"], rows["id"])
        versions = _with_change_times(rows["version"], listed["version"], self._written)
        relabelled = len(pc.unique(rows["key"].filter(pc.invert(same(ids, rows["id"])))))
        is_changed |= relabelled > 0 or not versions.equals(rows["version"])
        rows = replace(replace(rows, "id", ids), "version", versions)

        is_ok = pc.equal(rows["status"], "ok")
        is_gone = pc.and_(is_ok, pc.equal(listed["version"], MISSING_VERSION)).fill_null(False)
        is_gone = pc.and_(is_gone, self._wanted.settings.limit is None)
        gone = pc.unique(rows["key"].filter(is_gone))
        # An archived photo is not read, so nothing else would clear its error.
        is_dropped = pc.or_(is_gone, pc.and_not(listed["archived"], is_ok).fill_null(False))
        is_dropped = pc.or_(is_dropped, self._is_unwanted(rows, listed))
        if pc.any(is_dropped).as_py():
            rows, is_changed = rows.filter(pc.invert(is_dropped)), True
        stored = pa.concat_tables([published, unfinished])
        return SpanRows(rows, stored, is_changed, relabelled, gone)

    def _is_unwanted(self, rows: pa.Table, listed: pa.Table) -> pa.ChunkedArray:
        """The rows of listed photos for sizes that are dropped, or that are not for them."""
        settings = self._wanted.settings
        bits = pa.array(map(settings.required_bits, settings.outputs), pa.uint64())
        required = pc.take(bits, pc.index_in(rows["rendition"], pa.array(list(settings.outputs))))
        is_wanted = pc.equal(pc.bit_wise_and(listed["conditions"], required), required)
        return pc.and_not(listed["key"].is_valid(), is_wanted.fill_null(False))


def _with_change_times(
    stored: pa.ChunkedArray, listed: pa.ChunkedArray, written: datetime | None
) -> pa.ChunkedArray:
    """Version 0.1 stored a file's size and modification time, without its change time.

    Such a row gets the listed version if the file has not changed since the row was written.
    """
    differs = pc.not_equal(stored, listed)
    if written is None or not pc.any(differs).as_py():
        return stored
    pattern = r"^(?P<old>\d+--?\d+)-(?P<changed>\d{1,19})$"
    parts = pc.extract_regex(pc.if_else(differs, listed, None), pattern)
    changed = pc.struct_field(parts, "changed").cast(pa.uint64())
    is_untouched = pc.and_(
        pc.equal(pc.struct_field(parts, "old"), stored),
        pc.less(changed, pa.scalar(int(written.timestamp() * 1e9), pa.uint64())),
    )
    return pc.if_else(is_untouched.fill_null(False), listed, stored)
