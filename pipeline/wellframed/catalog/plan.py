"""Compare the listing with the rows that DEST has, in Arrow, and find the photos to do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.catalog.rows import among, columns, count_photos, latest, look_up, same, without
from wellframed.catalog.spans import Listing, PartReader, Span, spans_over
from wellframed.manifest.schema import SCHEMA, STALE, SUSPENDED, ErrorKind
from wellframed.manifest.snapshot import Part
from wellframed.overrides.stored import Overrides
from wellframed.stages.job import Job

_COMPARED = columns(
    *("key", "id", "rendition", "version", "error_kind", "model", "settings"),
    *("thumbnail", "target", "override", "checksum", "saliency_map"),
)


@dataclass
class PlanCounts:
    """Of photos. The first four add up to the listing."""

    new: int = 0
    replaced: int = 0  # the version differs
    outdated: int = 0  # the same version, but other settings or overrides, or an error to try again
    unchanged: int = 0
    known: int = 0  # in DEST before this run
    unlisted: int = 0  # known, and not in a listing that `limit` cut short
    removed: int = 0  # known, and gone from a whole listing
    relabelled: int = 0  # the list gives it another id
    overridden: int = 0  # known, and with an override in force or suspended before this run

    @property
    def to_do(self) -> int:
        return self.new + self.replaced + self.outdated


@dataclass
class Plan:
    job: Job
    listing: Listing
    parts: Sequence[Part]  # the manifest's, then the journal's: later rows win
    overrides: Overrides
    counts: PlanCounts = field(default_factory=PlanCounts)
    due: dict[Span, pa.Array] = field(default_factory=dict)  # a mask over each span's photos

    def work(self) -> Iterator[pa.Table]:
        """The photos to do, by key, each with its earlier rows (`known`) and its `overrides`."""
        reader = PartReader(self.job.dest, self.parts, SCHEMA)
        for span, due in self.due.items():
            photos = self.listing.within(span).filter(due)
            rows = reader.within(span)
            rows = latest(rows.filter(among(rows["key"], photos["key"])))
            overrides = _nested(self.overrides.of(photos["key"]), photos)
            photos = photos.append_column("known", _nested(rows, photos))
            yield photos.append_column("overrides", overrides)

    def may_lose_thumbnails(self) -> bool:
        """Whether a run that renders nothing may choose again a crop that has a thumbnail."""
        if self.job.settings.render:
            return False
        is_made = pc.field("rendition").isin(list(self.job.settings.renditions))
        for photos in self.work():
            rows = pa.Table.from_struct_array(pc.list_flatten(photos["known"]))
            live = rows.filter(is_made & pc.field("thumbnail").is_valid())
            kept = live.filter(pc.equal(live["version"], look_up(live, photos, "version")))
            is_stale = pc.any(among(pc.list_flatten(kept["flags"]), [STALE])).as_py()
            same_crop = same(_in_force(kept["override"]), _in_force(self.overrides.for_rows(kept)))
            if is_stale or len(kept.filter(same_crop).filter(_fits(self.job))) < len(live):
                return True
        return False


def make_plan(
    job: Job, listing: Listing, parts: Sequence[Part], overrides: Overrides, *, retry_errors: bool
) -> Plan:
    plan = Plan(job, listing, parts, overrides)
    counts, renditions = plan.counts, job.settings.renditions
    reader = PartReader(job.dest, parts, _COMPARED)
    for span in spans_over(parts, listing.marks(len(renditions))):
        photos, rows = listing.within(span), latest(reader.within(span))
        counts.known += count_photos(rows)
        counts.overridden += len(pc.unique(rows["key"].filter(rows["override"].is_valid())))
        missing = count_photos(without(rows.select(["key"]), "key", photos))
        if job.settings.limit is None:
            counts.removed += missing
        else:
            counts.unlisted += missing
        rows = rows.filter(among(rows["key"], photos["key"]))
        same_id = same(rows["id"], look_up(rows, photos, "id"))
        counts.relabelled += count_photos(rows.filter(pc.invert(same_id)))

        known = _rows_per_photo(rows, photos) > 0
        rows = rows.filter(pc.equal(rows["version"], look_up(rows, photos, "version")))
        same_version = _rows_per_photo(rows, photos) > 0
        rows = rows.append_column("obeys", same(rows["override"], overrides.for_rows(rows)))
        standing = rows.filter(_stands(job, retry_errors))
        unchanged = _rows_per_photo(standing, photos) == len(renditions)
        counts.new += int((~known).sum())
        counts.replaced += int((known & ~same_version).sum())
        counts.outdated += int((same_version & ~unchanged).sum())
        counts.unchanged += int(unchanged.sum())
        if not unchanged.all():
            plan.due[span] = pa.array(~unchanged)
    return plan


def _rows_per_photo(rows: pa.Table, photos: pa.Table) -> np.ndarray:
    positions = pc.index_in(rows["key"], photos["key"]).to_numpy()
    return np.bincount(positions, minlength=len(photos))


def _nested(rows: pa.Table, photos: pa.Table) -> pa.ListArray:
    """A list of rows for each photo. Both are sorted by key."""
    offsets = np.concatenate([[0], _rows_per_photo(rows, photos).cumsum()])
    structs = pa.StructArray.from_arrays(
        [column.combine_chunks() for column in rows.columns], rows.column_names
    )
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), structs)


def _in_force(overrides: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(overrides, SUSPENDED), None, overrides)


def _fits(job: Job) -> pc.Expression:
    """Whether a row was made by a model that stands, for its rendition as that now is."""
    column, settings = pc.field, job.settings
    fits = []
    for name, rendition in settings.renditions.items():
        if settings.render:
            fit = (column("settings") == job.identities[name]) & column("thumbnail").is_valid()
        else:
            fit = column("target") == rendition.target_name
        fits.append((column("rendition") == name) & fit)
    return reduce(pc.Expression.__or__, fits) & column("model").isin(job.recipe.standing_models)


def _stands(job: Job, retry_errors: bool) -> pc.Expression:
    """Whether a row of the listed version needs no work. `order_for` then finds which work."""
    column, settings = pc.field, job.settings
    good = _fits(job) & column("obeys") & column("error_kind").is_null()
    if settings.maps:
        good &= column("saliency_map").is_valid()
    if retry_errors:
        return good
    remembered = column("error_kind") == str(ErrorKind.PHOTO)
    return good | (remembered & column("rendition").isin(list(settings.renditions)))
