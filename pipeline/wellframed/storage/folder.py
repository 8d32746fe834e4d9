"""A store on a local or mounted disk."""

import hashlib
import itertools
import os
import re
import stat
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

from wellframed.storage.base import (
    LISTING_SCHEMA,
    Entry,
    SkipFolder,
    Store,
    is_scratch,
    printable,
    scratch_name,
)
from wellframed.storage.faults import Conflict, NotFound
from wellframed.storage.folder_faults import explained, with_retries
from wellframed.storage.folder_listing import status_of, walk
from wellframed.storage.folder_writing import sweep, write_atomically

_BATCH_ROWS = 1000
_LOCK = ".wellframed-lock"

# Arrow holds only UTF-8, and old archives have names that are not. A key spells such a byte
# as `//xE9`, which no real path holds.
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_SPELLED_BYTE = re.compile("//x([89A-F][0-9A-F])")


class FolderStore(Store):
    is_local = True

    def __init__(self, folder: str) -> None:
        # Path.expanduser would raise on a folder named like `~old`.
        self._root = Path(os.path.realpath(os.path.expanduser(folder)))  # noqa: PTH111
        self.address = str(self._root)

    @property
    def server(self) -> str:
        return ""

    def read(self, key: str, max_bytes: int | None = None) -> bytes:
        path = self._path(key)

        def attempt() -> bytes:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):  # opening a pipe would block for ever
                raise NotFound(f"cannot read {printable(str(path))}: it is not a file")
            self._check_size(status.st_size, max_bytes)
            return path.read_bytes()

        return with_retries("read", path, attempt)

    def stat(self, key: str) -> Entry | None:
        path = self._path(key)
        try:
            status = with_retries("read", path, partial(status_of, path))
        except NotFound:
            return None
        is_file = stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)
        return Entry(status.st_size, _version(status)) if is_file else None

    def write(
        self,
        key: str,
        data: bytes,
        *,
        content_type: str | None = None,
        cache_control: str | None = None,
        durable: bool = False,
    ) -> None:
        path = self._path(key)
        with_retries(
            "write to", path.parent, partial(write_atomically, self._root, path, data, durable)
        )

    def read_tagged(self, key: str) -> tuple[bytes, str]:
        data = self.read(key)
        return data, hashlib.sha256(data).hexdigest()

    def swap(self, key: str, data: bytes, tag: str | None) -> None:
        path = self._path(key)
        # The system drops the lock when its holder dies, so a killed run blocks nobody.
        with explained("write to", path.parent), FileLock(self._root / _LOCK):
            try:
                current = self.read_tagged(key)[1]
            except NotFound:
                current = None
            if current != tag:
                raise Conflict(f"another writer changed {path}")
            self.write(key, data, durable=True)

    def delete(self, keys: Iterable[str]) -> None:
        for path in map(self._path, keys):
            with suppress(NotFound):
                with_retries("delete", path, path.unlink)
            with suppress(OSError):  # as in a bucket, a folder goes with its last file
                for parent in itertools.takewhile(self._root.__ne__, path.parents):
                    parent.rmdir()

    def list(
        self, folder: str = "", *, exclude: Sequence[str] = (), skip: SkipFolder | None = None
    ) -> Generator[pa.RecordBatch, None, None]:
        top = self._path(folder.removesuffix("/")) if folder else self._root
        root_length = len(self.locate("_")) - 1
        lock = self.locate(_LOCK)

        def is_skipped(path: str) -> bool:
            return skip is not None and skip(key_of(path[root_length:]))

        files = (file for file in walk(str(top), exclude, is_skipped) if file[0] != lock)
        while chunk := [*itertools.islice(files, _BATCH_ROWS)]:
            columns = [
                [key_of(path[root_length:]) for path, _ in chunk],
                [status.st_size for _, status in chunk],
                [_version(status) for _, status in chunk],
                pa.repeat(False, len(chunk)),
            ]
            yield pa.record_batch(columns, schema=LISTING_SCHEMA)
        if not folder:  # a root that is missing, or went away meanwhile, must not look empty
            with_retries("list", top, lambda: os.scandir(top).close())

    def folders(self, folder: str = "") -> Sequence[str]:
        top = self._path(folder.removesuffix("/")) if folder else self._root
        try:
            return with_retries(
                "list", top, lambda: sorted(path.name for path in top.iterdir() if path.is_dir())
            )
        except NotFound:
            return []

    def exists(self) -> bool:
        return self._root.is_dir()

    def check_reachable(self) -> None:
        """A disk has no server to wait for."""

    def check_writable(self, *, swaps: bool = True) -> None:
        probe = scratch_name()
        self.write(probe, b"")
        self.delete([probe])

    def sweep_scratch(self, folders: Iterable[str] = ()) -> int:
        beside_targets = [
            key
            for folder in folders
            for batch in self.list(folder)
            for key in batch["key"].to_pylist()
            if is_scratch(key)
        ]
        self.delete(beside_targets)
        return len(beside_targets) + with_retries("clean", self._root, partial(sweep, self._root))

    def _path(self, key: str) -> Path:
        name = _SPELLED_BYTE.sub(lambda byte: chr(0xDC00 + int(byte[1], 16)), key)
        self._check_inside(name.replace(os.sep, "/"))
        return self._root / os.fsdecode(name.encode(errors="surrogateescape"))


def key_of(path: str) -> str:
    if path.isascii():
        return path
    name = os.fsencode(path).decode(errors="surrogateescape")  # the same key in every locale
    return _STRAY_BYTE.sub(lambda byte: f"//x{ord(byte[0]) - 0xDC00:X}", name)


def _version(status: os.stat_result) -> str:
    """With the change time, as `cp -p` can replace a file by one of the same size and date."""
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
