"""Walk a folder on disk. What cannot be read fails the walk, or its photos would seem deleted."""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from wellframed.storage.base import printable
from wellframed.storage.faults import NotFound, StorageError
from wellframed.storage.folder_faults import explained, with_retries

# A dot alone does not tell a file from a folder: folders have names like `2024.06`.
_PHOTO_OR_SIDECAR = re.compile(
    r"\.(jpe?g|jfif|jxl|png|webp|avif|hei[cf]|hif|tiff?|gif|bmp|dng|cr[23]|nef|arw|xmp|aae|json"
    r"|txt)$",
    re.IGNORECASE,
)
_NO_STATUS = os.stat_result([0] * 10)


def walk(
    top: str, exclude: Sequence[str], is_skipped: Callable[[str], bool]
) -> Iterator[tuple[str, os.stat_result]]:
    """Each file's path and status. Links are followed, but not back into a folder above.

    A skipped folder or link is not opened, and comes as its path with a slash at the end.
    """
    excluded = tuple(path + os.sep for path in exclude)
    pending: list[tuple[str, tuple[str, ...]]] = [(top, ())]
    while pending:
        folder, above = pending.pop()
        real = os.path.realpath(folder).removesuffix(os.sep) + os.sep
        if real.startswith(excluded) or any(parent.startswith(real) for parent in above):
            continue
        try:
            entries = with_retries("list", folder, partial(os.scandir, folder))
        except NotFound:
            if os.path.lexists(folder):
                raise
            continue  # deleted since its parent was read
        with entries, explained("list", folder):
            for entry in entries:
                if not entry.is_file(follow_symlinks=False) and is_skipped(entry.path):
                    yield entry.path + os.sep, _NO_STATUS
                elif not (status := _entry_status(entry)):
                    continue
                elif stat.S_ISDIR(status.st_mode):
                    pending.append((entry.path, (*above, real)))
                elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                    yield entry.path, status


def status_of(path: Path) -> os.stat_result:
    """A broken link that cannot be a folder gives its own status, so it costs only its photo."""
    try:
        return path.stat()
    except OSError as error:
        is_file = error.errno == errno.ELOOP or _PHOTO_OR_SIDECAR.search(path.name)
        if is_file and path.is_symlink():
            return path.lstat()
        raise


def _entry_status(entry: os.DirEntry[str]) -> os.stat_result | None:
    """None for a file that was deleted meanwhile."""
    try:
        return entry.stat()
    except OSError:
        with suppress(NotFound):
            return with_retries("list", entry.path, partial(status_of, Path(entry.path)))
    if not entry.is_symlink():
        return None
    # Likely a folder on a disk that is not mounted, whose photos must not seem deleted.
    raise StorageError(
        f"cannot list {printable(entry.path)}: it is a link to nothing; mount its disk or delete it"
    )
