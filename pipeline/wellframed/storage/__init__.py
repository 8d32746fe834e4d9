"""One interface over a local folder and a cloud bucket. Only this package knows URL schemes."""

import os
from importlib import import_module

from wellframed.settings import S3Access
from wellframed.storage.addresses import EXPECTED, is_url, join_address, split_url, without_scheme
from wellframed.storage.base import (
    LISTING_SCHEMA,
    SCRATCH_PATTERN,
    Entry,
    Store,
    is_scratch,
    printable,
)
from wellframed.storage.bucket import BucketStore
from wellframed.storage.faults import (
    Archived,
    BadCredentials,
    Conflict,
    Denied,
    NotFound,
    StorageError,
    TooLarge,
    Unavailable,
)
from wellframed.storage.folder import FolderStore, key_of

__all__ = [
    "LISTING_SCHEMA",
    "SCRATCH_PATTERN",
    "Archived",
    "BadCredentials",
    "Conflict",
    "Denied",
    "Entry",
    "NotFound",
    "StorageError",
    "Store",
    "TooLarge",
    "Unavailable",
    "is_scratch",
    "is_url",
    "join_address",
    "open_parent",
    "open_store",
    "printable",
    "read_file",
    "without_scheme",
]

# Each scheme's module, class and extra. They are imported on first use, as the SDKs load slowly.
_STORES = {
    "s3": ("s3", "S3Store", None),
    "gs": ("gcs", "GcsStore", "gcs"),
    "az": ("azure_blob", "AzureStore", "azure"),
}


def open_store(address: str | os.PathLike[str], access: S3Access | None = None) -> Store:
    """The store at a path or at a bucket's URL. It need not exist yet."""
    address = os.fspath(address)
    if not address.strip():  # an unset shell variable must not mean the current folder
        raise StorageError(f"the address is empty: give {EXPECTED}")
    if not is_url(address):
        return FolderStore(address)
    if not (url := split_url(address)):
        # The address itself is not shown, as a URL may hold a password or a signature.
        scheme = address.partition(":")[0]
        raise StorageError(f"cannot open this {scheme}: address: give {EXPECTED}, with no password")
    scheme = url[0].partition(":")[0]
    module, name, extra = _STORES[scheme]
    try:
        kind: type[BucketStore] = getattr(import_module(f"{__name__}.{module}"), name)
    except ImportError as error:
        if extra is None:
            raise
        advice = f"install wellframed with its extra, as in `pip install '.[{extra}]'`"
        raise StorageError(f"{scheme}:// needs another package: {advice}") from error
    return kind(*url, access or S3Access())


def open_parent(
    address: str | os.PathLike[str], access: S3Access | None = None
) -> tuple[Store, str]:
    """The store that holds the one file at `address`, and that file's key."""
    address = os.fspath(address)
    if url := split_url(address):
        bucket, key = url
        # A store's own prefix cannot end in a slash, which `a//b.jpg` would need.
        prefix, _, key = ("", "", key) if "//" in f"/{key}" else key.rpartition("/")
        return open_store(f"{bucket}/{prefix}", access), key
    folder, name = os.path.split(address)
    return open_store(address if is_url(address) else folder or ".", access), key_of(name)


def read_file(address: str, access: S3Access | None = None) -> bytes:
    """The one file at a path or a URL."""
    store, key = open_parent(address, access)
    return store.read(key)
