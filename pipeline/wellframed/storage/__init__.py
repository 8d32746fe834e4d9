"""One interface over a local folder and an S3 bucket."""

import os
import re

from wellframed.settings import S3Access
from wellframed.storage.base import LISTING_SCHEMA, Entry, Store
from wellframed.storage.faults import (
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
    "Conflict",
    "Denied",
    "Entry",
    "NotFound",
    "StorageError",
    "Store",
    "TooLarge",
    "Unavailable",
    "open_parent",
    "open_store",
    "read_file",
]

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+]+):/")


def open_store(address: str | os.PathLike[str], access: S3Access | None = None) -> Store:
    """The store at a path or at `s3://bucket/prefix`. It need not exist yet."""
    address = os.fspath(address)
    if not address.strip():  # an unset shell variable must not mean the current folder
        raise StorageError("the address is empty: give a path or s3://bucket/prefix")
    scheme = _SCHEME.match(address)
    if not scheme:
        return FolderStore(address)
    if not address.lower().startswith("s3://"):
        # The address itself is not shown, as a URL may hold a password or a signature.
        raise StorageError(f"cannot open a {scheme[0]} address: give a path or s3://bucket/prefix")
    from wellframed.storage.s3 import S3Store  # boto3 is slow to import

    bucket, _, prefix = address[len("s3://") :].partition("/")
    return S3Store(bucket, prefix, access or S3Access())


def open_parent(
    address: str | os.PathLike[str], access: S3Access | None = None
) -> tuple[Store, str]:
    """The store that holds the one file at `address`, and that file's key."""
    address = os.fspath(address)
    if address.lower().startswith("s3://"):
        bucket, _, key = address[len("s3://") :].partition("/")
        # A store's own prefix cannot end in a slash, which `a//b.jpg` would need.
        prefix, _, key = ("", "", key) if "//" in f"/{key}" else key.rpartition("/")
        return open_store(f"s3://{bucket}/{prefix}", access), key
    folder, name = os.path.split(address)
    return open_store(address if _SCHEME.match(address) else folder or ".", access), key_of(name)


def read_file(address: str, access: S3Access | None = None) -> bytes:
    """The one file at a path or an s3:// address."""
    store, key = open_parent(address, access)
    return store.read(key)
