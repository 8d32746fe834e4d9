"""Take photos down now, beside any run. The next manifest drops their rows."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

from wellframed.errors import WellframedError
from wellframed.manifest.cleanup import output_paths
from wellframed.manifest.rows import files_of
from wellframed.manifest.schema import checksum_of
from wellframed.manifest.snapshot import require_current
from wellframed.manifest.takedowns import Tombstone, records_of, tombstone_path, write_tombstone
from wellframed.planning.run_settings import remembered_settings
from wellframed.settings import CropSettings
from wellframed.sources import open_source
from wellframed.storage import Store


def take_down(dest: Store, keys: Collection[str], named: CropSettings) -> list[str]:
    """Returns the deleted files. It raises for an unknown key only once the others are down."""
    run_settings = require_current(dest).run_settings
    for key in keys:  # first, so that a run at work publishes none of them from here on
        write_tombstone(dest, Tombstone(key=key))
    deleted: dict[str, None] = {}
    checksums: dict[str, set[str]] = defaultdict(set)
    for records in records_of(dest, keys):
        paths = output_paths(files_of(records)).to_pylist()
        dest.delete(paths)
        deleted |= dict.fromkeys(paths)
        for record in records.to_pylist():
            checksums[record["key"]].update(filter(None, [record.get("checksum")]))

    # SOURCE comes last, as the files must go even while it is out of reach.
    versions: dict[str, str | None] = {}
    with suppress(WellframedError):
        settings = remembered_settings(run_settings, named)
        source = open_source(run_settings.source, settings, dest, check=False)
        for key in keys:
            version = source.store_version(key)
            if version is not None:
                checksums[key].add(checksum_of(source.read(key)))
            versions[key] = version
    for key in versions.keys() & checksums.keys():
        known = sorted(checksums[key])
        write_tombstone(dest, Tombstone(key=key, checksums=known, store_version=versions[key]))
    if unknown := [key for key in keys if key not in checksums]:
        dest.delete(map(tombstone_path, unknown))
        others = "; the others are down" if len(unknown) < len(keys) else ""
        raise WellframedError(f"the catalogue has no photo with the key {unknown[0]!r}{others}")
    return list(deleted)
