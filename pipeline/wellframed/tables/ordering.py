"""Order tables of millions of rows without holding them twice."""

import pyarrow as pa
import pyarrow.compute as pc

_CHUNK_ROWS = 50_000


def is_increasing(values: pa.ChunkedArray) -> bool:
    """Whether they are sorted, with no repeats."""
    return bool(pc.all(pc.less(values[:-1], values[1:]), min_count=0).as_py())


def take_consuming(columns: dict[str, pa.ChunkedArray], order: pa.Array) -> pa.Table:
    """Like `Table.take`, but it empties `columns` as it goes, and text may pass 2 GB a column."""
    pieces = [order.slice(start, _CHUNK_ROWS) for start in range(0, len(order), _CHUNK_ROWS)]
    taken = {}
    for name, kind in [(name, column.type) for name, column in columns.items()]:
        whole = columns.pop(name).cast(pa.large_string() if kind == pa.string() else kind)
        whole = whole.combine_chunks()
        taken[name] = pa.chunked_array([whole.take(piece).cast(kind) for piece in pieces], kind)
        del whole
    return pa.table(taken)
