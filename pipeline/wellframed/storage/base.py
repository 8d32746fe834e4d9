"""The interface that a folder and a bucket share."""

import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from wellframed.storage.faults import StorageError, TooLarge

LISTING_SCHEMA = pa.schema(
    [("key", pa.string()), ("size", pa.int64()), ("version", pa.string()), ("archived", pa.bool_())]
)
# Matches the key of a file that is being written, or that a killed process left behind.
SCRATCH_PATTERN = r"(^|/)\.wellframed-[0-9a-f]{32}$"
_SLASH = re.compile("/")

SkipFolder = Callable[[str], bool]


class Entry(NamedTuple):
    size: int
    version: str  # the size with the ETag or the file's times
    archived: bool = False


class Store(ABC):
    """Files under one root, by keys like `a/b.jpg`. Picklable and thread-safe.

    Every method retries transient faults, then raises a StorageError of one line.
    """

    address: str  # absolute, and spelled one way
    is_local: bool

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.address!r})"

    def locate(self, key: str) -> str:
        """The key's full path or URL."""
        return f"{self.address.removesuffix('/')}/{key}" if key else self.address

    @property
    @abstractmethod
    def server(self) -> str:
        """Equal addresses are the same place only where this is equal too."""

    @abstractmethod
    def read(self, key: str, max_bytes: int | None = None) -> bytes:
        """Past `max_bytes`, raises TooLarge before reading."""

    @abstractmethod
    def stat(self, key: str) -> Entry | None:
        """What a listing would say of the file, or None if there is no such file."""

    @abstractmethod
    def write(
        self,
        key: str,
        data: bytes,
        *,
        content_type: str | None = None,
        cache_control: str | None = None,
        durable: bool = False,
    ) -> None:
        """Readers see all of the file or none. A `durable` one also outlives a power cut."""

    @abstractmethod
    def read_tagged(self, key: str) -> tuple[bytes, str]:
        """The bytes, and the tag that `swap` needs to replace them."""

    @abstractmethod
    def swap(self, key: str, data: bytes, tag: str | None) -> None:
        """Write if the file still has `tag`, or with None if there is no file; else Conflict."""

    @abstractmethod
    def delete(self, keys: Iterable[str]) -> None:
        """A key that is already gone is no error."""

    @abstractmethod
    def list(
        self, folder: str = "", *, exclude: Sequence[str] = (), skip: SkipFolder | None = None
    ) -> Generator[pa.RecordBatch, None, None]:
        """Every file below `folder`, once, in any order, as batches of LISTING_SCHEMA.

        Keys start at the store's root. `exclude` holds the addresses of folders to leave out.
        `skip` is asked about folders' keys. Where it is true, the store saves what
        work it can, and lists at least one key that starts with the folder's key and a slash.
        The listing advances only as it is consumed, and raises if any part of it fails.
        """

    @abstractmethod
    def folders(self, folder: str = "") -> Sequence[str]:
        """The sorted names of the folders directly in `folder`."""

    @abstractmethod
    def exists(self) -> bool:
        """Whether the root folder, or the bucket, is there."""

    @abstractmethod
    def check_reachable(self) -> None:
        """Fail within seconds, not the whole retry time, where no server answers."""

    @abstractmethod
    def check_writable(self, *, swaps: bool = True) -> None:
        """Write and delete a file. With `swaps`, also check that `swap` can be relied on."""

    @abstractmethod
    def sweep_scratch(self, folders: Iterable[str] = ()) -> int:
        """Delete the scratch files of killed writers, and return how many there were.

        It reads only the root, and does no harm to a writer at work. `folders` are searched in
        full: version 0.1 left its scratch files beside their targets.
        """

    def _check_inside(self, key: str) -> None:
        if "\0" in key or not {"", ".", ".."}.isdisjoint(key.split("/")):
            raise StorageError(f"{key!r} does not name a file inside {self.address}")

    def _check_size(self, size: int, max_bytes: int | None) -> None:
        if max_bytes is not None and size > max_bytes:
            raise TooLarge(f"the file has {size:,} bytes, over the limit of {max_bytes:,}")


def scratch_name() -> str:
    return f".wellframed-{uuid.uuid4().hex}"


def is_scratch(key: str) -> bool:
    return re.search(SCRATCH_PATTERN, key) is not None


def folders_of(key: str, start: int = 0) -> list[str]:
    """The folders on the way to a key that end at or after `start`: `a` and `a/b` for `a/b/c`."""
    return [key[: slash.start()] for slash in _SLASH.finditer(key, start)]


def printable(address: str) -> str:
    """An address for a one-line message: a key may hold a line break."""
    return address if address.isprintable() else repr(address)
