"""From a photo's rows to its card on the page, with the pictures written."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from wellframed.boxes import Box
from wellframed.errors import PhotoError, TransientError
from wellframed.manifest.schema import SCHEMA, Row, box_of
from wellframed.review.folder import ReportFolder
from wellframed.review.moves import move_between
from wellframed.review.originals import Originals
from wellframed.review.pictures import Painter
from wellframed.review.reasons import reasons_of, risk_of
from wellframed.review.trial import Trial
from wellframed.stages.isolation import Isolated
from wellframed.storage import StorageError, Store, Unavailable


@dataclass
class ShownCrop:
    box: Box
    size: tuple[int, int]
    reasons: list[str]
    risk: float
    override: str | None
    thumbnail: str | None = None  # without one, the page cuts the box from the preview


@dataclass
class Card:
    """Pictures are paths below the report's folder; crops are by rendition."""

    key: str
    checksum: str
    width: int
    height: int
    people: list[Row]
    subjects: list[Row]
    error: str | None  # why it is stale
    trouble: str | None = None  # why there is no preview, or no trial
    preview: str | None = None
    heatmap: str | None = None
    overrides: list[str] = field(default_factory=list)  # the renditions that have one; "" is all
    live: dict[str, ShownCrop] = field(default_factory=dict)
    other: dict[str, ShownCrop] = field(default_factory=dict)
    moves: dict[str, float] = field(default_factory=dict)
    tried: list[Row] = field(default_factory=list)  # the trial's rows, which the page is not given


@dataclass
class CardMaker:
    """Threads may share one."""

    folder: ReportFolder
    painter: Isolated[Painter]
    heatmap_model: str | None  # the identity of the painter's model
    originals: Originals
    live: Store
    other: Store  # where the compared rows' thumbnails are
    trial: Trial | None

    def make(self, rows: list[Row], other_rows: list[Row], overrides: list[Row]) -> Card:
        # After `--limit`, a photo's rows may be of different bytes; one card shows one picture.
        first = rows[0]
        rows = [row for row in rows if row["checksum"] == first["checksum"]]
        other_rows = [row for row in other_rows if row["checksum"] == first["checksum"]]
        about = "key", "checksum", "width", "height", "people", "subjects", "error"
        card = Card(**{name: first[name] for name in about})
        card.overrides = [override["rendition"] or "" for override in overrides]
        fresh: dict[str, bytes] = {}
        card.heatmap = self._copy(Painter.stored_map, first["heatmap"] or first["saliency_map"])
        try:
            data = self.originals.read(card.key, card.checksum)
            self._add_preview(card, data, first["model"] == self.heatmap_model)
            if self.trial:
                other_rows, fresh = self.trial.run(rows, overrides, data)
                card.tried = other_rows
        except (PhotoError, TransientError) as error:
            card.trouble = str(error)

        card.live, card.other = _shown(rows), _shown(other_rows)
        for row in rows:
            card.live[row["rendition"]].thumbnail = self._copy(Painter.thumbnail, row["thumbnail"])
        for row in other_rows:
            name = row["rendition"]
            card.other[name].thumbnail = (
                self._paint(Painter.thumbnail, fresh[name])
                if name in fresh
                else self._other_thumbnail(row, rows)
            )
            if name in card.live:
                boxes = np.array([card.live[name].box, card.other[name].box], float)
                card.moves[name] = float(move_between(*boxes))
        return card

    def _add_preview(self, card: Card, data: bytes, is_same_model: bool) -> None:
        with_heatmap = is_same_model and card.heatmap is None
        preview, heatmap = self.painter.call(Painter.preview, card.key, data, with_heatmap)
        card.preview = self._write(preview)
        card.heatmap = self._write(heatmap) if heatmap else card.heatmap

    def _other_thumbnail(self, row: Row, live_rows: list[Row]) -> str | None:
        # With stable names, the live thumbnail has replaced the earlier one.
        is_replaced = self.other is self.live and any(
            live["thumbnail"] == row["thumbnail"] and box_of(live) != box_of(row)
            for live in live_rows
        )
        return None if is_replaced else self._copy(Painter.thumbnail, row["thumbnail"], self.other)

    def _copy(
        self, paint: Callable[[Painter, bytes], bytes], path: str | None, store: Store | None = None
    ) -> str | None:
        """A file of DEST's, as a picture of the page; None if it is lost or damaged."""
        if path is None:
            return None
        try:
            data = (store or self.live).read(path)
        except Unavailable:
            raise
        except StorageError:
            return None
        return self._paint(paint, data)

    def _paint(self, paint: Callable[[Painter, bytes], bytes], data: bytes) -> str | None:
        with suppress(PhotoError, TransientError):
            return self._write(self.painter.call(paint, data))
        return None

    def _write(self, picture: bytes) -> str:
        return self.folder.add("pictures", picture, ".jpg")


def _shown(rows: list[Row]) -> dict[str, ShownCrop]:
    if not rows:
        return {}
    reasons = reasons_of(pa.Table.from_pylist(rows, SCHEMA))
    risks = risk_of(reasons)
    return {
        row["rendition"]: ShownCrop(
            box=box_of(row),
            size=(row["thumbnail_width"], row["thumbnail_height"]),
            reasons=[name for name, holds in reasons.items() if holds[index]],
            risk=float(risks[index]),
            override=row["override"],
        )
        for index, row in enumerate(rows)
    }
