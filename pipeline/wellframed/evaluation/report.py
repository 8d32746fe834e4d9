"""From each photo's cases to figures with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wellframed.boxes import Floats
from wellframed.evaluation.measure import Cases

RESAMPLES = 1000
THIRDS = {"size": ("small", "medium", "large"), "brightness": ("dark", "middling", "bright")}


@dataclass(frozen=True)
class Figure:
    value: float
    low: float  # of the 95% interval
    high: float
    cases: int


def summarise(photos: Sequence[Cases]) -> dict[str, Figure]:
    names = dict.fromkeys(name for photo in photos for name, values in photo.items() if values)
    figures = {}
    for name in names:
        attribute, _, measure = name.rpartition(" of ")
        values = [np.array(photo[measure]) for photo in photos if photo.get(name)]
        if not attribute:
            figures[name] = _figure(values, median=name.startswith("median_"))
            continue
        attributes = [photo[name] for photo in photos if photo.get(name)]
        limits = np.quantile(np.concatenate(attributes), (1 / 3, 2 / 3))
        thirds = [np.searchsorted(limits, one) for one in attributes]
        for third, word in enumerate(THIRDS[attribute]):
            parts = [
                one[at == third] for one, at in zip(values, thirds, strict=True) if third in at
            ]
            if parts:
                figures[f"{measure}_{word}"] = _figure(parts)
    return figures


def _figure(photos: list[Floats], median: bool = False) -> Figure:
    """The bootstrap draws whole photos, since the cases of one photo go wrong together."""
    values = np.concatenate(photos)
    owners = np.repeat(np.arange(len(photos)), [len(one) for one in photos])

    def statistic(drawn: np.ndarray) -> float:
        sample = np.repeat(values, np.bincount(drawn, minlength=len(photos))[owners])
        return float(np.median(sample) if median else sample.mean())

    random = np.random.default_rng(0)
    draws = (random.integers(len(photos), size=len(photos)) for _ in range(RESAMPLES))
    low, high = np.quantile([statistic(one) for one in draws], (0.025, 0.975))
    return Figure(statistic(np.arange(len(photos))), float(low), float(high), len(values))


def as_table(figures: dict[str, Figure]) -> str:
    """Markdown, lined up so that it reads in a terminal too."""
    lines = [
        f"| {'Measure':<28} | Value | 95% interval   | Cases |",
        f"|{'-' * 30}|------:|----------------|------:|",
    ]
    lines += [
        f"| {name:<28} | {one.value:.3f} | {one.low:.3f} to {one.high:.3f} | {one.cases:>5} |"
        for name, one in figures.items()
    ]
    return "\n".join(lines)
