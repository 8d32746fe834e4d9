"""How far the crops of two runs lie apart."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.boxes import Floats, area, intersection
from wellframed.errors import WellframedError
from wellframed.manifest.rows import columns, count_photos, without
from wellframed.manifest.snapshot import ID_PATTERN, read_snapshot
from wellframed.manifest.spans import spans_over
from wellframed.review.columns import boxes_of
from wellframed.review.manifest import Manifest, cropped
from wellframed.review.sampling import RowsByPhoto, TopK
from wellframed.settings import S3Access
from wellframed.storage import open_store

PREVIOUS = "previous"
FAR = 0.3  # as 1 - IoU
_COLUMNS = columns("key", "id", "rendition", "checksum", "status", "x1", "y1", "x2", "y2")
_PAIR = ["key", "rendition", "checksum"]  # boxes on other bytes say nothing about the model


@dataclass
class CropCounts:
    compared: int = 0
    moved: int = 0
    far: int = 0


def iou_distance(first: Floats, second: Floats) -> Floats:
    """One less the intersection over union: [..., 4], [..., 4] -> [...]."""
    shared = area(intersection(first, second))
    return 1 - shared / (area(first) + area(second) - shared)


class Comparison:
    def __init__(self, page_size: int) -> None:
        self.by_rendition: dict[str, CropCounts] = defaultdict(CropCounts)
        self.furthest = TopK(page_size)
        self.only_live = self.only_other = self.unmatched = 0  # photos with a crop

    def add(self, live: pa.Table, other: pa.Table) -> None:
        """Rows of the same span of keys."""
        live, other = (cropped(rows.select(_COLUMNS.names)) for rows in (live, other))
        pairs = live.join(other, _PAIR, join_type="inner", right_suffix="_other").sort_by("key")
        only_live = count_photos(without(live, "key", other))
        self.only_live += only_live
        self.only_other += count_photos(without(other, "key", live))
        self.unmatched += count_photos(live) - only_live - count_photos(pairs)
        if not len(pairs):
            return
        distances = iou_distance(boxes_of(pairs), boxes_of(pairs, "_other"))
        for name in pc.unique(pairs["rendition"]).to_pylist():
            own = distances[pc.equal(pairs["rendition"], name).to_numpy()]
            counts = self.by_rendition[name]
            counts.compared += len(own)
            counts.moved += int(np.count_nonzero(own))
            counts.far += int((own > FAR).sum())
        photos = RowsByPhoto(pairs)
        self.furthest.add(photos.keys, photos.max(distances))

    @property
    def total(self) -> CropCounts:
        each = (vars(counts).values() for counts in self.by_rendition.values())
        return CropCounts(*map(sum, zip(*each, strict=True)))


def compare(live: Manifest, other: Manifest, page_size: int) -> Comparison:
    comparison = Comparison(page_size)
    spans = spans_over([*live.snapshot.parts, *other.snapshot.parts])
    for both in zip(live.stream(_COLUMNS, spans), other.stream(_COLUMNS, spans), strict=True):
        comparison.add(*both)
    return comparison


def find_other(live: Manifest, name: str, access: S3Access) -> Manifest:
    """`name` is PREVIOUS, the id of one of DEST's manifests, or another DEST."""
    if name != PREVIOUS and not re.fullmatch(ID_PATTERN, name):
        return Manifest.current(open_store(name, access), live.key_part)
    identifier = live.snapshot.previous if name == PREVIOUS else name
    snapshot = read_snapshot(live.store, identifier) if identifier else None
    if snapshot is None:
        wanted = "earlier manifest" if name == PREVIOUS else f"manifest {name}"
        raise WellframedError(
            f"{live.store.address} keeps no {wanted}; `wellframed manifests` lists those it has"
        )
    return replace(live, snapshot=snapshot)
