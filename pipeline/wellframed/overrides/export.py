"""DEST's overrides as tables for people, and as labels for `wellframed train`."""

from collections.abc import Callable, Mapping
from enum import StrEnum

import pyarrow as pa

from wellframed.boxes import Box
from wellframed.overrides.changes import by_pair
from wellframed.overrides.known_photos import KnownPhoto, KnownPhotos
from wellframed.settings import Rendition


class State(StrEnum):
    ACTIVE = "active"
    SUSPENDED = "suspended"  # the photo has other bytes
    DORMANT = "dormant"  # the photo or the size is not in the catalogue


def with_states(stored: pa.Table, photos: KnownPhotos, sizes: Mapping[str, Rendition]) -> pa.Table:
    def state(key: str, rendition: str | None, checksum: str) -> State:
        photo = photos.get(key)
        if not isinstance(photo, KnownPhoto) or rendition not in (None, *sizes):
            return State.DORMANT
        return State.ACTIVE if photo.checksum == checksum else State.SUSPENDED

    columns = stored.select(["key", "rendition", "checksum"]).to_pydict().values()
    states = [str(state(*row)) for row in zip(*columns, strict=True)]
    return stored.replace_schema_metadata().append_column("state", pa.array(states, pa.string()))


def training_table(
    stored: pa.Table,
    photos: KnownPhotos,
    sizes: Mapping[str, Rendition],
    locate: Callable[[str], str],
) -> pa.Table:
    """A best crop for each active override that is itself a crop. A region to keep is none."""
    crops: dict[tuple[str, Box], None] = {}
    for (key, name), (override, checksum) in by_pair(stored).items():
        photo = photos.get(key)
        if not isinstance(photo, KnownPhoto) or photo.checksum != checksum:
            continue
        renditions = [size for other, size in sizes.items() if name in (None, other)]
        if any(override.fixes(rendition, photo.size) for rendition in renditions):
            crops[locate(key), override.region(photo.size)] = None
    return pa.Table.from_pylist([{"photo": photo, **box._asdict()} for photo, box in crops])
