"""Work items as Arrow tables, which is how they come from the driver and go back to it."""

import time
from collections.abc import Sequence
from enum import StrEnum

import pyarrow as pa

from wellframed.manifest.schema import SCHEMA, Row
from wellframed.stages.base import WorkItem
from wellframed.stages.rows import earlier_rows


class Outcome(StrEnum):
    CROPPED = "cropped"
    SAME_BYTES = "same_bytes"  # only the version was new
    FAILED = "failed"
    ARCHIVED = "archived"


_TEXT = pa.string()
_FROM_THE_PLAN = ["key", "size", "version", "id", "conditions", "earlier", "overrides"]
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
        ("seconds", pa.map_(_TEXT, pa.float64())),  # by stage
    ]
)


def read_items(block: pa.Table) -> list[WorkItem]:
    return [WorkItem(**row) for row in block.select(_FROM_THE_PLAN).to_pylist()]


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
