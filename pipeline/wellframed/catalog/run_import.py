"""A run's own import of overrides. It has SOURCE at hand, so they may name photos that are new."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pyarrow as pa

from wellframed.errors import PhotoError
from wellframed.manifest.schema import checksum_of
from wellframed.manifest.shared_ids import one_row_for_each_id
from wellframed.manifest.snapshot import Snapshot
from wellframed.manifest.spans import Span
from wellframed.overrides.changes import Changes, Lookups, plan_import
from wellframed.overrides.history import read_revisions
from wellframed.overrides.known_photos import (
    KeysById,
    KnownPhoto,
    KnownPhotos,
    keys_by_id,
    keys_in_manifest,
    photos_in_manifest,
)
from wellframed.overrides.table import Edits
from wellframed.photos import Photo
from wellframed.planning.listing import Listing
from wellframed.stages.job import Job
from wellframed.storage import StorageError

_READERS = 8


def plan_run_import(
    edits: Edits, stored: pa.Table, job: Job, before: Snapshot | None, listing: Listing
) -> Changes:
    def read(key: str) -> KnownPhoto | str:
        try:
            data = job.source.read(key)
            return KnownPhoto(checksum_of(data), Photo(data, limits=job.settings.limits).size)
        except (PhotoError, StorageError) as error:
            return str(error)

    def find_photos(keys: set[str]) -> KnownPhotos:
        photos = photos_in_manifest(job.dest, before, keys)
        new = [key for key in keys if not isinstance(photos.get(key), KnownPhoto)]
        if new and job.settings.limit is None:
            new = listing.holding(pa.array(new, pa.string()))
        with ThreadPoolExecutor(_READERS) as readers:
            return photos | dict(zip(new, readers.map(read, new), strict=True))

    def find_keys(ids: set[str]) -> KeysById:
        if not ids:
            return {}
        spans = listing.split(Span("", None), rows_per_photo=1)
        listed = keys_by_id((one_row_for_each_id(listing.within(span)) for span in spans), ids)
        if job.settings.limit is None:
            return listed
        return keys_in_manifest(job.dest, before, ids - listed.keys()) | listed

    lookups = Lookups(find_photos, find_keys, partial(read_revisions, job.dest))
    return plan_import(edits, stored, job.settings, lookups)
