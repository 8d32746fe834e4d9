"""What every kind of SOURCE gives the job."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wellframed.errors import PhotoError, WellframedError
from wellframed.settings import CropSettings
from wellframed.sources import outputs
from wellframed.sources.conditions import Column, conditions_met, no_columns
from wellframed.sources.kinds import is_raw, is_skipped
from wellframed.sources.patterns import NameFilter
from wellframed.storage import (
    Denied,
    Entry,
    NotFound,
    Store,
    TooLarge,
    is_url,
    open_store,
    printable,
)
from wellframed.storage.mounts import find_unmounted

PHOTO_SCHEMA = pa.schema(
    [
        ("key", pa.string()),  # unique in the source
        ("size", pa.int64()),  # null where the store has not been asked, or has no answer
        ("version", pa.string()),  # changes when the photo does
        ("id", pa.string()),  # a list's own, with ID_SEPARATOR between several; otherwise null
        ("archived", pa.bool_()),  # known to need restoring before it can be read
        ("conditions", pa.uint64()),  # see `CropSettings.condition_bits`
    ]
)

Batches = Generator[pa.RecordBatch, None, None]


@dataclass
class ListingCounts:
    skipped: int = 0  # files that are left out; a folder that is left out whole counts once
    unsupported: int = 0  # camera RAW


class Source(ABC):
    """Small and picklable: the driver lists it, and workers read from it."""

    def __init__(self, store: Store, name: str, settings: CropSettings, names: NameFilter) -> None:
        self.address = store.locate(name)
        self.is_local = store.is_local
        self._store = store
        self._settings = settings
        self._names = names
        self.pattern_root = names.root

    def photos(self, counts: ListingCounts, limit: int | None = None) -> Batches:
        """Batches of PHOTO_SCHEMA, in any order. `counts` grows as they are consumed."""
        wanted = limit
        select = partial(self._select, counts, self._output_finder(), set())
        with closing(self._files(counts)) as batches:
            for files in batches:
                is_photo = select(files["key"])
                photos = files.filter(is_photo) if is_photo.false_count else files  # spares a copy
                photos = self._with_a_size(photos, counts)
                if photos := photos.slice(0, wanted):
                    yield self._complete(photos)
                if wanted is not None and (wanted := wanted - len(photos)) <= 0:
                    return

    def stat(self, key: str) -> Entry | None:
        """One photo's size and version, with no listing. Refuses a key that a run would skip."""
        is_photo = self._select(ListingCounts(), self._output_finder(), set(), pa.array([key]))
        if not is_photo[0].as_py():
            raise WellframedError(f"{printable(key)} is not a photo that a run would take")
        store, name = self._find(key)
        return store.stat(name)

    def list_version(self) -> str | None:
        """The version of the list's own file; None if SOURCE is no list."""
        return None

    def conditions(self, keys: pa.Array, column: Column = no_columns) -> NDArray[np.uint64]:
        return conditions_met(keys, column, self._settings, self.pattern_root)

    def store_version(self, key: str) -> str | None:
        """The store's own version of a listed photo; None if it is missing or denied."""
        with suppress(Denied, NotFound):
            store, name = self._find(key)
            return entry.version if (entry := store.stat(name)) else None
        return None

    def read(self, key: str) -> bytes:
        """A listed photo's bytes. A StorageError says nothing about the photo itself."""
        store, name = self._find(key)
        try:
            return store.read(name, self._settings.limits.max_bytes)
        except TooLarge as error:
            raise PhotoError(f"{error} (limits.max_bytes)") from None

    def locate(self, key: str) -> str:
        """A listed photo's absolute path or URL."""
        store, name = self._find(key)
        return store.locate(name)

    def absent(self, photos: pa.Table) -> pa.Array:
        """The keys that the store lacks, of those `photos` for which a list gave the version."""
        return pa.array([], pa.string())

    def unmounted_folder(self, missing_keys: pa.Array | pa.ChunkedArray) -> str | None:
        """A folder whose disk seems to be away, if that could be why these photos are missing."""
        folders = pc.replace_substring_regex(missing_keys, "[^/]+$", "")
        missing: Counter[Path] = Counter()
        for folder in pc.value_counts(folders).to_pylist():
            if not is_url(address := self._address_of(folder["values"])):
                missing[Path(address)] += folder["counts"]
        found = find_unmounted(missing) if missing else None
        return str(found) if found else None

    @abstractmethod
    def _files(self, counts: ListingCounts) -> Batches:
        """Every file, photo or not, as batches of PHOTO_SCHEMA."""

    def _complete(self, photos: pa.RecordBatch) -> pa.RecordBatch:
        """Fill in what is too costly to find for files that will not be used."""
        return photos

    def _find(self, key: str) -> tuple[Store, str]:
        return self._store, key

    def _address_of(self, key: str) -> str:
        """Like `locate`, but for folders too, and with links left as they are."""
        return self._store.locate(key) if key else f"{self._store.address}/"

    def _output_finder(self) -> outputs.OutputFinder:
        open_folder = partial(open_store, access=self._settings.source)
        return outputs.OutputFinder(self.address, self._address_of, open_folder)

    def _with_a_size(self, photos: pa.RecordBatch, counts: ListingCounts) -> pa.RecordBatch:
        required = {self._settings.required_bits(name) for name in self._settings.outputs}
        if 0 in required:
            return photos
        met = photos["conditions"].to_numpy()
        has_one = np.any([met & np.uint64(bits) == bits for bits in required], axis=0)
        counts.skipped += len(photos) - int(has_one.sum())
        return photos.filter(has_one)

    def _select(
        self, counts: ListingCounts, finder: outputs.OutputFinder, seen: set[str], keys: pa.Array
    ) -> pa.BooleanArray:
        """Which keys are photos. The others are counted, unless their folder has been `seen`."""

        def is_left_out(key: str) -> bool:
            if (part := self._names.skipped_part(key)) is None:
                return finder.is_output(key)
            if part in seen:
                counts.skipped -= 1
            elif part != key:
                seen.add(part)
            return True

        # Arrow finds the few keys that need a closer look.
        pattern = f"{self._names.candidates}|{outputs.CANDIDATES}"
        left_out = pc.match_substring_regex(keys, pattern, ignore_case=True)
        if left_out.true_count:
            answers = [is_left_out(key) for key in keys.filter(left_out).to_pylist()]
            left_out = pc.replace_with_mask(left_out, left_out, pa.array(answers))
        kept = pc.and_not(self._names.is_included(keys), pc.or_(left_out, is_skipped(keys)))
        photos = pc.and_not(kept, is_raw(keys))
        counts.skipped += kept.false_count
        counts.unsupported += kept.true_count - photos.true_count
        return photos
