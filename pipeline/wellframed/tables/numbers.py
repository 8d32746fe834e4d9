"""Boxes and scores from a table's columns. A cell that could mean two things is refused."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.boxes import Floats
from wellframed.errors import WellframedError
from wellframed.tables.parse import Rows

CORNERS = ("x1", "y1", "x2", "y2")
# In text 1.024 and 1,024 are a thousand to some and a fraction to others, so pixels are whole.
_WHOLE = r"^[+-]?\d+([.,]00?)?$", "a whole number of pixels with no separator"
_DECIMAL = r"^[+-]?(\d+|\d*[.,]\d+)([eE][+-]?\d{1,2})?$", "a number"


def numbers_in(rows: Rows, name: str, *, whole: bool = False) -> Floats:
    """NaN where a cell is empty, or the table lacks the column."""
    if name not in rows.table.column_names:
        return np.full(len(rows.table), np.nan)
    column = rows.table[name]
    try:
        if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
            column = column.cast(pa.string())
            pattern, expected = _WHOLE if whole else _DECIMAL
            if (row := pc.index(pc.match_substring_regex(column, pattern), False).as_py()) >= 0:
                cell = column[row].as_py()[:30]
                raise WellframedError(f"{rows.where(row)}: {name} must be {expected}, not {cell!r}")
            column = pc.replace_substring(column, ",", ".")
        values: Floats = column.cast(pa.float64()).to_numpy()
    except pa.ArrowException:
        raise WellframedError(f"{rows.file}: column {name!r} does not hold numbers") from None
    return values


def boxes_in(rows: Rows, names: Sequence[str] = CORNERS, *, required: bool = True) -> Floats:
    """[rows, 4]. Unless they are `required`, a row may leave all four empty, and gets NaN."""
    boxes = np.stack([numbers_in(rows, name, whole=True) for name in names], axis=1)
    ordered = (boxes[:, :2] >= -1).all(1) & (boxes[:, 2:] > boxes[:, :2]).all(1)
    fine = ordered & np.isfinite(boxes).all(1) | (np.isnan(boxes).all(1) & (not required))
    if not fine.all():
        x1, y1, x2, y2 = names
        place = rows.where(int(fine.argmin()))
        if (is_empty := np.isnan(boxes[fine.argmin()])).any() and not is_empty.all():
            raise WellframedError(f"{place}: {names[is_empty.argmax()]} is empty")
        raise WellframedError(f"{place}: a box needs 0 <= {x1} < {x2} and 0 <= {y1} < {y2}")
    return boxes
