"""Compare the listing with the rows that DEST has, in Arrow, and find the photos to do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.catalog.rows import among, columns, count_photos, latest, look_up, same, without
from wellframed.catalog.spans import Listing, PartReader, Span, spans_over
from wellframed.manifest.record import Part
from wellframed.manifest.schema import SCHEMA, STALE, ErrorKind
from wellframed.stages.job import Job

_COMPARED = columns(
    *("key", "id", "rendition", "version", "error_kind", "model", "settings"),
    *("thumbnail", "thumbnail_width", "thumbnail_height", "saliency_map"),
)


@dataclass
class PlanCounts:
    """Of photos. The first four add up to the listing."""

    new: int = 0
    replaced: int = 0  # the version differs
    outdated: int = 0  # the same version, but other settings or an error to try again
    unchanged: int = 0
    known: int = 0  # in DEST before this run
    unlisted: int = 0  # known, and not in a listing that `limit` cut short
    removed: int = 0  # known, and gone from a whole listing
    relabelled: int = 0  # the list gives it another id

    @property
    def to_do(self) -> int:
        return self.new + self.replaced + self.outdated


@dataclass
class Plan:
    job: Job
    listing: Listing
    parts: Sequence[Part]  # the manifest's, then the journal's: later rows win
    counts: PlanCounts = field(default_factory=PlanCounts)
    due: dict[Span, pa.Array] = field(default_factory=dict)  # a mask over each span's photos

    def work(self) -> Iterator[pa.Table]:
        """The photos to do, by key, each with its earlier rows in the column `known`."""
        reader = PartReader(self.job.dest, self.parts, SCHEMA)
        for span, due in self.due.items():
            photos = self.listing.within(span).filter(due)
            rows = reader.within(span)
            rows = latest(rows.filter(among(rows["key"], photos["key"])))
            offsets = np.concatenate([[0], _rows_per_photo(rows, photos).cumsum()])
            structs = pa.StructArray.from_arrays(
                [column.combine_chunks() for column in rows.columns], rows.column_names
            )
            known = pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), structs)
            yield photos.append_column("known", known)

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
            if is_stale or len(kept.filter(_fits(self.job))) < len(live):
                return True
        return False


def make_plan(job: Job, listing: Listing, parts: Sequence[Part], *, retry_errors: bool) -> Plan:
    plan = Plan(job, listing, parts)
    counts, renditions = plan.counts, job.settings.renditions
    reader = PartReader(job.dest, parts, _COMPARED)
    for span in spans_over(parts, listing.marks(len(renditions))):
        photos, rows = listing.within(span), latest(reader.within(span))
        counts.known += count_photos(rows)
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


def _fits(job: Job) -> pc.Expression:
    """Whether a row was made by a model that stands, for its rendition as that now is."""
    column, settings = pc.field, job.settings
    fits = []
    for name, rendition in settings.renditions.items():
        if settings.render:
            fit = (column("settings") == job.identities[name]) & column("thumbnail").is_valid()
        else:
            fit = column("thumbnail_width") == rendition.width
            fit &= column("thumbnail_height") == rendition.height
        fits.append((column("rendition") == name) & fit)
    return reduce(pc.Expression.__or__, fits) & column("model").isin(job.recipe.standing_models)


def _stands(job: Job, retry_errors: bool) -> pc.Expression:
    """Whether a row of the listed version needs no work. `order_for` then finds which work."""
    column, settings = pc.field, job.settings
    good = _fits(job) & column("error_kind").is_null()
    if settings.maps:
        good &= column("saliency_map").is_valid()
    if retry_errors:
        return good
    remembered = column("error_kind") == str(ErrorKind.PHOTO)
    return good | (remembered & column("rendition").isin(list(settings.renditions)))
