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
    """A store refused, and would again: a full disk, for one."""


class NotFound(StorageError):
    """No such file, folder or bucket."""


class Denied(StorageError):
    """No permission, or no credentials."""


class TooLarge(StorageError):
    """The file has more bytes than the reader allows."""


class Conflict(StorageError):
    """Another writer came first."""


class Unavailable(StorageError):
    """A passing fault that outlasted the retries. It says nothing about the file."""


def retry(attempt: Callable[[], Result], seconds: float) -> Result:
    """Repeat `attempt` while it raises Unavailable, with growing pauses, for about `seconds`."""
    deadline = time.monotonic() + seconds
    pause = _FIRST_PAUSE_SECONDS
    while True:
        try:
            return attempt()
        except Unavailable:
            if time.monotonic() >= deadline:
                raise
        time.sleep(pause * random.uniform(0.5, 1))  # so that throttled workers spread out
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
