"""A snapshot names one manifest's parts and the settings that made them.

It is stored as `manifests/ID/manifest.json`. DEST's pointer is a copy of the current one.
"""

import hashlib
import json
import re
import uuid
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from wellframed.errors import WellframedError
from wellframed.layout import MANIFESTS, POINTER
from wellframed.manifest.parquet import Damaged
from wellframed.settings import FIRST_DEFAULTS
from wellframed.storage import NotFound, Store

FORMAT_VERSION = 1
ID_PATTERN = r"\d{8}T\d{9}Z-[0-9a-f]{6}"


class Part(BaseModel):
    """A Parquet file of rows, and the range of keys that it holds."""

    path: str
    rows: int
    first_key: str
    last_key: str
    sha256: str | None = None  # version 0.1 wrote none


class RunSettings(BaseModel):
    """What DEST remembers from one run to the next. The aliases are the stored names."""

    model_config = ConfigDict(populate_by_name=True)

    source: str
    settings: dict[str, Any]
    model: str  # the identity of the model that crops new photos
    accepted_models: list[str] = Field(alias="standing_models")  # whose crops are kept
    oldest_rules: int = 1  # crops chosen by an earlier revision of the rules are chosen again
    generation: int = 0  # counts the runs that rendered everything again
    rejected: list[tuple[str, Any]] = Field(default=[], alias="undone")  # see rejected.py
    config_keys: list[str] = []  # those that the config file set, like `renditions/card/width`

    @field_validator("settings")
    @classmethod
    def _sizes_keep_their_defaults(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """A size that was stored before a setting existed keeps its first default."""
        sizes = {name: FIRST_DEFAULTS | size for name, size in settings["renditions"].items()}
        return settings | {"renditions": sizes}

    def decides_again(self, before: "RunSettings") -> bool:
        """Whether crops that were accepted under `before` no longer are."""
        same_models = set(before.accepted_models) <= set(self.accepted_models)
        return not same_models or self.oldest_rules > before.oldest_rules


class Snapshot(BaseModel):
    model_config = ConfigDict(populate_by_name=True)

    format_version: int = FORMAT_VERSION
    id: str
    previous: str | None  # the manifest that this one replaced
    restores: str | None = None  # the manifest that a rollback went back to
    photos: int
    errors: int  # photos whose last try failed
    run_settings: RunSettings = Field(alias="recipe")
    parts: list[Part]  # in the order of their keys; no photo lies in two
    changes: list[Part] | None = None  # see change_log.py; None if there is no log
    flags: dict[str, int] = {}  # how many rows have each
    has_thumbnails: bool = True  # false where there are crops, but none was rendered

    @property
    def is_of_version_0_1(self) -> bool:
        return self.parts[0].sha256 is None

    def to_json(self) -> bytes:
        fields = self.model_dump(mode="json", by_alias=True)
        return json.dumps(fields | {"checksum": digest(fields)}, indent=2).encode()


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


def new_id() -> str:
    """Sorts by time, like 20270102T031500123Z-4f9c2a."""
    return f"{datetime.now(UTC).strftime('%Y%m%dT%H%M%S%f')[:-3]}Z-{uuid.uuid4().hex[:6]}"


def id_in(path: str) -> str:
    return str(re.findall(ID_PATTERN, path)[-1])


def time_of(path: str) -> datetime:
    """Of an id, or of the last id in a path."""
    return datetime.strptime(id_in(path).partition("-")[0], "%Y%m%dT%H%M%S%f%z")


def snapshot_path(identifier: str) -> str:
    return f"{MANIFESTS}/{identifier}/manifest.json"


def read_current(dest: Store) -> tuple[Snapshot | None, str | None]:
    """The current snapshot and the tag that replaces it; None twice before the first run ends."""
    try:
        data, tag = dest.read_tagged(POINTER)
    except NotFound:
        return None, None
    return _parse(data, dest, POINTER), tag


def require_current(dest: Store) -> Snapshot:
    current, _ = read_current(dest)
    if current is None:
        raise WellframedError(f"{dest.address} holds no manifest")
    return current


def read_snapshot(dest: Store, identifier: str) -> Snapshot | None:
    if not re.fullmatch(ID_PATTERN, identifier):
        return None
    path = snapshot_path(identifier)
    try:
        return _parse(dest.read(path), dest, path)
    except NotFound:
        return None


def read_history(dest: Store, current: Snapshot | None) -> list[Snapshot]:
    """The manifests that are still kept, newest first. It ends before a damaged one."""
    history = []
    while current is not None:
        history.append(current)
        try:
            current = read_snapshot(dest, current.previous) if current.previous else None
        except Damaged:
            break
    return history


def _parse(data: bytes, dest: Store, path: str) -> Snapshot:
    try:
        fields = json.loads(data)
        checksum = fields.pop("checksum", None)  # version 0.1 wrote none
        if checksum not in (None, digest(fields)):
            raise ValueError("the checksum differs")
        if fields["format_version"] <= FORMAT_VERSION:
            return Snapshot.model_validate(fields)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Damaged.at(dest, path) from error
    raise WellframedError(
        f"{dest.locate(path)} was written by a later version of wellframed: upgrade"
    )
