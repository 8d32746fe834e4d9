"""What every kind of SOURCE gives the job."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import PhotoError
from wellframed.settings import CropSettings
from wellframed.sources.kinds import is_raw, is_skipped
from wellframed.storage import Store, TooLarge

PHOTO_SCHEMA = pa.schema(
    [
        ("key", pa.string()),  # unique in the source
        ("size", pa.int64()),  # null where unknown
        ("version", pa.string()),  # changes when the photo does
        ("id", pa.string()),  # a list's own; otherwise null
    ]
)

Batches = Generator[pa.RecordBatch, None, None]


@dataclass
class ListingCounts:
    skipped: int = 0  # sidecars, system files, folder markers and a list's repeated rows
    unsupported: int = 0  # camera RAW


class Source(ABC):
    """Small and picklable: the driver lists it, and workers read from it."""

    def __init__(self, store: Store, name: str, settings: CropSettings) -> None:
        self.address = store.locate(name)
        self.is_local = store.is_local
        self._store = store
        self._settings = settings

    def photos(self, counts: ListingCounts, limit: int | None = None) -> Batches:
        """Batches of PHOTO_SCHEMA, in any order. `counts` grows as they are consumed."""
        wanted = limit
        with closing(self._files(counts)) as batches:
            for files in batches:
                skipped, raw = is_skipped(files["key"]), is_raw(files["key"])
                photos = files.filter(pc.invert(pc.or_(skipped, raw))).slice(0, wanted)
                counts.skipped += skipped.true_count
                counts.unsupported += pc.and_not(raw, skipped).true_count
                if photos:
                    yield self._complete(photos)
                if wanted is not None and (wanted := wanted - len(photos)) <= 0:
                    return

    def read(self, key: str) -> bytes:
        """A listed photo's bytes. A StorageError says nothing about the photo itself."""
        store, name = self._find(key)
        try:
            return store.read(name, self._settings.limits.max_bytes)
        except TooLarge as error:
            raise PhotoError(f"{error} (limits.max_bytes)") from None

    def locate(self, key: str) -> str:
        """A listed photo's absolute path or s3:// address."""
        store, name = self._find(key)
        return store.locate(name)

    @abstractmethod
    def _files(self, counts: ListingCounts) -> Batches:
        """Every file, photo or not, as batches of PHOTO_SCHEMA."""

    def _complete(self, photos: pa.RecordBatch) -> pa.RecordBatch:
        """Fill in what is too costly to find for files that will not be used."""
        return photos

    def _find(self, key: str) -> tuple[Store, str]:
        return self._store, key
