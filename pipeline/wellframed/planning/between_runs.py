"""What a run makes of the photos that were added or taken down since the last one."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import WellframedError
from wellframed.manifest.added import read_added
from wellframed.manifest.rows import look_up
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
        self.taken_down = [tombstone.key for tombstone in self._tombstones]  # their files are gone
        self.still_in_source: list[str] = []  # of `taken_down`, those that stay down
        self._ended: list[Tombstone] = []
        self.added = SCHEMA.empty_table().append_column("is_whole", pa.array([], pa.bool_()))

    def settle(self, listing: Listing, *, is_complete: bool) -> None:
        """Take the photos that stay down out of the listing, and find the added rows to take up."""
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as requests:
            listed = set(listing.holding(pa.array(self.taken_down, pa.string())))
            holds = zip(self._tombstones, requests.map(self._holds, self._tombstones), strict=True)
            for tombstone, is_held in holds:
                if is_held or (is_held is None and tombstone.key in listed):
                    self.still_in_source.append(tombstone.key)
                elif is_complete or tombstone.key in listed:
                    self._ended.append(tombstone)
            listing.leave_out(listed.intersection(self.still_in_source))

            entries = self._entries
            versions = look_up(entries, listing.find(pc.unique(entries["key"])), "version")
            is_due = pc.equal(entries["version"], versions).fill_null(False).combine_chunks()
            in_doubt = pc.and_not(pc.or_(versions.is_valid(), is_complete), is_due).combine_chunks()
            doubtful = entries.filter(in_doubt).select(["key", "list_version"]).to_pylist()
            is_outdated = pa.array(requests.map(self._is_outdated, doubtful), pa.bool_())
            self._entries = entries = entries.filter(
                pc.replace_with_mask(is_due, in_doubt, is_outdated)
            )
            files = entries.select([*FILE_COLUMNS, "thumbnail_bytes"]).to_pylist()
            is_whole = pa.array(requests.map(self._has_its_files, files), pa.bool_())
        self.added = entries.select(SCHEMA.names).append_column("is_whole", is_whole)

    def taken_down_meanwhile(self) -> list[str]:
        known = {tombstone.id for tombstone in self._tombstones}
        return [one.key for one in read_tombstones(self._dest) if one.id not in known]

    def discard(self) -> None:
        """Call it once the current manifest reflects them."""
        self._dest.delete(pc.unique(self._entries["entry"]).to_pylist())
        if self._ended:  # one that was written again meanwhile is for the next run
            unchanged = (one for one in read_tombstones(self._dest) if one in self._ended)
            self._dest.delete(tombstone_path(one.key) for one in unchanged)

    def _holds(self, tombstone: Tombstone) -> bool | None:
        """Unless a different photo has been put under the key. None if the store shows none."""
        if tombstone.is_lifted:
            return False
        if (version := self._source.store_version(tombstone.key)) is None:
            return None
        if tombstone.checksums and version != tombstone.store_version:
            with suppress(WellframedError):
                return checksum_of(self._source.read(tombstone.key)) in tombstone.checksums
        return True

    def _is_outdated(self, added: Row) -> bool:
        """Of a photo that the listing lacks, or has in another version.

        A list that is as it was when the photo was added cannot know of it yet, so the photo waits.
        """
        waits = self._list_version is not None and added["list_version"] == self._list_version
        is_down = added["key"] in self.still_in_source
        return not waits or is_down or self._source.store_version(added["key"]) is None

    def _has_its_files(self, row: Row) -> bool:
        """A killed `add` leaves its rows without some of them."""
        found = {name: self._dest.stat(row[name]) for name in FILE_COLUMNS if row[name]}
        thumbnail = found.get("thumbnail")
        return all(found.values()) and (not thumbnail or thumbnail.size == row["thumbnail_bytes"])
