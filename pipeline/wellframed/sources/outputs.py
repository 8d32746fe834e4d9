"""Recognise what another DEST or a review page left inside SOURCE.

Cropping those pictures would publish photos again after their takedown. A file counts as ours if
it is named as we name files, and the folder above holds one of our own records. So ordinary photos
cost no request, and a user's own `thumbnails` folder is cropped like any other.
"""

import re
from collections.abc import Callable
from contextlib import suppress

from wellframed.layout import LEASE, OUTPUT_FOLDERS, POINTER, REVIEW_LEDGER
from wellframed.storage import Archived, Denied, NotFound, Store, TooLarge
from wellframed.storage.base import folders_of

# Matches every key that `OutputFinder` may take for ours: a thumbnail or map, a review page's
# picture, or one of a DEST's files that have no extension.
CANDIDATES = (
    r"-[a-z2-7]{16}(?:\.\w+)+$|(?:^|/)pictures/[\w-]*[0-9a-f]{16}\.\w+$|(?:^|/)state/[^.]+$"
)

_DEST_RECORDS = {LEASE: b'"renewals"', POINTER: b'"format_version"'}  # a first run has no pointer
_REVIEW_RECORDS = {REVIEW_LEDGER: b"", "index.html": b"<title>wellframed review"}
# For each folder that we write into: the files beside it that prove it ours, and what they hold.
_RECORDS = dict.fromkeys([*OUTPUT_FOLDERS, "state"], _DEST_RECORDS) | {"pictures": _REVIEW_RECORDS}
_CANDIDATE = re.compile(CANDIDATES, re.IGNORECASE)
_MOST_RECORD_BYTES = 256 * 2**20


class OutputFinder:
    """Serves one listing, during which it asks about each folder once."""

    def __init__(
        self, source: str, locate: Callable[[str], str], open_store: Callable[[str], Store]
    ) -> None:
        self._source, self._locate, self._open_store = source, locate, open_store
        self._known: dict[str, bool] = {}
        self._last: tuple[str | None, bool] = None, False

    def is_output(self, key: str) -> bool:
        if not _CANDIDATE.search(key):
            return False
        folder = key[: key.rfind("/") + 1]
        if folder != self._last[0]:
            # `thumbnails` may be a link to another disk, or be reached through a link.
            as_listed = self._locate(folder)
            spellings = {as_listed, f"{self._open_store(as_listed).address}/"}
            above = (address for spelling in spellings for address in folders_of(spelling))
            self._last = folder, any(map(self._is_output_folder, above))
        return self._last[1]

    def _is_output_folder(self, address: str) -> bool:
        parent, _, name = address.rpartition("/")
        if name.lower() not in _RECORDS or f"{self._source}/".startswith(f"{address}/"):
            return False  # who names such a folder as SOURCE means it
        if address not in self._known:
            is_bucket = parent.endswith(":/")
            self._known[address] = not is_bucket and any(
                _holds(self._open_store(f"{parent}/"), record, text)
                for record, text in _RECORDS[name.lower()].items()
            )
        return self._known[address]


def _holds(store: Store, key: str, text: bytes) -> bool:
    with suppress(NotFound, Denied, TooLarge, Archived):
        return text in store.read(key, _MOST_RECORD_BYTES)
    return False
