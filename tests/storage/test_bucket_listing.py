"""The range cutting, against a bucket simulated in memory."""

import bisect
import random
import uuid

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wellframed.storage.bucket_listing import Page, list_in_parallel


def listed(keys, page_size, exclude=(), skipped=()):
    """The keys found, and the key ranges asked for."""
    requests = []

    def fetch(wanted):
        requests.append(wanted)
        start = int(wanted.token) if wanted.token else bisect.bisect_right(keys, wanted.after)
        end = start + page_size
        entries = pa.record_batch({"key": pa.array(keys[start:end], pa.string())})
        return Page(entries, [], str(end) if end < len(keys) else None)

    batches = list_in_parallel(fetch, "", exclude, skipped.__contains__)
    return sorted(key for batch in batches for key in batch["key"].to_pylist()), requests


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.sets(st.text("019aAz/ é\U0010ffff", min_size=1, max_size=5), max_size=80),
    st.integers(1, 5),
    st.sampled_from([(), ("a/",), ("0", "z/")]),
)
def test_every_key_comes_once(keys, page_size, exclude):
    found, _ = listed(sorted(keys), page_size, exclude)
    assert found == sorted(key for key in keys if not key.startswith(exclude))


@pytest.mark.parametrize("naming", ["counter", "random", "dated"])
def test_usual_namings_are_cut_up_with_few_wasted_requests(naming):
    chance = random.Random(0)
    name = {
        "counter": lambda n: f"IMG_{n:07}.jpg",
        "random": lambda n: f"{uuid.UUID(int=chance.getrandbits(128))}.jpg",
        "dated": lambda n: f"{2010 + n % 15}/{n // 15 % 12 + 1:02}/{n}.jpg",
    }[naming]
    keys = sorted(map(name, range(100_000)))
    found, requests = listed(keys, 50)
    assert found == keys
    assert sum(request.token is None for request in requests) > 16
    assert len(requests) < 1.5 * len(keys) / 50


def test_an_excluded_folder_is_jumped_over():
    keys = ["a", *(f"out/{number:04}" for number in range(5000)), "z"]
    found, requests = listed(keys, 10, ["out/"])
    assert (found, len(requests)) == (["a", "z"], 2)


def test_a_skipped_folder_costs_one_page():
    keys = ["a", *(f"x/.snapshot/{number:04}/b" for number in range(5000)), "x/b", "z"]
    found, requests = listed(keys, 10, skipped=["x/.snapshot"])
    assert (found, len(requests)) == ([*keys[:10], "x/b", "z"], 2)
