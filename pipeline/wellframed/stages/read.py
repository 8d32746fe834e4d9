"""The read stage: a photo's bytes, and their checksum."""

from collections.abc import Callable

from wellframed.manifest.schema import checksum_of
from wellframed.photos import check_bytes
from wellframed.settings import Limits
from wellframed.stages.base import Stage, WorkItem
from wellframed.storage import Archived, BadCredentials, Unavailable


class Read(Stage):
    name = "read"

    def __init__(self, read: Callable[[str], bytes], limits: Limits) -> None:
        self._read, self._limits = read, limits

    def process(self, item: WorkItem) -> None:
        check_bytes(item.size or 0, self._limits)
        try:
            item.data = self._read(item.key)
        except (Archived, Unavailable) as error:
            item.is_archived = isinstance(error, Archived)
            item.is_unreachable = isinstance(error, Unavailable)
            raise
        item.checksum = checksum_of(item.data)

    def fatal_errors(self) -> tuple[type[Exception], ...]:
        """Every other photo would fail in the same way, through no fault of its own."""
        return (BadCredentials,)
