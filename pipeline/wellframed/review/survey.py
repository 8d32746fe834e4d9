"""One pass over a manifest: count its risks and failures, and pick the photos to show."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, zip_longest

import pyarrow as pa

from wellframed.manifest.rows import columns, count_photos
from wellframed.review.failures import Failures
from wellframed.review.manifest import Manifest, cropped
from wellframed.review.ranking import Photos, Top
from wellframed.review.reasons import REASONS, reasons_of, risk_of

_READ = columns("key", "status", "error", "x1", "y1", "x2", "y2", "flags", "people", "subjects")
_RISKY_SHARE = 2 / 3  # of the page, at the most


class Survey:
    """Counts are of photos, over the whole catalogue."""

    def __init__(self, manifest: Manifest, room: int) -> None:
        self.photos = self.cropped = self.risky = 0
        self.by_reason: Counter[str] = Counter()
        self.failures = Failures()
        self._room = room
        self._drawn = Top(room)
        self._riskiest = {name: Top(room) for name, reason in REASONS.items() if reason.weight}
        for rows in manifest.stream(_READ):
            self._add(rows)

    def riskiest(self) -> list[str]:
        """The reasons take turns, so that a common one does not crowd out the rest."""
        turns = zip_longest(*(top.keys for top in self._riskiest.values()))
        room = self._room if self.cropped <= self._room else round(self._room * _RISKY_SHARE)
        return _first(room, (key for key in chain(*turns) if key is not None))

    def filled_at_random(self, keys: Iterable[str] = ()) -> list[str]:
        """`keys`, and then others until the page is full."""
        return _first(self._room, chain(keys, self._drawn.keys))

    def _add(self, rows: pa.Table) -> None:
        self.photos += count_photos(rows)
        self.failures.add(rows)
        rows = cropped(rows)
        if not len(rows):
            return
        photos, reasons = Photos(rows), reasons_of(rows)
        risks, lots = photos.highest(risk_of(reasons)), photos.lots()
        self.cropped += len(photos.keys)
        self.risky += int((risks > 0).sum())
        self._drawn.add(photos.keys, 1 - lots)
        for name, holds in reasons.items():
            has_it = photos.highest(holds)
            self.by_reason[name] += int(has_it.sum())
            if name in self._riskiest:  # the lots break ties, and not as in the random sample
                self._riskiest[name].add(photos.keys, has_it * (risks + lots / 2))


def _first(count: int, keys: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(keys))[:count]
