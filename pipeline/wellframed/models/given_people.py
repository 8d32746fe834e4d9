"""People whose boxes are known beforehand."""

import bisect
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wellframed.boxes import Floats, Size, misplaced, to_box
from wellframed.errors import WellframedError
from wellframed.models.people import Body
from wellframed.models.remote import Device
from wellframed.records import View
from wellframed.storage import read_file
from wellframed.tables.numbers import CORNERS, boxes_in
from wellframed.tables.parse import parse_table

MAX_ROWS = 20_000_000  # every worker holds the table


@dataclass(frozen=True)
class GivenPeople:
    """A `PeopleSource`. A photo's first box is its main person; a box of NaN says it has nobody."""

    keys: pa.Array  # sorted
    boxes: Floats  # [rows, 4]

    @classmethod
    def of(cls, keys: Sequence[str] | pa.Array, boxes: Floats) -> "GivenPeople":
        names = pa.array(keys, pa.large_string())
        order = pc.sort_indices(names)  # stable, so a photo's rows keep their order
        return cls(names.take(order), boxes[order.to_numpy()].astype(np.float32))

    @classmethod
    def read(cls, address: str) -> "GivenPeople":
        rows = parse_table(address, read_file(address), ["key", *CORNERS])
        if len(rows.table) > MAX_ROWS:
            raise WellframedError(f"{address} has over {MAX_ROWS:,} rows, the limit for people")
        keys = rows.table["key"].cast(pa.large_string()).combine_chunks()
        if (row := pc.index(keys.is_null(), True).as_py()) >= 0:
            raise WellframedError(f"{rows.where(row)}: the key is empty")
        return cls.of(keys, boxes_in(rows, required=False))

    @cached_property
    def identity(self) -> str:
        digest = hashlib.sha256(self.boxes.tobytes())
        for buffer in self.keys.buffers()[1:]:
            digest.update(buffer or b"")
        return f"given-{digest.hexdigest()[:12]}"

    def load(self, device: Device, threads: int | None) -> "GivenPeople":
        return self

    def __call__(self, view: View) -> list[Body] | None:
        return None if view.key is None else self.of_photo(view.key, view.size)

    def of_photo(self, key: str, size: Size) -> list[Body] | None:
        first, last = (
            search(self.keys, key, key=lambda listed: listed.as_py())
            for search in (bisect.bisect_left, bisect.bisect_right)
        )
        if first == last:
            return None
        boxes = self.boxes[first:last]
        boxes = boxes[~np.isnan(boxes[:, 0])]
        if wrong := misplaced(boxes, size):
            raise WellframedError(f"a given person's {wrong[1]}")
        return [Body(to_box(box, size), 1.0) for box in boxes]
