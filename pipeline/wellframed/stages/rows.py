"""A finished work item as manifest rows, and the new files that they name."""

from contextlib import suppress
from typing import NamedTuple

from wellframed.errors import ErrorKind, WellframedError
from wellframed.framing.windows import resolution_flags
from wellframed.manifest.names import thumbnail_name
from wellframed.manifest.schema import (
    DETAIL_COLUMNS,
    OVERRIDDEN,
    OVERRIDE_SUSPENDED,
    SCHEMA,
    STALE,
    SUSPENDED,
    Row,
    bars_of,
    box_of,
    checksum_of,
)
from wellframed.manifest.snapshot import digest
from wellframed.photos import CONTENT_TYPES, EXTENSIONS
from wellframed.records import Flag
from wellframed.settings import CropSettings
from wellframed.stages.base import Failure, WorkItem
from wellframed.stages.job import Job
from wellframed.stages.needs import overrides_of

_COLUMNS = SCHEMA.names
_FILLED = (*DETAIL_COLUMNS, "placeholder")
_NO_ERROR = {"error": None, "error_kind": None, "attempt": None}


class File(NamedTuple):
    path: str
    data: bytes
    content_type: str
    cache_control: str | None


def earlier_rows(item: WorkItem) -> dict[str, Row]:
    """By rendition, without the plan's columns."""
    return {row["rendition"]: {name: row[name] for name in _COLUMNS} for row in item.earlier}


def rows_and_files(item: WorkItem, job: Job) -> tuple[list[Row], list[File]]:
    """A row for every rendition. Those that were not due stay as they are."""
    earlier, files = earlier_rows(item), list[File]()
    rows = dict(earlier)
    listed = {"key": item.key, "id": item.id, "version": item.version}
    overrides, maps = overrides_of(item, job.settings), {}
    for column, data in item.maps.items() if item.failure is None else ():
        made_by = digest(item.checksum, job.fingerprint.model)
        maps[column] = thumbnail_name(item.key, column, made_by, "png", folder="maps")
        files.append(File(maps[column], data, "image/png", None))
    for name in item.needs.due:
        if failure := item.failure or item.size_failures.get(name):
            row = _failed_row(rows.get(name)) | _cause(item, failure, job) | {"rendition": name}
            rows[name] = row | listed
            continue
        base = item.needs.crop_of.get(name)
        if base is None:
            row = _kept_row(earlier[name], item, name)
        elif name in item.needs.kept_boxes:
            row = _for_size(_kept_row(earlier[base], item, name), job, name)
        else:
            row = _for_size(_new_row(item, job, name), job, name)
        rows[name] = row = row | listed | maps | _override_columns(row, overrides[name])
        if name in item.thumbnails:
            files.append(_thumbnail(item, job, name, row))
            row["settings"] = job.fingerprint.encodings[name]
            row["thumbnail"], row["thumbnail_bytes"] = files[-1].path, len(files[-1].data)
    return [rows[name] for name in job.settings.outputs_for(item.conditions)], files


def _thumbnail(item: WorkItem, job: Job, name: str, row: Row) -> File:
    settings, file_format = job.settings, job.settings.outputs[name].format
    crop = (*box_of(row), *(bars_of(row) or ()))
    made_by = digest(item.checksum, crop, job.fingerprint.encodings[name])
    path = thumbnail_name(
        item.key, name, None if settings.stable_names else made_by, EXTENSIONS[file_format]
    )
    headers = CONTENT_TYPES[file_format], settings.thumbnail_cache_control
    return File(path, item.thumbnails[name], *headers)


def _override_columns(row: Row, override: str | None) -> Row:
    flags = [flag for flag in row["flags"] if flag not in (OVERRIDDEN, OVERRIDE_SUSPENDED)]
    if override is not None:
        flags.append(OVERRIDE_SUSPENDED if override == SUSPENDED else OVERRIDDEN)
    return {"override": override, "flags": flags}


def _kept_row(row: Row, item: WorkItem, name: str) -> Row:
    """Its crop stays. If the model ran, it fills in the columns that the row lacks."""
    found = item.details | item.crops.get(name, {})
    filled = {
        column: found[column] for column in _FILLED if row[column] is None and column in found
    }
    if "background" in found and (name in item.thumbnails or row["thumbnail"] is None):
        filled["background"] = found["background"]
    return row | filled | _NO_ERROR | {"flags": [flag for flag in row["flags"] if flag != STALE]}


def _new_row(item: WorkItem, job: Job, name: str) -> Row:
    made_by = {"model": job.fingerprint.model, "rules": job.fingerprint.rules}
    return dict.fromkeys(_COLUMNS) | crop_columns(item, name) | made_by


def crop_columns(item: WorkItem, name: str) -> Row:
    assert item.photo_size is not None
    photo = {"width": item.photo_size[0], "height": item.photo_size[1], "checksum": item.checksum}
    return item.details | item.crops[name] | photo | {"status": "ok"}


def size_columns(row: Row, name: str, settings: CropSettings) -> Row:
    """The row with the columns that follow from its crop and one size."""
    rendition, box, bars = settings.outputs[name], box_of(row), bars_of(row)
    flags = [flag for flag in row["flags"] if flag != Flag.LOW_RESOLUTION]
    width, height = rendition.layout(box, bars).size
    return row | {
        "rendition": name,
        "flags": [str(flag) for flag in (*flags, *resolution_flags(box, rendition.target, bars))],
        "thumbnail_width": width,
        "thumbnail_height": height,
    }


def _for_size(row: Row, job: Job, name: str) -> Row:
    """Variants differ in these columns alone."""
    return size_columns(row, name, job.settings) | {
        "thumbnail": None,
        "thumbnail_bytes": None,
        "target": job.fingerprint.targets[name],
        "settings": job.fingerprint.encodings[name],
    }


def _failed_row(earlier: Row | None) -> Row:
    """The last good row, flagged, if there is one."""
    if earlier is not None and earlier["status"] == "ok":
        return earlier | {"flags": [*(flag for flag in earlier["flags"] if flag != STALE), STALE]}
    nothing: Row = {name: [] for name in ("flags", "people", "subjects", "regions")}
    return dict.fromkeys(_COLUMNS) | nothing | {"status": "error"}


def _cause(item: WorkItem, failure: Failure, job: Job) -> Row:
    attempt: str | None = job.fingerprint.attempt
    if failure.kind is ErrorKind.TRANSIENT:
        attempt = None
    elif item.size is None:
        attempt = _with_store_version(item, job)
    return {"error_kind": str(failure.kind), "error": failure.message, "attempt": attempt}


def _with_store_version(item: WorkItem, job: Job) -> str | None:
    """A list's own version does not change when a half-finished upload ends. The store's does.

    None, which is tried again, if the photo has changed since it was read.
    """
    with suppress(WellframedError):
        version = job.source.store_version(item.key)
        if item.checksum is None or checksum_of(job.source.read(item.key)) == item.checksum:
            return f"{job.fingerprint.attempt}:{version}"
    return None
