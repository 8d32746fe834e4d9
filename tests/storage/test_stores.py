"""What every store promises."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.listing import list_keys
from wellframed.storage import (
    LISTING_SCHEMA,
    Conflict,
    NotFound,
    StorageError,
    TooLarge,
    join_address,
    open_store,
)

ODD_KEYS = [
    "a b+c.jpg",
    "50%25 #1?.jpg",
    "日本/写真 🙂.jpg",
    "a&b<c>.jpg",
    "line\nbreak.jpg",
    "..jpg",
    "/".join(["n" * 100] * 8),
]


@pytest.fixture
def store(any_address):
    return open_store(any_address)


def test_any_key_is_written_listed_read_and_deleted(store):
    for key in ["kept", *ODD_KEYS]:
        store.write(key, key.encode())
    copy = pickle.loads(pickle.dumps(store))
    assert list_keys(copy) == sorted(["kept", *ODD_KEYS])
    assert [copy.read(key).decode() for key in ODD_KEYS] == ODD_KEYS
    copy.delete(iter([*ODD_KEYS, "never/there"]))
    assert (list_keys(store), store.folders()) == (["kept"], [])


def test_the_listing_agrees_with_stat_and_the_version_follows_the_bytes(store):
    store.write("a", b"one")
    (batch,) = store.list()
    (row,) = batch.to_pylist()
    assert batch.schema == LISTING_SCHEMA
    assert store.stat("a") == (3, row["version"], False)
    store.write("a", b"other")
    assert store.stat("a").version != row["version"]


def test_what_is_missing_says_so(store):
    store.write("x/a", b"")
    assert store.stat("b") is None
    assert store.stat("x") is None
    assert list_keys(store, "y") == store.folders("y") == []
    with pytest.raises(NotFound, match="dest/b"):
        store.read("b")


def test_a_folder_is_not_a_string_prefix(store):
    for key in ["x/1/a", "x/2/b", "x/c", "xy/d"]:
        store.write(key, b"")
    assert list_keys(store, "x") == list_keys(store, "x/") == ["x/1/a", "x/2/b", "x/c"]
    assert list_keys(store, exclude=[store.locate("x")]) == ["xy/d"]
    assert store.folders("x") == ["1", "2"]


@pytest.mark.parametrize("key", ["../out", "a/../../out", "/tmp/out", "", ".", "a//b", "a\0"])
def test_no_key_reaches_outside_the_root(store, key):
    neighbour = open_store(store.address.rpartition("/")[0])
    neighbour.write("out", b"theirs")
    for change in (
        lambda: store.write(key, b"ours"),
        lambda: store.swap(key, b"ours", None),
        lambda: store.delete([key]),
    ):
        with pytest.raises(StorageError, match="does not name a file inside"):
            change()
    assert (list_keys(neighbour), neighbour.read("out")) == (["out"], b"theirs")


def test_swap_needs_the_current_tag(store):
    store.swap("pointer", b"1", None)
    _, first = store.read_tagged("pointer")
    store.swap("pointer", b"2", first)
    for key, tag in [("pointer", None), ("pointer", first), ("absent", first)]:
        with pytest.raises(Conflict):
            store.swap(key, b"3", tag)
    assert (list_keys(store), store.read("pointer")) == (["pointer"], b"2")


def test_of_overlapping_writers_exactly_one_wins(store):
    start = threading.Barrier(6)

    def race(data, tag):
        start.wait()
        try:
            store.swap("pointer", data, tag)
        except Conflict:
            return None
        return data

    tag = None
    with ThreadPoolExecutor(6) as pool:
        for turn in range(5):
            entries = [f"{turn}-{writer}".encode() for writer in range(6)]
            winners = list(filter(None, pool.map(race, entries, [tag] * 6)))
            data, tag = store.read_tagged("pointer")
            assert winners == [data]


def test_checking_that_it_is_writable_leaves_nothing(store):
    store.check_writable()
    assert list_keys(store) == []


@pytest.mark.parametrize(
    "address", ["", "ftp://b/k", "s3:/b/k", "https://u:hunter2@host/k", "s3://u:hunter2@b/k"]
)
def test_other_addresses_are_refused_without_being_shown(address):
    with pytest.raises(StorageError, match="s3://bucket/prefix") as caught:
        open_store(address)
    assert "hunter2" not in str(caught.value)


def test_a_skipped_folder_leaves_a_trace_and_the_rest_is_listed(store):
    for key in ["a", "old/x/1", "old/x/2", "older/3"]:
        store.write(key, b"")
    keys = list_keys(store, skip=lambda folder: folder == "old")
    assert [key for key in keys if not key.startswith("old/")] == ["a", "older/3"]
    assert len(keys) > 2


@pytest.mark.parametrize(
    ("folder", "address", "joined"),
    [
        ("/data", "x/../a.jpg", "/data/a.jpg"),
        ("/data", "s3://b/a.jpg", "s3://b/a.jpg"),
        ("s3://b/labels", "./x/a.jpg", "s3://b/labels/x/a.jpg"),
        ("s3://b/labels", "/data//a.jpg", "/data/a.jpg"),
    ],
)
def test_an_address_is_joined_to_its_folder(folder, address, joined):
    assert join_address(folder, address) == joined


def test_every_byte_comes_back_and_a_limit_holds(store):
    for data in (b"", b"\r\n" + bytes(range(256)) * 40 + b"\r\n"):
        store.write("a", data)
        assert store.read("a", len(data)) == data
    with pytest.raises(TooLarge, match="10,244 bytes"):
        store.read("a", 10_243)
