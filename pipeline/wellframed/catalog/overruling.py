"""A run's own import of overrides. It has SOURCE at hand, so they may name photos that are new."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from wellframed.catalog.spans import Listing
from wellframed.errors import PhotoError
from wellframed.manifest.snapshot import Snapshot
from wellframed.overrides.changes import Changes, plan_import
from wellframed.overrides.seen import Seen, Sightings, seen_in_manifest
from wellframed.overrides.table import Edits
from wellframed.photos import Photo
from wellframed.stages.job import Job
from wellframed.stages.task import checksum_of
from wellframed.storage import StorageError

_READERS = 8


def plan_run_import(
    edits: Edits, stored: pa.Table, job: Job, before: Snapshot | None, listing: Listing
) -> Changes:
    def read(key: str) -> Seen | str:
        try:
            data = job.source.read(key)
            return Seen(checksum_of(data), Photo(data, limits=job.settings.limits).size)
        except (PhotoError, StorageError) as error:
            return str(error)

    def look_at(keys: set[str]) -> Sightings:
        photos = seen_in_manifest(job.dest, before, keys)
        unseen = [key for key in keys if not isinstance(photos.get(key), Seen)]
        if unseen and job.settings.limit is None:
            unseen = listing.holding(pa.array(unseen, pa.string()))
        with ThreadPoolExecutor(_READERS) as readers:
            return photos | dict(zip(unseen, readers.map(read, unseen), strict=True))

    return plan_import(edits, stored, job.settings.renditions, look_at)
