"""A SOURCE that is a folder, a bucket prefix or one photo."""

from contextlib import closing, suppress
from pathlib import Path

import pyarrow as pa

from wellframed.errors import WellframedError
from wellframed.layout import OUTPUT_FOLDERS
from wellframed.settings import CropSettings
from wellframed.sources.base import PHOTO_SCHEMA, Batches, ListingCounts, Source
from wellframed.sources.patterns import NameFilter
from wellframed.storage import NotFound, Store, open_store


class FolderSource(Source):
    def __init__(self, store: Store, settings: CropSettings, dest: Store | None) -> None:
        names = NameFilter(store.address, settings.include, settings.exclude, skips_hidden=True)
        super().__init__(store, "", settings, names)
        self._exclude: list[str] = []
        if dest and dest.server == store.server:
            # On disk this follows links, as `thumbnails` may lead to another disk.
            outputs = [open_store(dest.locate(name)).address for name in OUTPUT_FOLDERS]
            if _is_same(store, dest) or any(_is_inside(store.address, one) for one in outputs):
                raise WellframedError(
                    f"the output would mix with the photos in {store.address}:"
                    " give DEST a folder of its own"
                )
            self._exclude = outputs
            if not _is_inside(store.address, dest.address):
                self._exclude.append(dest.address)

    def check_exists(self) -> None:
        with closing(self._listing()) as listing:
            if next(listing, None) is None and not self.is_local:
                raise NotFound(f"there is nothing at {self.address}")

    def _files(self, counts: ListingCounts) -> Batches:
        with closing(self._listing()) as listing:
            for files in listing:
                files = files.add_column(3, "id", pa.nulls(len(files), pa.string()))
                yield files.append_column("conditions", pa.array(self.conditions(files["key"])))

    def _listing(self) -> Batches:
        return self._store.list(exclude=self._exclude, skip=self._names.skips)


class SinglePhoto(Source):
    def __init__(self, store: Store, name: str, settings: CropSettings) -> None:
        super().__init__(store, name, settings, NameFilter("", (), (), skips_hidden=False))
        self._name = name

    def _files(self, counts: ListingCounts) -> Batches:
        entry = self._store.stat(self._name)
        if entry is None:
            raise NotFound(f"there is nothing at {self.address}")
        [conditions] = self.conditions(pa.array([self._name]))
        photo = {"key": self._name, "conditions": conditions, **entry._asdict()}
        yield pa.RecordBatch.from_pylist([photo], PHOTO_SCHEMA)


def _is_same(one: Store, other: Store) -> bool:
    """A disk that ignores letter case has many spellings for a folder."""
    with suppress(OSError):
        if one.is_local and Path(one.address).samefile(other.address):
            return True
    return one.address == other.address


def _is_inside(address: str, folder: str) -> bool:
    return f"{address}/".startswith(f"{folder}/")
