"""Take photos down now, beside any run. The next manifest drops their rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

from wellframed.errors import WellframedError
from wellframed.manifest.cleanup import output_paths
from wellframed.manifest.rows import files_of
from wellframed.manifest.schema import checksum_of
from wellframed.manifest.snapshot import require_current
from wellframed.manifest.takedowns import (
    Tombstone,
    read_tombstone,
    records_of,
    tombstone_path,
    write_tombstone,
)
from wellframed.planning.run_settings import remembered_settings
from wellframed.settings import CropSettings
from wellframed.sources import Source, open_source
from wellframed.storage import Conflict, Store


class UnknownKey(WellframedError):
    """The other keys are down all the same."""

    def __init__(self, message: str, deleted: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.deleted = list(deleted)


def take_down(dest: Store, keys: Collection[str], named: CropSettings) -> list[str]:
    """Returns the deleted files."""
    run_settings = require_current(dest).run_settings
    checksums: dict[str, set[str]] = defaultdict(set)  # of each photo that DEST knows of
    for key in keys:  # first, so that a run at work publishes none of them from here on
        if earlier := read_tombstone(dest, key)[0]:
            checksums[key].update(earlier.checksums)
        write_tombstone(dest, Tombstone(key=key))
    deleted: dict[str, None] = {}
    for records in records_of(dest, keys):
        paths = output_paths(files_of(records)).to_pylist()
        dest.delete(paths)
        deleted |= dict.fromkeys(paths)
        for record in records.to_pylist():
            checksums[record["key"]].update(filter(None, [record.get("checksum")]))

    # SOURCE comes last, as the files must go even while it is out of reach.
    unknown = [key for key in keys if key not in checksums]
    with suppress(WellframedError):
        settings = remembered_settings(run_settings, named)
        source = open_source(run_settings.source, settings, dest, check=False)
        is_list = source.list_version() is not None
        for key in keys:
            version = source.store_version(key)
            # A list may spell the same file another way, so there the file itself proves nothing.
            if key in unknown and (version is None or is_list):
                continue
            _name_the_bytes(dest, source, key, version, checksums[key])
            unknown = [other for other in unknown if other != key]
    if unknown:
        dest.delete(map(tombstone_path, unknown))
        others = "; the others are down" if len(unknown) < len(keys) else ""
        raise UnknownKey(f"the catalogue has no photo with the key {unknown[0]!r}{others}", deleted)
    return list(deleted)


def _name_the_bytes(
    dest: Store, source: Source, key: str, version: str | None, checksums: set[str]
) -> None:
    """So that another photo can later be published under this key."""
    if version is not None:
        checksums.add(checksum_of(source.read(key)))
    tombstone, tag = read_tombstone(dest, key)
    if tombstone is not None:
        tombstone.checksums, tombstone.store_version = sorted(checksums), version
        with suppress(Conflict):  # a later takedown or `add` wins
            write_tombstone(dest, tombstone, tag)
