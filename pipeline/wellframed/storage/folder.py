"""A store on a local or mounted disk."""

import errno
import hashlib
import itertools
import os
import re
import stat
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

from wellframed.storage.base import (
    LISTING_SCHEMA,
    SCRATCH_PREFIX,
    Entry,
    Store,
    printable,
    scratch_name,
)
from wellframed.storage.faults import (
    Conflict,
    Denied,
    NotFound,
    Result,
    StorageError,
    Unavailable,
    retry,
)

_BATCH_ROWS = 1000
_RETRY_SECONDS = 10
_FAULTS: dict[int | None, type[StorageError]] = {
    **dict.fromkeys([errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG], NotFound),
    **dict.fromkeys([errno.EACCES, errno.EPERM, errno.EROFS], Denied),
    # What network file systems and busy machines give now and then.
    **dict.fromkeys([errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.EAGAIN], Unavailable),
    **dict.fromkeys([errno.ENOTCONN, errno.EHOSTDOWN, errno.EMFILE, errno.ENFILE], Unavailable),
}

# Arrow holds only UTF-8, and old archives have names that are not. A key spells such a byte
# as `//xE9`, which no real path holds.
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_SPELLED_BYTE = re.compile("//x([89A-F][0-9A-F])")
# A dot alone does not tell: folders have names like `2024.06`.
_PHOTO_OR_SIDECAR = re.compile(
    r"\.(jpe?g|jfif|png|webp|avif|hei[cf]|tiff?|gif|bmp|dng|cr[23]|nef|arw|xmp|aae|json|txt)$",
    re.IGNORECASE,
)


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

        return _patiently("read", path, attempt)

    def stat(self, key: str) -> Entry | None:
        path = self._path(key)
        try:
            status = _patiently("read", path, path.stat)
        except NotFound:
            return None
        return Entry(status.st_size, _version(status)) if stat.S_ISREG(status.st_mode) else None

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
        _patiently("write to", path.parent, lambda: _replace(path, data, durable))

    def read_tagged(self, key: str) -> tuple[bytes, str]:
        data = self.read(key)
        return data, hashlib.sha256(data).hexdigest()

    def swap(self, key: str, data: bytes, tag: str | None) -> None:
        path = self._path(key)
        # The system drops the lock when its holder dies, so a killed run blocks nobody.
        with _explained("write to", path.parent), FileLock(self._root / f"{SCRATCH_PREFIX}lock"):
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
                _patiently("delete", path, path.unlink)
            with suppress(OSError):  # as in a bucket, a folder goes with its last file
                for parent in itertools.takewhile(self._root.__ne__, path.parents):
                    parent.rmdir()

    def list(
        self, folder: str = "", *, exclude: Sequence[str] = ()
    ) -> Generator[pa.RecordBatch, None, None]:
        top = self._path(folder.removesuffix("/")) if folder else self._root
        files = _walk(str(top), tuple(path + os.sep for path in exclude))
        root_length = len(self.locate("_")) - 1
        while chunk := [*itertools.islice(files, _BATCH_ROWS)]:
            columns = [
                [key_of(path[root_length:]) for path, _ in chunk],
                [status.st_size for _, status in chunk],
                [_version(status) for _, status in chunk],
            ]
            yield pa.record_batch(columns, schema=LISTING_SCHEMA)
        if not folder:  # a root that is missing, or went away meanwhile, must not look empty
            _patiently("list", top, lambda: os.scandir(top).close())

    def folders(self, folder: str = "") -> Sequence[str]:
        top = self._path(folder.removesuffix("/")) if folder else self._root
        try:
            return _patiently(
                "list", top, lambda: sorted(path.name for path in top.iterdir() if path.is_dir())
            )
        except NotFound:
            return []

    def check_reachable(self) -> None:
        """A disk has no server to wait for."""

    def _path(self, key: str) -> Path:
        name = _SPELLED_BYTE.sub(lambda byte: chr(0xDC00 + int(byte[1], 16)), key)
        self._check_inside(name.replace(os.sep, "/"))
        return self._root / os.fsdecode(name.encode(errors="surrogateescape"))


def key_of(path: str) -> str:
    name = os.fsencode(path).decode(errors="surrogateescape")  # the same key in every locale
    return _STRAY_BYTE.sub(lambda byte: f"//x{ord(byte[0]) - 0xDC00:X}", name)


def _version(status: os.stat_result) -> str:
    return f"{status.st_size}-{status.st_mtime_ns}"


def _replace(path: Path, data: bytes, durable: bool) -> None:
    # Not tempfile: its files are private, and a web server has to read thumbnails.
    scratch = path.with_name(scratch_name())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        scratch.replace(path)
    except FileNotFoundError as error:  # a delete has just removed the empty folder
        raise OSError(errno.EAGAIN, error.strerror) from error
    except FileExistsError as error:
        if not Path(error.filename).is_file():
            raise OSError(errno.EAGAIN, error.strerror) from error
        raise OSError(errno.EEXIST, "it is a file, not a folder") from error
    except BaseException:
        with suppress(OSError):
            scratch.unlink()
        raise


def _walk(top: str, exclude: tuple[str, ...]) -> Iterator[tuple[str, os.stat_result]]:
    """Each file's path and status. Links are followed, but not back into a folder above."""
    pending: list[tuple[str, tuple[str, ...]]] = [(top, ())]
    while pending:
        folder, above = pending.pop()
        real = os.path.realpath(folder).removesuffix(os.sep) + os.sep
        if real.startswith(exclude) or any(parent.startswith(real) for parent in above):
            continue
        try:
            entries = _patiently("list", folder, partial(os.scandir, folder))
        except NotFound:
            if os.path.lexists(folder):
                raise
            continue  # deleted since its parent was read
        with entries, _explained("list", folder):
            for entry in entries:
                if entry.name.startswith(SCRATCH_PREFIX) or not (status := _status(entry)):
                    continue
                if stat.S_ISDIR(status.st_mode):
                    pending.append((entry.path, (*above, real)))
                elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                    yield entry.path, status


def _status(entry: os.DirEntry[str]) -> os.stat_result | None:
    """None for a file deleted meanwhile. A broken link to a photo stays in the listing."""
    try:
        return entry.stat()
    except FileNotFoundError:
        if not entry.is_symlink():
            return None
        if _PHOTO_OR_SIDECAR.search(entry.name):
            return entry.stat(follow_symlinks=False)
    # Likely a folder on a disk that is not mounted, whose photos must not seem deleted.
    raise StorageError(
        f"cannot list {printable(entry.path)}: it is a link to nothing; mount its disk or delete it"
    )


@contextmanager
def _explained(action: str, path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fault = _FAULTS.get(error.errno, StorageError)
        raise fault(f"cannot {action} {printable(str(path))}: {error.strerror}") from error


def _patiently(action: str, path: str | Path, attempt: Callable[[], Result]) -> Result:
    def explained_attempt() -> Result:
        with _explained(action, path):
            return attempt()

    return retry(explained_attempt, _RETRY_SECONDS)
