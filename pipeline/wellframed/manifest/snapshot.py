"""What a manifest consists of and was made with. DEST's pointer is a copy of the current one."""

import json
import re
import uuid
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from wellframed.errors import WellframedError
from wellframed.layout import MANIFESTS, POINTER
from wellframed.storage import NotFound, Store

FORMAT_VERSION = 1
ID_PATTERN = r"\d{8}T\d{9}Z-[0-9a-f]{6}"


class Part(BaseModel):
    """A Parquet file of rows, and the range of keys that it holds."""

    path: str
    rows: int
    first_key: str
    last_key: str


class RunSettings(BaseModel):
    """What DEST remembers from one run to the next."""

    source: str
    settings: dict[str, Any]
    model: str  # the identity of the model that decides new photos
    standing_models: list[str]  # the identities whose decisions are kept
    generation: int = 0  # counts the runs that rendered everything again
    undone: list[tuple[str, Any]] = []  # each setting and value that a rollback turned away from

    def decides_again(self, before: "RunSettings") -> bool:
        """Whether crops that stood under `before` no longer do."""
        return not set(before.standing_models) <= set(self.standing_models)


class Snapshot(BaseModel):
    format_version: int = FORMAT_VERSION
    id: str
    previous: str | None  # the manifest that this one replaced
    restores: str | None = None  # the manifest that a rollback went back to
    photos: int
    errors: int  # photos whose last try failed
    recipe: RunSettings
    parts: list[Part]  # in the order of their keys; no photo lies in two


def new_id() -> str:
    """Sorts by time, like 20270102T031500123Z-4f9c2a."""
    return f"{datetime.now(UTC).strftime('%Y%m%dT%H%M%S%f')[:-3]}Z-{uuid.uuid4().hex[:6]}"


def time_of(identifier: str) -> datetime:
    return datetime.strptime(identifier.partition("-")[0], "%Y%m%dT%H%M%S%f%z")


def snapshot_path(identifier: str) -> str:
    return f"{MANIFESTS}/{identifier}/manifest.json"


def read_current(dest: Store) -> tuple[Snapshot | None, str | None]:
    """The current record and the tag that replaces it; None twice before the first run ends."""
    try:
        data, tag = dest.read_tagged(POINTER)
    except NotFound:
        return None, None
    return _parse(data, dest.locate(POINTER)), tag


def read_snapshot(dest: Store, identifier: str) -> Snapshot | None:
    if not re.fullmatch(ID_PATTERN, identifier):
        return None
    path = snapshot_path(identifier)
    try:
        return _parse(dest.read(path), dest.locate(path))
    except NotFound:
        return None


def read_history(dest: Store, current: Snapshot | None) -> list[Snapshot]:
    """The manifests that are still kept, newest first."""
    history = []
    while current is not None:
        history.append(current)
        current = read_snapshot(dest, current.previous) if current.previous else None
    return history


def _parse(data: bytes, address: str) -> Snapshot:
    try:
        fields = json.loads(data)
        if fields["format_version"] <= FORMAT_VERSION:
            return Snapshot.model_validate(fields)
    except (ValueError, KeyError, TypeError) as error:
        raise WellframedError(f"{address} is damaged, or is not wellframed's") from error
    raise WellframedError(f"{address} was written by a later version of wellframed: upgrade")
