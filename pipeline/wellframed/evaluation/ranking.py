"""How well scores order rated crops (Zeng et al. 2019). Ties never favour a model."""

import numpy as np

from wellframed.boxes import Floats

RETURNED = (1, 2, 3, 4)  # Acc5 and Acc10 are means over returning this many crops


def _above_and_tied(values: Floats) -> tuple[Floats, Floats]:
    """For each value, how many are higher, and how many equal it (itself included)."""
    ordered = np.sort(values)
    below, not_above = (np.searchsorted(ordered, values, side) for side in ("left", "right"))
    return (len(values) - not_above).astype(float), (not_above - below).astype(float)


def srcc(scores: Floats, ratings: Floats) -> float:
    """Spearman's correlation, with tied values at their mean rank; 0 if either is constant."""
    first, second = (above + tied / 2 for above, tied in map(_above_and_tied, (scores, ratings)))
    if not (first.std() and second.std()):
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])


def top_accuracy(scores: Floats, ratings: Floats, top: int) -> float:
    """The fraction of the returned crops that are among the `top` best rated.

    Crops with tied scores share the places left, so their order in the file does not matter.
    """
    good = _above_and_tied(ratings)[0] < top
    above, tied = _above_and_tied(scores)
    returned = [np.clip((count - above) / tied, 0, 1) for count in RETURNED]
    return float(np.mean([portion @ good / portion.sum() for portion in returned]))
