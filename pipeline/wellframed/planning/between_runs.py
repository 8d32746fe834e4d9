"""What a run makes of the photos that were added or taken down since the last one."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import WellframedError
from wellframed.manifest.added import read_added
from wellframed.manifest.rows import among
from wellframed.manifest.schema import FILE_COLUMNS, SCHEMA, Row, checksum_of
from wellframed.manifest.takedowns import Tombstone, read_tombstones, tombstone_path
from wellframed.planning.listing import Listing
from wellframed.sources import Source
from wellframed.storage import Store

_REQUESTS_AT_ONCE = 16


class BetweenRuns:
    """Make it before listing SOURCE, so that the listing is newer than all that it holds."""

    def __init__(self, source: Source, dest: Store) -> None:
        self._source, self._dest = source, dest
        self._entries, self._tombstones = read_added(dest), read_tombstones(dest)
        self._list_version = source.list_version() if len(self._entries) else None
        self.taken_down = [tombstone.key for tombstone in self._tombstones]
        self.still_in_source: list[str] = []  # of `taken_down`
        self._lifted: list[Tombstone] = []
        self.added = SCHEMA.empty_table().append_column("is_whole", pa.array([], pa.bool_()))

    def settle(self, listing: Listing, *, is_complete: bool) -> None:
        """Take the photos that stay down out of the listing, and find the added rows to take up."""
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as requests:
            listed = set(listing.holding(pa.array(self.taken_down, pa.string())))
            present = [one for one in self._tombstones if one.key in listed]
            holds = zip(present, requests.map(self._holds, present), strict=True)
            self.still_in_source = [tombstone.key for tombstone, is_held in holds if is_held]
            ended = (listed | set(self.taken_down if is_complete else ())) - set(
                self.still_in_source
            )
            self._lifted = [one for one in self._tombstones if one.key in ended]
            listing.leave_out(self.still_in_source)

            entries = self._entries
            is_due = among(entries["key"], listing.holding(pc.unique(entries["key"])))
            if is_complete:
                unlisted = entries.filter(pc.invert(is_due)).select(["key", "list_version"])
                is_gone = requests.map(self._is_gone, unlisted.to_pylist())
                gone = unlisted["key"].filter(pa.array(is_gone, pa.bool_()))
                is_due = pc.or_(is_due, among(entries["key"], gone))
            self._entries = entries = entries.filter(is_due)
            files = entries.select([*FILE_COLUMNS, "thumbnail_bytes"]).to_pylist()
            is_whole = pa.array(requests.map(self._has_its_files, files), pa.bool_())
        self.added = entries.select(SCHEMA.names).append_column("is_whole", is_whole)

    def taken_down_meanwhile(self) -> list[str]:
        return [one.key for one in read_tombstones(self._dest) if one not in self._tombstones]

    def discard(self) -> None:
        """Call it once the current manifest reflects them."""
        self._dest.delete(pc.unique(self._entries["entry"]).to_pylist())
        if self._lifted:  # one that was written again meanwhile is a new takedown
            unchanged = (one for one in read_tombstones(self._dest) if one in self._lifted)
            self._dest.delete(tombstone_path(one.key) for one in unchanged)

    def _holds(self, tombstone: Tombstone) -> bool:
        """Unless a different photo has been put under the key."""
        if (
            tombstone.checksums
            and self._source.store_version(tombstone.key) != tombstone.store_version
        ):
            with suppress(WellframedError):
                return checksum_of(self._source.read(tombstone.key)) in tombstone.checksums
        return True

    def _is_gone(self, unlisted: Row) -> bool:
        """A list that is as it was when the photo was added cannot know of it yet."""
        is_too_old = (
            self._list_version is not None and unlisted["list_version"] == self._list_version
        )
        is_down = unlisted["key"] in self.taken_down
        return not is_too_old or is_down or self._source.store_version(unlisted["key"]) is None

    def _has_its_files(self, row: Row) -> bool:
        """A killed `add` leaves its rows without some of them."""
        found = {name: self._dest.stat(row[name]) for name in FILE_COLUMNS if row[name]}
        thumbnail = found.get("thumbnail")
        return all(found.values()) and (not thumbnail or thumbnail.size == row["thumbnail_bytes"])
