"""What can go wrong with a store, and which of it is worth another try."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from wellframed.errors import WellframedError

Result = TypeVar("Result")

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5.0


class StorageError(WellframedError):
    """A request failed. Unless a subclass says otherwise, it would fail again."""


class NotFound(StorageError):
    """No such file, folder or bucket."""


class Denied(StorageError):
    """No permission for this file or folder."""


class BadCredentials(StorageError):
    """Credentials are missing, wrong or expired, or the clock is off. No file is at fault."""


class Archived(StorageError):
    """The object is in an archive tier, and has to be restored before it can be read."""


class TooLarge(StorageError):
    """The file has more bytes than the reader allows."""


class Conflict(StorageError):
    """Another writer came first."""


class Unavailable(StorageError):
    """A transient fault that outlasted the retries. It says nothing about the file."""


def retry(
    attempt: Callable[[], Result], seconds: float, fault: type[StorageError] = Unavailable
) -> Result:
    """Repeat `attempt` while it raises `fault`, with growing pauses, for about `seconds`."""
    deadline = time.monotonic() + seconds
    pause = _FIRST_PAUSE_SECONDS
    while True:
        try:
            return attempt()
        except fault:
            if time.monotonic() >= deadline:
                raise
        time.sleep(pause * random.uniform(0.5, 1))  # so that throttled workers spread out
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
