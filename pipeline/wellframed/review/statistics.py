"""One pass over a manifest: count its risks and failures, and pick the photos to show."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import NamedTuple

import pyarrow as pa

from wellframed.manifest.rows import columns, count_photos
from wellframed.manifest.schema import OVERRIDDEN
from wellframed.review import risk
from wellframed.review.failures import Failures
from wellframed.review.manifest import Manifest, cropped
from wellframed.review.overrides import DestOverrides
from wellframed.review.reasons import FAULTS, WAITING, assess
from wellframed.review.sampling import RowsByPhoto, TopK

_COLUMNS = columns(
    "key", "id", "rendition", "status", "error", "checksum", "override", "bars", *risk.COLUMNS
)
# The most that each group takes of a page that cannot show every photo.
_RISKY_FRACTION, _OVERRIDDEN_FRACTION = 2 / 3, 1 / 6


class Sample(NamedTuple):
    """Keys. No photo is in two groups."""

    risky: list[str]
    overridden: list[str]
    random: list[str]

    @property
    def keys(self) -> list[str]:
        return [*self.risky, *self.overridden, *self.random]


class Statistics:
    """Counts are of photos, over the whole catalogue."""

    def __init__(self, manifest: Manifest, overrides: DestOverrides, page_size: int) -> None:
        self.photos = self.cropped = self.worth_a_look = 0
        self.by_reason: Counter[str] = Counter()
        self.failures = Failures()
        self._page_size = page_size
        self._random, self._riskiest = TopK(page_size), TopK(page_size)
        self._with_reason = {name: TopK(page_size) for name in (*FAULTS, WAITING, OVERRIDDEN)}
        for rows in manifest.stream(_COLUMNS):
            self.photos += count_photos(rows)
            self.failures.add(rows)
            if len(rows := cropped(rows)):
                self._add(overrides.mark(rows))

    def random_keys(self) -> list[str]:
        return self._random.keys

    def sample(self) -> Sample:
        # The faults take turns with the riskiest, so that a night of stale rows hides nothing.
        queues = [self._riskiest.keys, *(self._with_reason[name].keys for name in FAULTS)]
        in_turn = (key for key in chain(*zip_longest(*queues)) if key is not None)
        risky = _first(round(self._page_size * _RISKY_FRACTION), in_turn, [])
        edited = chain(self._with_reason[WAITING].keys, self._with_reason[OVERRIDDEN].keys)
        overridden = _first(round(self._page_size * _OVERRIDDEN_FRACTION), edited, risky)
        taken = risky + overridden
        return Sample(
            risky, overridden, _first(self._page_size - len(taken), self._random.keys, taken)
        )

    def _add(self, rows: pa.Table) -> None:
        photos, assessment = RowsByPhoto(rows), assess(rows)
        hashes = photos.hashes()
        self.cropped += len(photos.keys)
        self.worth_a_look += int(photos.max(assessment.is_worth_a_look).sum())
        self._random.add(photos.keys, 1 - hashes)
        self._riskiest.add(photos.keys, photos.max(assessment.risk))
        for name, holds in assessment.reasons.items():
            has_reason = photos.max(holds)
            self.by_reason[name] += int(has_reason.sum())
            if name in self._with_reason:  # from the other end than the random sample
                self._with_reason[name].add(photos.keys, has_reason * (1 + hashes))


def _first(count: int, keys: Iterable[str], taken: list[str]) -> list[str]:
    """The first `count` distinct keys that are not taken."""
    return list(dict.fromkeys([*taken, *keys]))[len(taken) :][:count]
