"""Turn the operating system's errors into a store's."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wellframed.storage.base import printable
from wellframed.storage.faults import Denied, NotFound, Result, StorageError, Unavailable, retry

_RETRY_SECONDS = 10
_FAULTS: dict[int | None, type[StorageError]] = {
    **dict.fromkeys([errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG], NotFound),
    **dict.fromkeys([errno.EACCES, errno.EPERM, errno.EROFS], Denied),
    # What network file systems and busy machines give now and then.
    **dict.fromkeys([errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.EAGAIN], Unavailable),
    **dict.fromkeys([errno.ENOTCONN, errno.EHOSTDOWN, errno.EMFILE, errno.ENFILE], Unavailable),
}


@contextmanager
def explained(action: str, path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fault = _FAULTS.get(error.errno, StorageError)
        raise fault(f"cannot {action} {printable(str(path))}: {error.strerror}") from error


def with_retries(action: str, path: str | Path, attempt: Callable[[], Result]) -> Result:
    def explained_attempt() -> Result:
        with explained(action, path):
            return attempt()

    return retry(explained_attempt, _RETRY_SECONDS)
