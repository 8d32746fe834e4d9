"""Compare the listing with the rows that DEST has, in Arrow, and find the photos to do."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import ErrorKind
from wellframed.manifest.commit import Draft
from wellframed.manifest.journal import Journal, claim_paths, read_claims
from wellframed.manifest.rows import among, count_photos, latest, look_up, photo_indices, replace
from wellframed.manifest.schema import SCHEMA, STALE
from wellframed.manifest.snapshot import Snapshot
from wellframed.manifest.spans import PartReader, Span, spans_over
from wellframed.overrides.stored import Overrides
from wellframed.planning.between_runs import BetweenRuns
from wellframed.planning.fingerprints import Wanted
from wellframed.planning.known_rows import KnownRows, SpanRows
from wellframed.planning.listing import Listing
from wellframed.sources import Source
from wellframed.storage import Store

_REQUESTS_AT_ONCE = 16


@dataclass
class PlanCounts:
    """Of photos. The first five add up to the listing."""

    new: int = 0
    replaced: int = 0  # the version differs
    outdated: int = 0  # the same version, but other settings or overrides, or an error to try again
    unchanged: int = 0
    archived: int = 0  # in cold storage, so they cannot be read
    known: int = 0  # in DEST before this run
    unlisted: int = 0  # known, and not in a listing that `limit` cut short
    removed: int = 0  # known, and gone from a whole listing or from their store, or taken down
    relabelled: int = 0  # the list gives it another id
    overridden: int = 0  # known, and with an override in force or suspended before this run

    @property
    def to_do(self) -> int:
        return self.new + self.replaced + self.outdated


class Plan:
    def __init__(
        self,
        source: Source,
        dest: Store,
        listing: Listing,
        before: Snapshot | None,
        journal: Journal,
        between: BetweenRuns,
        wanted: Wanted,
    ) -> None:
        self.source, self.dest, self.listing, self.wanted = source, dest, listing, wanted
        self.settings, self.counts = wanted.settings, PlanCounts()
        self.changes_rows = False  # whether the manifest changes even if no photo gets new rows
        self._published, self._journal = before.parts if before else [], journal
        self._between = between
        claims = read_claims(dest, claim_paths(dest) if self.settings.stable_names else [])
        self._claimed = claims["path"]
        self._due: dict[Span, pa.Array] = {}  # a mask over each span's photos
        self._removed: list[pa.Array] = []
        known = self._known_rows(wanted.compared_columns)
        for span in self._spans():
            photos = listing.within(span)
            self._count(span, photos, known.within(span, photos))

    @property
    def removed_keys(self) -> pa.ChunkedArray:
        return pa.chunked_array(self._removed, pa.string())

    def work(self) -> Iterator[pa.Table]:
        """The photos to do, by key, each with its `earlier` rows and its `overrides`."""
        known = self._known_rows(SCHEMA)
        for span, due in self._due.items():
            yield self._work_table(known, span, self.listing.within(span).filter(due))

    def may_lose_thumbnails(self) -> bool:
        """Whether a run that renders nothing may choose again a crop that has a thumbnail."""
        if self.settings.render:
            return False
        for photos in self.work():
            rows = pa.Table.from_struct_array(photos["earlier"].combine_chunks().flatten())
            live = rows.filter(pc.field("thumbnail").is_valid())
            same_version = pc.equal(live["version"], look_up(live, photos, "version"))
            kept = live.filter(pc.and_(live["keeps_crop"], same_version))
            is_stale = pc.any(among(pc.list_flatten(kept["flags"]), [STALE])).as_py()
            if is_stale or len(kept) < len(live):
                return True
        return False

    def draft(self, taken_down: Collection[str] = ()) -> Draft:
        """The known rows with this run's over them, less what has gone."""
        draft = Draft(self.dest, logs_changes=bool(self._published))
        known = self._known_rows(SCHEMA)
        results = PartReader(self.dest, self._journal.parts, SCHEMA)

        def add(span: Span) -> None:  # a function, so that one span's rows go before the next come
            photos = self.listing.within(span)
            before, new = known.within(span, photos), results.within(span)
            rows = latest(pa.concat_tables([before.rows, new])) if len(new) else before.rows
            if self.settings.limit is None:
                stays = photo_indices(rows, photos).is_valid()
                rows = rows if pc.all(stays).as_py() else rows.filter(stays)
            if taken_down:
                rows = rows.filter(pc.invert(among(rows["key"], taken_down)))
            draft.add(rows, before.published, before.unpublished, new)

        for span in self._spans():
            add(span)
        return draft

    def _work_table(self, known: KnownRows, span: Span, photos: pa.Table) -> pa.Table:
        rows = known.within(span, photos).rows
        rows = self._compare(rows.filter(among(rows["key"], photos["key"])), photos)
        return work_table(photos, rows, self.wanted.overrides)

    def _spans(self) -> list[Span]:
        parts = [*self._published, *self._journal.earlier_parts, *self._journal.parts]
        sizes = len(self.settings.outputs)
        return [piece for span in spans_over(parts) for piece in self.listing.split(span, sizes)]

    def _known_rows(self, schema: pa.Schema) -> KnownRows:
        parts = self._published, self._journal.earlier_parts
        return KnownRows(self.dest, *parts, self._claimed, self._between, self.wanted, schema)

    def _count(self, span: Span, photos: pa.Table, known: SpanRows) -> None:
        counts, rows = self.counts, known.rows
        self.changes_rows |= known.is_changed
        counts.known += count_photos(rows) + len(known.gone)
        counts.relabelled += known.relabelled
        counts.removed += known.taken_down
        counts.overridden += len(pc.unique(rows["key"].filter(rows["override"].is_valid())))
        indices = photo_indices(rows, photos)
        is_listed, at = indices.is_valid(), indices.drop_null().to_numpy()
        unlisted = pc.unique(rows["key"].filter(pc.invert(is_listed)))
        if self.settings.limit is None:
            self._removed += [unlisted, known.gone]
            counts.removed += len(unlisted) + len(known.gone)
            self.changes_rows |= len(unlisted) > 0
        else:
            counts.unlisted += len(unlisted)

        rows = self._compare(rows.filter(is_listed) if len(unlisted) else rows, photos)

        def rows_per_photo(column: pa.ChunkedArray | None = None) -> np.ndarray:
            return np.bincount(at if column is None else at[column.to_numpy()], None, len(photos))

        readable = ~photos["archived"].fill_null(False).to_numpy()
        is_known, same_version = rows_per_photo() > 0, rows_per_photo(rows["same_version"]) > 0
        met, required = photos["conditions"].to_numpy(), self.settings.required_bits
        sizes = sum(met & np.uint64(bits) == bits for bits in map(required, self.settings.outputs))
        unchanged = rows_per_photo(rows["is_current"]) == sizes
        counts.archived += int((~readable).sum())
        counts.new += int((readable & ~is_known).sum())
        counts.replaced += int((readable & is_known & ~same_version).sum())
        counts.outdated += int((readable & same_version & ~unchanged).sum())
        counts.unchanged += int((readable & unchanged).sum())
        if (due := readable & ~unchanged).any():
            self._due[span] = pa.array(due)

    def _compare(self, rows: pa.Table, photos: pa.Table) -> pa.Table:
        listed = photos.select(["version", "size"]).take(photo_indices(rows, photos))
        # A list's own version does not change when a half-finished upload ends, so ask the store.
        has_failed = pc.equal(rows["error_kind"], str(ErrorKind.PHOTO))
        keys = pc.unique(rows["key"].filter(pc.and_(has_failed, listed["size"].is_null())))
        store_versions = None
        if len(keys):
            with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as requests:
                found = list(requests.map(self.source.store_version, keys.to_pylist()))
            store_versions = pc.take(pa.array(found, pa.string()), pc.index_in(rows["key"], keys))
        rows = self.wanted.compare(rows, store_versions)
        same_version = pc.equal(rows["version"], listed["version"]).fill_null(False)
        rows = replace(rows, "is_current", pc.and_(rows["is_current"], same_version))
        return rows.append_column("same_version", same_version)


def work_table(photos: pa.Table, compared_rows: pa.Table, overrides: Overrides) -> pa.Table:
    """What the stages take. Both tables are sorted by key."""
    photos = photos.append_column("earlier", _nested(compared_rows, photos))
    return photos.append_column("overrides", _nested(overrides.of(photos["key"]), photos))


def _nested(rows: pa.Table, photos: pa.Table) -> pa.ListArray:
    """A list of rows for each photo."""
    counts = np.bincount(pc.index_in(rows["key"], photos["key"]).to_numpy(), None, len(photos))
    structs = pa.StructArray.from_arrays(
        [column.combine_chunks() for column in rows.columns], rows.column_names
    )
    return pa.ListArray.from_arrays(pa.array([0, *counts.cumsum().tolist()], pa.int32()), structs)
