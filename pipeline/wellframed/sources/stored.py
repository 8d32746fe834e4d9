"""A SOURCE that is a folder, a bucket prefix or one photo."""

from contextlib import closing

import pyarrow as pa

from wellframed.errors import WellframedError
from wellframed.layout import OUTPUT_FOLDERS
from wellframed.settings import CropSettings
from wellframed.sources.base import PHOTO_SCHEMA, Batches, ListingCounts, Source
from wellframed.sources.kinds import LOCKED_FOLDERS
from wellframed.storage import NotFound, Store


class FolderSource(Source):
    def __init__(self, store: Store, settings: CropSettings, dest: Store | None) -> None:
        super().__init__(store, "", settings)
        self._exclude = [store.locate(name) for name in LOCKED_FOLDERS]
        if dest and dest.server == store.server:
            output = tuple(dest.locate(f"{name}/") for name in OUTPUT_FOLDERS)
            if store.address == dest.address or f"{store.address}/".startswith(output):
                raise WellframedError(
                    f"the output would mix with the photos in {store.address}:"
                    " give DEST a folder of its own"
                )
            if not store.address.startswith(f"{dest.address}/"):
                self._exclude.append(dest.address)
        with closing(store.list(exclude=self._exclude)) as listing:
            if next(listing, None) is None and not store.is_local:
                raise NotFound(f"there is nothing at {store.address}")

    def _files(self, counts: ListingCounts) -> Batches:
        with closing(self._store.list(exclude=self._exclude)) as listing:
            for files in listing:
                columns = [files["key"], files["size"], files["version"], pa.nulls(len(files))]
                yield pa.record_batch(columns, schema=PHOTO_SCHEMA)


class SinglePhoto(Source):
    def __init__(self, store: Store, name: str, settings: CropSettings) -> None:
        super().__init__(store, name, settings)
        self._name = name

    def _files(self, counts: ListingCounts) -> Batches:
        entry = self._store.stat(self._name)
        if entry is None:
            raise NotFound(f"there is nothing at {self.address}")
        yield pa.RecordBatch.from_pylist([{"key": self._name, **entry._asdict()}], PHOTO_SCHEMA)
