"""From what the user typed as SOURCE to the photos to do."""

import os
from contextlib import suppress
from pathlib import PurePosixPath

from wellframed.errors import WellframedError
from wellframed.settings import CropSettings
from wellframed.sources.base import PHOTO_SCHEMA, ListingCounts, Source
from wellframed.sources.listed import LIST_SUFFIXES, ListSource
from wellframed.sources.stored import FolderSource, SinglePhoto
from wellframed.storage import Denied, Store, open_parent, open_store

__all__ = ["PHOTO_SCHEMA", "ListingCounts", "Source", "open_source"]

_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def open_source(
    address: str | os.PathLike[str],
    settings: CropSettings,
    dest: Store | None = None,
    *,
    check: bool = True,
) -> Source:
    """A folder, a bucket prefix, one photo or a list. What lies in `dest` is never input.

    With `check`, it lists the start of a folder or prefix, and refuses one that does not exist.
    """
    store = open_store(address, settings.source)
    store.check_reachable()
    parent, name = open_parent(address, settings.source)
    if _is_file(parent, name):
        suffix = PurePosixPath(name).suffix.lower()
        if suffix in _WORKBOOKS:
            raise WellframedError(f"{parent.locate(name)} is a workbook: save the list as CSV")
        if suffix in LIST_SUFFIXES:
            return ListSource(parent, name, settings, dest)
        return SinglePhoto(parent, name, settings)
    source = FolderSource(store, settings, dest)
    if check:
        source.check_exists()
    return source


def _is_file(store: Store, key: str) -> bool:
    if PurePosixPath(key).name in ("", "..") or key.endswith("/"):
        return False
    with suppress(Denied):  # a role that may read only `photos/*` is denied `photos` itself
        entry = store.stat(key)
        return entry is not None and (store.is_local or entry.size > 0)  # empty: a folder marker
    return False
