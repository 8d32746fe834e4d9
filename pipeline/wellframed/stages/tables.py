"""Work items as Arrow tables, which is how they pass between Ray's operators and to the driver."""

import time
from collections.abc import Sequence
from enum import StrEnum

import numpy as np
import pyarrow as pa

from wellframed.boxes import Box
from wellframed.errors import ErrorKind
from wellframed.manifest.schema import DETAIL_COLUMNS, PHOTO_DETAILS, SCHEMA, Row
from wellframed.records import Flag, View
from wellframed.settings import CropSettings
from wellframed.stages.base import Failure, WorkItem
from wellframed.stages.needs import needs_of
from wellframed.stages.rows import earlier_rows


class Outcome(StrEnum):
    CROPPED = "cropped"
    SAME_BYTES = "same_bytes"  # only the version was new
    FAILED = "failed"
    ARCHIVED = "archived"


_TEXT, _FLAGS, _INTEGERS = pa.string(), pa.list_(pa.string()), pa.list_(pa.int32())
_SECONDS = pa.map_(_TEXT, pa.float64())
_FROM_THE_PLAN = ("key", "size", "version", "id", "conditions", "earlier", "overrides")
_PLAIN = {
    "checksum": _TEXT,
    "is_archived": pa.bool_(),
    "is_unreachable": pa.bool_(),
    "started": pa.float64(),
}
_OF_A_CROP = {*Box._fields, "score", "flags", "placeholder", *DETAIL_COLUMNS} - {*PHOTO_DETAILS}
_CROP = pa.struct([field for field in SCHEMA if field.name in _OF_A_CROP])
# Beside the plan's columns, between the operators of the GPU layout.
PROGRESS_SCHEMA = pa.schema(
    {
        **_PLAIN,
        "photo_size": _INTEGERS,
        "photo_flags": _FLAGS,
        "pixels": pa.large_binary(),  # the view's uint8, until the model has seen it
        "pixels_shape": _INTEGERS,
        "crops": pa.map_(_TEXT, _CROP),
        "details": pa.struct([SCHEMA.field(name) for name in PHOTO_DETAILS]),
        "maps": pa.map_(_TEXT, pa.binary()),
        "failure": pa.struct(dict.fromkeys(Failure._fields, _TEXT)),
        "seconds": _SECONDS,
    }
)
RESULT_SCHEMA = pa.schema(
    [
        *SCHEMA,
        ("changed", pa.bool_()),  # whether the row differs from the earlier one
        ("rendered", pa.bool_()),
        ("claim", _TEXT),  # the block's claim, to be dropped once its rows are in the journal
        # The rest describe the photo, and are set on the first of its rows only.
        ("outcome", _TEXT),
        ("failure", _TEXT),
        ("newly_failed", pa.bool_()),
        ("unreachable", pa.bool_()),
        ("traceback", _TEXT),
        ("elapsed", pa.float64()),  # seconds since the photo's block was begun
        ("seconds", _SECONDS),  # by stage
    ]
)


def read_items(block: pa.Table, settings: CropSettings) -> list[WorkItem]:
    """From the plan's table, or from what `with_progress` made of it."""
    items = []
    for row in block.to_pylist():
        items.append(item := WorkItem(**{name: row[name] for name in _FROM_THE_PLAN}))
        if "started" in row:
            _restore(item, row)
            item.needs = needs_of(item, settings)
            item.needs.infer &= not item.details
    return items


def with_progress(block: pa.Table, items: Sequence[WorkItem]) -> pa.Table:
    progress = pa.Table.from_pylist([_progress(item) for item in items], PROGRESS_SCHEMA)
    plan = block.select(_FROM_THE_PLAN)
    return pa.table([*plan.columns, *progress.columns], [*_FROM_THE_PLAN, *PROGRESS_SCHEMA.names])


def results_table(items: Sequence[WorkItem]) -> pa.Table:
    rows: list[Row] = []
    for item in items:
        earlier, first = earlier_rows(item), len(rows)
        for row in item.rows:
            rendered = row["error"] is None and row["rendition"] in item.thumbnails
            changed = rendered or row != earlier.get(row["rendition"])
            rows.append(row | {"changed": changed, "rendered": rendered, "claim": item.claim})
        if not item.rows:
            rows.append({"key": item.key, "changed": False, "rendered": False})
        rows[first] |= _report(item)
    return pa.Table.from_pylist(rows, RESULT_SCHEMA)


def _report(item: WorkItem) -> Row:
    failure = item.any_failure
    if failure is not None:
        outcome = Outcome.ARCHIVED if item.is_archived else Outcome.FAILED
    else:
        outcome = Outcome.CROPPED if item.details or item.thumbnails else Outcome.SAME_BYTES
    failed_before = any(row["error"] and row["same_version"] for row in item.earlier)
    return {
        "outcome": str(outcome),
        "failure": failure and failure.message,
        "newly_failed": outcome is Outcome.FAILED and not failed_before,
        "unreachable": item.is_unreachable,
        "traceback": failure and failure.traceback,
        "elapsed": time.time() - item.started,
        "seconds": item.seconds,
    }


def _progress(item: WorkItem) -> Row:
    pixels = None if item.view is None else item.view.pixels
    as_they_are = *_PLAIN, "photo_size", "photo_flags", "crops", "maps", "seconds"
    return {name: getattr(item, name) for name in as_they_are} | {
        "pixels": None if pixels is None else pixels.tobytes(),
        "pixels_shape": None if pixels is None else pixels.shape,
        "details": item.details or None,
        "failure": item.failure and item.failure._asdict(),
    }


def _restore(item: WorkItem, row: Row) -> None:
    vars(item).update({name: row[name] for name in _PLAIN})
    item.photo_size = row["photo_size"] and tuple(row["photo_size"])
    item.photo_flags = tuple(map(Flag, row["photo_flags"]))
    if row["pixels"] is not None:
        pixels = np.frombuffer(row["pixels"], np.uint8).reshape(row["pixels_shape"])
        item.view = View(pixels, tuple(row["photo_size"]), item.key)
    item.crops = dict(row["crops"])
    item.details, item.maps = row["details"] or {}, dict(row["maps"])
    item.seconds.update(row["seconds"])
    if failure := row["failure"]:
        item.failure = Failure(**failure | {"kind": ErrorKind(failure["kind"])})
