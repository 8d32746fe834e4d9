"""From a photo's rows to its card on the page, with the pictures written."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wellframed.boxes import Box
from wellframed.errors import PhotoError, TransientError
from wellframed.layout import ID_SEPARATOR
from wellframed.manifest.schema import SCHEMA, Row, bars_of, box_of
from wellframed.records import Backdrop, Bars
from wellframed.review.comparison import iou_distance
from wellframed.review.folder import ReportFolder
from wellframed.review.originals import Originals
from wellframed.review.overrides import for_card
from wellframed.review.pictures import Picture, PictureRenderer
from wellframed.review.reasons import with_reasons
from wellframed.review.trial import Trial
from wellframed.settings import WHITE, Layout, Rendition
from wellframed.stages.isolation import Isolated
from wellframed.storage import StorageError, Store, Unavailable

Render = Callable[[PictureRenderer, bytes], Picture]
_PHOTO_COLUMNS = "key", "checksum", "width", "height", "people", "subjects", "regions", "error"
_WITH_BARS = Layout((2, 1), Box(0, 0, 1, 1))


class PhotoRows(NamedTuple):
    live: list[Row]  # from `with_reasons`
    other: list[Row]  # likewise, of the compared run
    overrides: list[Row]


@dataclass
class CardCrop:
    box: Box
    size: tuple[int, int]
    reasons: list[str]
    priority: float
    override: str | None
    bars: Bars | None
    background: str  # of its bars and under its transparency, also once it is edited
    variants: list[str] = field(default_factory=list)  # the other sizes that show this crop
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
    regions: list[Row] | None  # None in a row that is older than the column
    error: str | None  # why it is stale
    ids: list[str]
    overrides: list[dict[str, str]]
    problem: str | None = None  # why there is no preview, or no trial
    preview: str | None = None
    heatmap: str | None = None
    live: dict[str, CardCrop] = field(default_factory=dict)
    other: dict[str, CardCrop] = field(default_factory=dict)
    distances: dict[str, float] = field(default_factory=dict)  # between the two, as 1 - IoU


@dataclass
class CardMaker:
    """Threads may share one."""

    folder: ReportFolder
    renderer: Isolated[PictureRenderer]
    heatmap_model: str | None  # the identity of the renderer's model
    originals: Originals
    live: Store
    other: Store  # where the compared rows' thumbnails are
    trial: Trial | None
    sizes: Mapping[str, Rendition]
    bases: Mapping[str, str]  # for each size, the one whose crop it shows

    def make(self, photo: PhotoRows) -> tuple[Card, list[Row]]:
        """The card, and the trial's rows if there is a trial."""
        # After `--limit`, a photo's rows may be of different bytes; one card shows one picture.
        first = photo.live[0]
        rows, other_rows = (
            [row for row in both if row["checksum"] == first["checksum"]] for both in photo[:2]
        )
        about = {name: first[name] for name in _PHOTO_COLUMNS}
        ids = first["id"].split(ID_SEPARATOR) if first["id"] else []
        card = Card(**about, ids=ids, overrides=for_card(photo.overrides))
        stored_map = first["heatmap"] or first["saliency_map"]
        card.heatmap = self._copy(PictureRenderer.stored_map, stored_map, self.live)
        trial_rows: list[Row] = []
        trial_thumbnails: dict[str, bytes] = {}
        backdrop = None
        try:
            data = self.originals.read(card.key, card.checksum)
            backdrop = self._add_preview(card, data, first["model"] == self.heatmap_model)
            if self.trial:
                trial_rows, trial_thumbnails = self.trial.run(rows, photo.overrides, data)
        except (PhotoError, TransientError) as error:
            card.problem = str(error)

        if trial_rows:
            other_rows = with_reasons(pa.Table.from_pylist(trial_rows, SCHEMA))
        overridden = {override["rendition"] for override in card.overrides}
        live, other = (
            {row["rendition"]: self._crop(row, backdrop) for row in own}
            for own in (rows, other_rows)
        )
        card.live = self._merge_variants(live, overridden)
        card.other = self._merge_variants(other, overridden | card.live.keys())
        for row in rows:
            if crop := card.live.get(row["rendition"]):
                crop.thumbnail = self._copy(PictureRenderer.thumbnail, row["thumbnail"], self.live)
        for row in other_rows:
            if crop := card.other.get(name := row["rendition"]):
                crop.thumbnail = (
                    self._render(PictureRenderer.thumbnail, trial_thumbnails[name])
                    if name in trial_thumbnails
                    else self._other_thumbnail(row, rows)
                )
                if name in card.live:
                    boxes = np.array([card.live[name].box, crop.box], float)
                    card.distances[name] = float(iou_distance(*boxes))
        return card, trial_rows

    def _crop(self, row: Row, backdrop: Backdrop | None) -> CardCrop:
        size = self.sizes.get(row["rendition"])
        if_padded = size and size.background_for(backdrop, _WITH_BARS)
        return CardCrop(
            box=box_of(row),
            size=(row["thumbnail_width"], row["thumbnail_height"]),
            reasons=row["reasons"],
            priority=row["priority"],
            override=row["override"],
            bars=bars_of(row),
            background=row["background"] or if_padded or WHITE,
        )

    def _merge_variants(self, crops: dict[str, CardCrop], apart: set[str]) -> dict[str, CardCrop]:
        """A variant is shown with its base, unless it has a box of its own or is among `apart`."""
        merged = {}
        for name, crop in crops.items():
            base = crops.get(self.bases.get(name, name), crop)
            if base is crop or base.box != crop.box or name in apart:
                merged[name] = crop
            else:
                base.variants.append(name)
                base.reasons += [reason for reason in crop.reasons if reason not in base.reasons]
                base.priority = max(base.priority, crop.priority)
        return merged

    def _add_preview(self, card: Card, data: bytes, is_same_model: bool) -> Backdrop | None:
        with_heatmap = is_same_model and card.heatmap is None
        preview = self.renderer.call(PictureRenderer.preview, card.key, data, with_heatmap)
        card.preview = self.folder.add("pictures", *preview.picture)
        if preview.heatmap:
            card.heatmap = self.folder.add("pictures", *preview.heatmap)
        return preview.backdrop

    def _other_thumbnail(self, row: Row, live_rows: list[Row]) -> str | None:
        # With stable names, the live thumbnail has replaced the earlier one.
        if self.other is self.live and any(
            live["thumbnail"] == row["thumbnail"] and box_of(live) != box_of(row)
            for live in live_rows
        ):
            return None
        return self._copy(PictureRenderer.thumbnail, row["thumbnail"], self.other)

    def _copy(self, render: Render, path: str | None, store: Store) -> str | None:
        """A file of DEST's, as a picture of the page; None if it is lost or damaged."""
        if path is None:
            return None
        try:
            data = store.read(path)
        except Unavailable:
            raise
        except StorageError:
            return None
        return self._render(render, data)

    def _render(self, render: Render, data: bytes) -> str | None:
        with suppress(PhotoError, TransientError):
            return self.folder.add("pictures", *self.renderer.call(render, data))
        return None
