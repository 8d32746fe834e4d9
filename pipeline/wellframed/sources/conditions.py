"""Which of the conditional sizes each photo gets, as the bits of one number."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wellframed.errors import WellframedError
from wellframed.settings import CropSettings
from wellframed.sources.patterns import NameFilter

Column = Callable[[str], pa.Array]  # a list's column as text, by name


def no_columns(name: str) -> pa.Array:
    raise WellframedError(f"a size has `where` on the column {name!r}, so SOURCE has to be a list")


def unknown_column(name: str) -> pa.Array:
    """For one photo whose row in the list is not at hand."""
    return pa.nulls(1, pa.string())


def conditions_met(
    keys: pa.Array, column: Column, settings: CropSettings, root: str
) -> NDArray[np.uint64]:
    """See `CropSettings.condition_bits`. Patterns with a slash start at the address `root`."""
    bits = np.zeros(len(keys), np.uint64)
    for name, bit in settings.condition_bits.items():
        size = settings.renditions[name]
        met = NameFilter(root, size.include, (), skips_hidden=False).is_included(keys)
        if size.exclude:
            excluded = NameFilter(root, size.exclude, (), skips_hidden=False).is_included(keys)
            met = pc.and_not(met, excluded)
        for header, values in size.where.items():
            wanted = pc.utf8_lower(pa.array(values, pa.string()))
            met = pc.and_(met, pc.is_in(pc.utf8_lower(column(header)), wanted))
        bits[np.asarray(met)] |= np.uint64(bit)
    return bits
