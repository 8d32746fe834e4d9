"""What the page must know of DEST's overrides, so that no edit replaces one unseen."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.manifest.rows import same
from wellframed.manifest.schema import SUSPENDED, Row
from wellframed.manifest.snapshot import new_id, time_of
from wellframed.overrides.changes import by_pair
from wellframed.overrides.conflicts import History, Pair
from wellframed.overrides.history import read_revisions
from wellframed.overrides.stored import SCHEMA, Overrides, read_overrides
from wellframed.overrides.table import text_of
from wellframed.review.reasons import WAITING
from wellframed.settings import CropSettings
from wellframed.storage import Store

MAX_REVISIONS = 20_000  # in a page, which makes about 1.5 MB


@dataclass(frozen=True)
class DestOverrides:
    stored: Overrides
    history: History
    as_of: str  # an id that sorts after every import in the history
    settings: CropSettings

    @classmethod
    def read(cls, dest: Store, settings: CropSettings) -> "DestOverrides":
        # In this order, an import that lands in between causes a conflict and is never missed.
        now, history = new_id(), read_revisions(dest)
        as_of = max([now, *(revisions[-1].import_id for revisions in history.values())])
        return cls(read_overrides(dest), history, as_of, settings)

    def mark(self, rows: pa.Table) -> pa.Table:
        """Add the column `waiting`: whether the next run applies another override, or none."""
        now, following = (
            pc.if_else(pc.equal(overrides, SUSPENDED), None, overrides)
            for overrides in (rows["override"], self.stored.for_rows(rows, self.settings.bases))
        )
        return rows.append_column(WAITING, pc.invert(same(now, following)))

    def history_for_page(self) -> dict[str, Any]:
        """Every revision after the time `since`, also of photos that the page does not show.

        They go by a hash, so that a page gives away no key of another photo.
        """
        since = datetime.now(UTC) - timedelta(days=self.settings.keep_days)
        revisions = [(one, pair) for pair, own in self.history.items() for one in own]
        revisions.sort(key=lambda item: item[0].import_id)
        if len(revisions) > MAX_REVISIONS:
            since = max(since, time_of(revisions[-MAX_REVISIONS - 1][0].import_id))
        by_hash: dict[str, list[tuple[str, str]]] = {}
        for (import_id, override), pair in revisions[-MAX_REVISIONS:]:
            by_hash.setdefault(_hash(pair), []).append((import_id, text_of(override)))
        return {"asOf": self.as_of, "since": f"{since:%Y%m%dT%H%M%S%f}"[:-3], "revisions": by_hash}


def for_card(overrides: list[Row]) -> list[dict[str, str]]:
    """One photo's stored overrides. An empty rendition stands for all sizes."""
    stored = by_pair(pa.Table.from_pylist(overrides, SCHEMA))
    return [
        {"rendition": rendition or "", "text": text_of(override), "checksum": checksum}
        for (_, rendition), (override, checksum) in stored.items()
    ]


def _hash(pair: Pair) -> str:
    """64-bit FNV-1a, as in pending.js. Browsers offer SHA-256 only to HTTPS and local pages."""
    value = 0xCBF29CE484222325
    for byte in f"{pair[1] or ''}/{pair[0]}".encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:x}"
