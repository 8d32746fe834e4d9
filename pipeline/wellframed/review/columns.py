"""The manifest's boxes and list columns as NumPy arrays, so that a million rows take a second."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.boxes import Box, Floats, Indices, Mask, area, intersection


def boxes_of(rows: pa.Table, suffix: str = "") -> Floats:
    """[N, 4], of rows that have a crop."""
    return np.stack([rows[edge + suffix].to_numpy() for edge in Box._fields], 1).astype(float)


def to_boxes(lists: pa.Array) -> Floats:
    boxes: Floats = lists.flatten().to_numpy().reshape(-1, 4).astype(float)
    return boxes


def flatten(lists: pa.ChunkedArray) -> tuple[pa.Array, Indices]:
    """The lists' elements, and the row that owns each."""
    whole = lists.combine_chunks()
    return whole.flatten(), pc.list_parent_indices(whole).to_numpy()


def is_first(owners: Indices) -> Mask:
    """Whether each element is the first of its list."""
    return np.not_equal(np.diff(owners, prepend=-1), 0)


def max_by_row(count: int, owners: Indices, values: Floats | Mask) -> Floats:
    """Zero for a row with no elements."""
    highest = np.zeros(count)
    np.maximum.at(highest, owners, values.astype(float))
    return highest


def has_flag(rows: pa.Table, flag: str) -> Mask:
    flags, owners = flatten(rows["flags"])
    matches = pc.equal(flags, str(flag)).to_numpy(zero_copy_only=False)
    return np.bincount(owners[matches], minlength=len(rows)) > 0


def fraction_in_crop(crops: Floats, boxes: Floats) -> Floats:
    """Of each box, in the crop at the same index: [N, 4], [N, 4] -> [N]."""
    crops, boxes = np.asfortranarray(crops), np.asfortranarray(boxes)  # over twice as quick
    return area(intersection(crops, boxes)) / np.maximum(area(boxes), 1)
