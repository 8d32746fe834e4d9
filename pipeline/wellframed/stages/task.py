"""One photo's way through the stages: what its earlier rows leave to do, and its new rows."""

import hashlib
import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from wellframed.framing.windows import resolution_flags
from wellframed.manifest.names import thumbnail_name
from wellframed.manifest.schema import (
    OVERRIDDEN,
    OVERRIDE_SUSPENDED,
    SCHEMA,
    STALE,
    SUSPENDED,
    ErrorKind,
    Row,
    box_of,
)
from wellframed.overrides.override import Override
from wellframed.overrides.stored import for_photo
from wellframed.photos import CONTENT_TYPES, EXTENSIONS
from wellframed.records import Flag, View
from wellframed.stages.job import Job, digest
from wellframed.stages.pixels import Made, Order, fixed_boxes

_LONGEST_ERROR = 500


class Outcome(StrEnum):
    CROPPED = "cropped"
    SAME_BYTES = "same_bytes"  # only the version was new
    FAILED = "failed"


class File(NamedTuple):
    path: str
    data: bytes
    content_type: str
    cache_control: str | None


@dataclass
class Task:
    key: str
    size: int | None
    version: str | None
    id: str | None
    known: dict[str, Row]  # the photo's earlier rows, by rendition
    overrides: list[Row] = field(default_factory=list)  # the photo's rows of DEST's overrides
    started: float = field(default_factory=time.time)
    checksum: str | None = None
    order: Order = field(default_factory=Order)
    view: View | None = None  # only on the way to a GPU
    made: Made = field(default_factory=Made)
    failure: tuple[ErrorKind, str] | None = None
    unreachable: bool = False  # the failure is that SOURCE did not answer

    @property
    def outcome(self) -> Outcome:
        if self.failure:
            return Outcome.FAILED
        return Outcome.CROPPED if self.order.decide or self.order.render else Outcome.SAME_BYTES

    def fail(self, kind: ErrorKind, error: Exception) -> None:
        text = " ".join(str(error).split())[:_LONGEST_ERROR]
        self.failure = kind, text.encode(errors="replace").decode()


def checksum_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def order_for(task: Task, job: Job) -> Order:
    """The least work that brings the photo's rows up to date, now that its checksum is known."""
    order = Order()
    overrides = _overrides_of(task, job)
    for name, rendition in job.settings.renditions.items():
        row, override = task.known.get(name), _in_force(overrides[name])
        if override is not None:
            order.overrides[name] = Override.parse(override)
        if (
            row is not None
            and row["checksum"] == task.checksum
            and row["model"] in job.recipe.standing_models
            and row["target"] == rendition.target_name
            and _in_force(row["override"]) == override
        ):
            order.boxes[name] = box_of(row)
        else:
            row, order.decide = None, True
        rendered = row and row["thumbnail"] and row["settings"] == job.identities[name]
        if job.settings.render and not rendered:
            order.render.append(name)
        if job.settings.maps and not (row and row["saliency_map"]):
            order.decide = order.maps = True
    return order


def conclude(task: Task, job: Job) -> tuple[list[Row], list[File]]:
    """A row for every rendition, and the new files that they name."""
    seen = {"key": task.key, "id": task.id, "version": task.version}
    if task.failure:
        return [_failed_row(task, name) | seen for name in job.settings.renditions], []

    maps = {
        column: File(_map_name(task, job, column), data, "image/png", None)
        for column, data in task.made.maps.items()
    }
    rows, files = [], list(maps.values())
    overrides = _overrides_of(task, job)
    for name, rendition in job.settings.renditions.items():
        row = _kept_row(task.known[name]) if name in task.order.boxes else _new_row(task, job, name)
        row |= seen | {column: file.path for column, file in maps.items()}
        row |= _override_columns(row, overrides[name])
        if name in task.made.thumbnails:
            row["settings"] = job.identities[name]
            made_by = digest(task.checksum, box_of(row), row["settings"])
            row["thumbnail"] = thumbnail_name(
                task.key,
                name,
                None if job.settings.stable_names else made_by,
                EXTENSIONS[rendition.format],
            )
            headers = CONTENT_TYPES[rendition.format], job.settings.thumbnail_cache_control
            files.append(File(row["thumbnail"], task.made.thumbnails[name], *headers))
        rows.append(row)
    return rows, files


def _overrides_of(task: Task, job: Job) -> dict[str, str | None]:
    assert task.checksum is not None
    return for_photo(task.overrides, list(job.settings.renditions), task.checksum)


def _in_force(override: str | None) -> str | None:
    return None if override == SUSPENDED else override


def _override_columns(row: Row, override: str | None) -> Row:
    flags = [flag for flag in row["flags"] if flag not in (OVERRIDDEN, OVERRIDE_SUSPENDED)]
    if override is not None:
        flags.append(OVERRIDE_SUSPENDED if override == SUSPENDED else OVERRIDDEN)
    return {"override": override, "flags": flags}


def _map_name(task: Task, job: Job, column: str) -> str:
    made_by = digest(task.checksum, job.recipe.model)
    return thumbnail_name(task.key, column, made_by, "png", folder="maps")


def _kept_row(row: Row) -> Row:
    flags = [flag for flag in row["flags"] if flag != STALE]
    return row | {"flags": flags, "error": None, "error_kind": None}


def _new_row(task: Task, job: Job, name: str) -> Row:
    decision, size = task.made.decision, task.made.size
    assert decision is not None and size is not None
    rendition = job.settings.renditions[name]
    if box := fixed_boxes(job.settings, task.order.overrides, size).get(name):
        bars = (Flag.PADDED,) if rendition.pads(box) else ()
        score, flags = None, bars + resolution_flags(box, rendition.target)
    else:
        crop = decision.crops[list(job.settings.renditions).index(name)]
        box, score, flags = crop.box, crop.score, crop.flags
    thumbnail_width, thumbnail_height = rendition.thumbnail_size(box)
    return {
        **dict.fromkeys(SCHEMA.names),
        **box._asdict(),
        "rendition": name,
        "status": "ok",
        "width": size[0],
        "height": size[1],
        "score": score,
        "flags": [str(flag) for flag in flags],
        "thumbnail_width": thumbnail_width,
        "thumbnail_height": thumbnail_height,
        "target": rendition.target_name,
        "people": [vars(person) for person in decision.people],
        "subjects": [vars(subject) for subject in decision.subjects],
        "checksum": task.checksum,
        "model": job.recipe.model,
        "settings": job.identities[name],
    }


def _failed_row(task: Task, name: str) -> Row:
    """The last good row, flagged, if there is one."""
    assert task.failure is not None
    cause = {"error_kind": str(task.failure[0]), "error": task.failure[1]}
    earlier = task.known.get(name)
    if earlier is not None and earlier["status"] == "ok":
        return earlier | cause | {"flags": [*_kept_row(earlier)["flags"], STALE]}
    empty: Row = {**dict.fromkeys(SCHEMA.names), "flags": [], "people": [], "subjects": []}
    return empty | cause | {"rendition": name, "status": "error"}
