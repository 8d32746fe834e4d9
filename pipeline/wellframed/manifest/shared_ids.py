"""A file that a list gives several ids has one set of crops, and its rows once for each id.

Inside a run such a photo has one row for each size, whose `id` holds all its ids.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.layout import ID_SEPARATOR
from wellframed.manifest.rows import replace


def one_row_for_each_id(rows: pa.Table) -> pa.Table:
    if not pc.any(pc.match_substring(rows["id"], ID_SEPARATOR)).as_py():
        return rows
    ids = pc.split_pattern(rows["id"].combine_chunks(), ID_SEPARATOR).fill_null([None])
    return replace(rows.take(pc.list_parent_indices(ids)), "id", ids.flatten())


def one_row_for_all_ids(rows: pa.Table) -> pa.Table:
    """The reverse, for rows in the manifest's order."""
    if rows["id"].null_count == len(rows):
        return rows
    repeats = pc.and_(*(pc.equal(rows[x][1:], rows[x][:-1]) for x in ("key", "rendition")))
    if not pc.any(repeats).as_py():
        return rows
    firsts = np.flatnonzero(np.r_[True, ~repeats.to_numpy()])
    offsets = pa.array(np.r_[firsts, len(rows)], pa.int32())
    ids = pa.ListArray.from_arrays(offsets, rows["id"].combine_chunks())
    return replace(rows.take(firsts), "id", pc.binary_join(ids, ID_SEPARATOR))
