"""List a bucket in parallel, whether or not its keys have folders.

A bucket gives keys in order, a page at a time, from any starting key. So the key space is cut into
ranges, one request at a time for each. Whenever threads are idle, a range that has more pages to
go is cut again, at points guessed from the page just seen. A bad guess costs one request; the
ranges always cover every key once.
"""

import bisect
import string
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.storage.base import SkipFolder, folders_of

LISTING_THREADS = 16
_CUTS_AT_ONCE = 3
_LAST_CHARACTER = "\U0010ffff"


class Page(NamedTuple):
    entries: pa.RecordBatch  # LISTING_SCHEMA, with keys from the bucket's root
    folders: list[str]
    token: str | None  # asks for the next page; None on the last
    can_seek: bool = True  # whether the store can start a listing at any key


class KeyRange(NamedTuple):
    after: str  # exclusive
    until: str | None  # inclusive; None is the end of the bucket
    token: str | None = None


def list_in_parallel(
    fetch: Callable[[KeyRange], Page],
    prefix: str,
    exclude: Sequence[str] = (),
    skip: SkipFolder = lambda _: False,
) -> Generator[pa.RecordBatch, None, None]:
    """All entries that `fetch` has under `prefix`, less those under the prefixes to `exclude`."""
    pool = ThreadPoolExecutor(LISTING_THREADS, "list")
    running = {pool.submit(fetch, KeyRange("", None)): KeyRange("", None)}
    try:
        while running:
            done = wait(running, return_when=FIRST_COMPLETED).done.pop()
            keys_wanted, page = running.pop(done), done.result()
            if entries := _wanted(page.entries, keys_wanted, exclude):
                yield entries
            cuts = min(LISTING_THREADS - len(running) - 1, _CUTS_AT_ONCE)
            for rest in _ranges_left(keys_wanted, page, len(prefix), exclude, skip, cuts):
                running[pool.submit(fetch, rest)] = rest
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _wanted(entries: pa.RecordBatch, keys: KeyRange, exclude: Sequence[str]) -> pa.RecordBatch:
    if keys.until is not None:
        entries = entries.filter(pc.less_equal(entries["key"], keys.until))
    for prefix in exclude:
        entries = entries.filter(pc.invert(pc.starts_with(entries["key"], prefix)))
    return entries


def _ranges_left(
    done: KeyRange, page: Page, fixed: int, exclude: Sequence[str], skip: SkipFolder, cuts: int
) -> list[KeyRange]:
    if page.token is None:
        return []
    keys = page.entries["key"].to_pylist()
    if (
        not page.can_seek or not keys or keys != sorted(keys)
    ):  # S3's directory buckets list in no order
        return [done._replace(token=page.token)]
    skipped = [f"{folder}/" for folder in folders_of(keys[-1], fixed) if skip(folder)]
    for prefix in [*exclude, *skipped[:1]]:
        if keys[-1].startswith(prefix) and keys[-1] < (beyond := prefix + _LAST_CHARACTER):
            return [KeyRange(beyond, done.until)] if not done.until or beyond < done.until else []
    if done.until is not None and keys[-1] >= done.until:
        return []
    points = _cut_points(keys, fixed) if cuts else []
    if done.until is not None:
        points = points[: bisect.bisect_left(points, done.until)]
    chosen = sorted({points[len(points) * (n + 1) // (cuts + 1)] for n in range(cuts) if points})
    ends = [*chosen, done.until]
    return [KeyRange(keys[-1], ends[0], page.token), *map(KeyRange, chosen, ends[1:])]


def _cut_points(keys: Sequence[str], fixed: int) -> list[str]:
    """Sorted guesses at where later pages start, given one page's keys.

    What the keys share after the `fixed` prefix changes less than once a page. So each such
    character is stepped on like a counter's digit: after `img_0420`, `img_05` and `img_1`.
    """
    shared = keys[0]
    while not keys[-1].startswith(shared):
        shared = shared[:-1]
    if len({key[: len(shared) + 1] for key in keys}) > 4:
        shared = shared[:-1]  # its last character changes about every page: not worth a cut
    points = []
    for position, character in enumerate(shared[fixed:], fixed):
        for alphabet in (string.digits, string.ascii_uppercase, string.ascii_lowercase):
            if character in alphabet:
                hexadecimal = "ace" if character.isdigit() else ""
                later = alphabet.partition(character)[2] + hexadecimal
                points += [shared[:position] + step for step in later]
    return sorted(points)
