"""From each photo's cases to figures with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wellframed.evaluation.measure import Cases

RESAMPLES = 1000


@dataclass(frozen=True)
class Figure:
    value: float
    low: float  # of the 95% interval
    high: float
    cases: int


def summarise(photos: Sequence[Cases]) -> dict[str, Figure]:
    names = dict.fromkeys(name for photo in photos for name, values in photo.items() if values)
    return {name: _figure([p[name] for p in photos if p.get(name)]) for name in names}


def _figure(photos: list[list[float]]) -> Figure:
    """The bootstrap draws whole photos, since the cases of one photo go wrong together."""
    sums, counts = np.array([(sum(values), len(values)) for values in photos]).T
    random = np.random.default_rng(0)
    draws = (random.integers(len(photos), size=len(photos)) for _ in range(RESAMPLES))
    low, high = np.quantile([sums[one].sum() / counts[one].sum() for one in draws], (0.025, 0.975))
    return Figure(float(sums.sum() / counts.sum()), float(low), float(high), int(counts.sum()))


def as_table(figures: dict[str, Figure]) -> str:
    """Markdown, lined up so that it reads in a terminal too."""
    lines = [
        f"| {'Measure':<22} | Value | 95% interval   | Cases |",
        f"|{'-' * 24}|------:|----------------|------:|",
    ]
    lines += [
        f"| {name:<22} | {one.value:.3f} | {one.low:.3f} to {one.high:.3f} | {one.cases:>5} |"
        for name, one in figures.items()
    ]
    return "\n".join(lines)
