"""Find which of many objects are missing from their buckets, by listing and not one by one."""

import bisect
import itertools
import os
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.settings import S3Access
from wellframed.storage import Store, open_store
from wellframed.storage.addresses import URL_PATTERN

_BATCHES_AT_ONCE = 500  # of about 1,000 listed keys; no more of a listing is held


def absent_from_buckets(photos: pa.Table, access: S3Access) -> list[str]:
    """The `key` of each row that has nothing at its `url`."""
    buckets = pc.replace_substring_regex(photos["url"], f"(?s){URL_PATTERN}.*", r"\1://\2")
    missing: list[str] = []
    for bucket in pc.unique(buckets).to_pylist():
        rows = photos.filter(pc.equal(buckets, bucket))
        names = pc.utf8_slice_codeunits(rows["url"], len(bucket) + 1).cast(pa.large_string())
        rows = pa.table({"key": rows["key"], "name": names}).sort_by("name")
        for listed in _list_around(open_store(bucket, access), rows["name"]):
            rows = rows.filter(pc.invert(pc.is_in(rows["name"], listed)))
        missing += rows["key"].to_pylist()
    return missing


def _list_around(bucket: Store, names: pa.ChunkedArray) -> Iterator[pa.Array]:
    """The keys in those folders of the bucket that hold any of the sorted `names`."""

    def name_at(index: int) -> str:
        return str(names[index].as_py())

    def holds_none(folder: str) -> bool:
        at = bisect.bisect_left(range(len(names)), f"{folder}/", key=name_at)
        return at == len(names) or not name_at(at).startswith(f"{folder}/")

    shared = os.path.commonprefix([name_at(0), name_at(-1)])  # noqa: RUF071
    listing = bucket.list(shared.rpartition("/")[0], skip=holds_none)
    while batches := [*itertools.islice(listing, _BATCHES_AT_ONCE)]:
        yield pa.concat_arrays([batch["key"].cast(pa.large_string()) for batch in batches])
