"""A run's own import of overrides. It has SOURCE at hand, so they may name photos that are new."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from wellframed.errors import PhotoError
from wellframed.manifest.schema import checksum_of
from wellframed.manifest.snapshot import Snapshot
from wellframed.overrides.changes import Changes, plan_import
from wellframed.overrides.known_photos import KnownPhoto, KnownPhotos, photos_in_manifest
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

    return plan_import(edits, stored, job.settings.outputs, find_photos)
