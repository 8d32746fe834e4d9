"""The rows that a run starts from: the manifest's, and what killed runs and `add` have finished."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.layout import MISSING_VERSION
from wellframed.manifest.rows import (
    among,
    count_photos,
    latest,
    look_up,
    photo_indices,
    replace,
    same,
    without,
)
from wellframed.manifest.shared_ids import one_row_for_all_ids
from wellframed.manifest.snapshot import Part, time_of
from wellframed.manifest.spans import PartReader, Span
from wellframed.planning.between_runs import BetweenRuns
from wellframed.planning.fingerprints import Wanted
from wellframed.storage import Store


@dataclass(frozen=True)
class SpanRows:
    rows: pa.Table  # one for each photo and rendition, sorted
    published: pa.Table  # the manifest's own
    unpublished: pa.Table  # all of journals and of `add`, also those that were passed over
    is_changed: bool  # whether `rows` differ from the manifest's
    relabelled: int  # photos to which the list now gives another id
    gone: pa.Array  # the keys of cropped photos that are listed, but that their store lacks
    taken_down: int  # published photos that leave by an urgent takedown


class KnownRows:
    """Ask for the spans in order, so that each part is read once."""

    def __init__(
        self,
        dest: Store,
        manifest: Sequence[Part],
        journals: Sequence[Part],
        claimed: pa.ChunkedArray,
        between: BetweenRuns,
        wanted: Wanted,
        schema: pa.Schema,
    ) -> None:
        self._manifest, self._journals = (PartReader(dest, x, schema) for x in (manifest, journals))
        self._claimed, self._between, self._wanted = claimed, between, wanted
        self._written = max((time_of(part.path) for part in [*manifest, *journals]), default=None)

    def within(self, span: Span, photos: pa.Table) -> SpanRows:
        published = self._manifest.within(span)
        rows = self._not_taken_down(one_row_for_all_ids(published))
        journal, added = self._journals.within(span), span.select(self._between.added)
        unpublished = pa.concat_tables([journal, added.select(journal.column_names)])
        is_changed = len(added) > 0  # even those that are passed over must have their files retired
        overwritten = self._claimed
        if len(unpublished):
            taken_up, passed_over = self._sort_out(journal, added, rows, photos)
            rows = latest(pa.concat_tables([rows, taken_up]))
            is_changed |= len(taken_up) > 0
            overwritten = pa.chunked_array([*overwritten.chunks, passed_over], pa.string())
        if len(overwritten) and self._wanted.settings.stable_names:
            # A killed run may have put another picture under the row's name.
            is_suspect = among(rows["thumbnail"], overwritten.drop_null())
            rows = replace(rows, "settings", pc.if_else(is_suspect, None, rows["settings"]))
        taken_down = 0
        if self._between.taken_down:
            down = published.filter(among(published["key"], self._between.taken_down))
            taken_down, is_changed = (
                count_photos(without(down, "key", photos)),
                is_changed or len(down) > 0,
            )

        listed = photos.drop_columns("key").take(photo_indices(rows, photos))  # or nulls
        ids = pc.if_else(listed["version"].is_valid(), listed["id"], rows["id"])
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
        return SpanRows(rows, published, unpublished, is_changed, relabelled, gone, taken_down)

    def _sort_out(
        self, journal: pa.Table, added: pa.Table, rows: pa.Table, photos: pa.Table
    ) -> tuple[pa.Table, pa.Array]:
        """The unpublished rows that replace `rows`, and the thumbnails of those that do not."""
        is_usable = _is_usable(added, rows, photos)
        usable = added.filter(is_usable).select(journal.column_names)
        newest = latest(pa.concat_tables([self._not_taken_down(journal), usable]))
        # Only current rows are taken up, so a stopped run with a wrong option leaves no trace.
        is_current = self._wanted.compare(newest)["is_current"]
        passed_over = (
            newest["thumbnail"].filter(pc.invert(is_current)).combine_chunks(),
            added["thumbnail"].filter(pc.invert(is_usable)).combine_chunks(),
        )
        return newest.filter(is_current), pa.concat_arrays(passed_over)

    def _not_taken_down(self, rows: pa.Table) -> pa.Table:
        keys = self._between.taken_down
        return rows.filter(pc.invert(among(rows["key"], keys))) if keys else rows

    def _is_unwanted(self, rows: pa.Table, listed: pa.Table) -> pa.ChunkedArray:
        """The rows of listed photos for sizes that are dropped, or that are not for them."""
        settings = self._wanted.settings
        bits = pa.array(map(settings.required_bits, settings.outputs), pa.uint64())
        required = pc.take(bits, pc.index_in(rows["rendition"], pa.array(list(settings.outputs))))
        is_wanted = pc.equal(pc.bit_wise_and(listed["conditions"], required), required)
        return pc.and_not(listed["version"].is_valid(), is_wanted.fill_null(False))


def _is_usable(added: pa.Table, rows: pa.Table, photos: pa.Table) -> pa.ChunkedArray:
    """Whether each row that `add` made may take the place of the manifest's."""
    # A run that worked beside an `add` may have published newer bytes than that saw.
    version = look_up(added, photos, "version")
    is_newest = pc.or_(
        same(added["version"], version), pc.invert(same(look_up(added, rows, "version"), version))
    )
    is_usable = pc.and_(pc.and_(added["is_whole"], version.is_valid()), is_newest)
    # One that was not rendered must not cost the photo the thumbnails that it has.
    rendered = rows["key"].filter(rows["thumbnail"].is_valid())
    is_bare = pc.and_(added["thumbnail"].is_null(), among(added["key"], rendered))
    return pc.and_not(is_usable, is_bare)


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
