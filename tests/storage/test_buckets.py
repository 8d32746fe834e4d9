"""What every cloud's store promises beyond a folder's: paging, and what it makes of faults."""

import pickle
from contextlib import nullcontext
from types import SimpleNamespace

import pyarrow.fs
import pytest

from support.listing import list_keys
from support.proxy import FaultyProxy
from wellframed.settings import S3Access
from wellframed.storage import (
    BadCredentials,
    Denied,
    NotFound,
    StorageError,
    Unavailable,
    open_store,
)
from wellframed.storage.arrow import arrow_filesystem

CLOUDS = {"bucket": "minio", "gcs_bucket": "gcs", "azure_container": "azurite"}


@pytest.fixture(params=CLOUDS)
def cloud(request):
    """An empty bucket behind a proxy that can break requests."""
    address = request.getfixturevalue(request.param)
    with FaultyProxy(request.getfixturevalue(CLOUDS[request.param]).endpoint) as proxy:

        def store(**access):
            return open_store(address, S3Access(endpoint=proxy.endpoint, **access))

        upload = "POST" if address.startswith("gs:") else "PUT"
        yield SimpleNamespace(address=address, proxy=proxy, store=store, upload=upload)


@pytest.mark.parametrize("fault", ["throttle", "hang", "cut", "lose answer"])
def test_transient_faults_are_retried(cloud, fault):
    store = cloud.store(timeout_seconds=0.5)
    for use, expected in [
        (lambda: store.write("a", b"data"), None),
        (lambda: store.read("a"), b"data"),
        (lambda: store.stat("a").size, 4),
        (lambda: list_keys(store), ["a"]),
        (lambda: store.delete(["a"]), None),
    ]:
        cloud.proxy.fail_next(fault)
        assert use() == expected
    assert list_keys(store) == []


@pytest.mark.parametrize(
    ("fault", "error", "retried"),
    [
        ("throttle", Unavailable, True),
        ((401, b""), BadCredentials, True),
        ("deny", Denied, False),
        ("full", StorageError, False),
    ],
)
def test_faults_are_told_apart(cloud, fault, error, retried):
    for use in (lambda s: s.write("a", b""), lambda s: s.read("a"), list_keys):
        cloud.proxy.fail_next(fault)
        with pytest.raises(StorageError, match=r"^cannot .*$") as caught:
            use(cloud.store(retry_seconds=0))
        assert caught.type is error
        cloud.proxy.fail_next(fault)
        with nullcontext() if retried else pytest.raises(error):
            use(cloud.store())


def test_a_web_page_is_not_an_empty_listing(cloud):
    cloud.proxy.fault = lambda *_: "web page"
    with pytest.raises(Unavailable):
        list_keys(cloud.store(retry_seconds=0))


def test_a_swap_whose_answer_is_lost_has_still_won(cloud):
    store = cloud.store()
    cloud.proxy.fail_next("lose answer", method=cloud.upload)
    store.swap("pointer", b"1", None)
    cloud.proxy.fail_next("lose answer", method=cloud.upload)
    store.swap("pointer", b"2", store.read_tagged("pointer")[1])
    assert store.read("pointer") == b"2"


@pytest.mark.parametrize("ignored", [1, 2], ids=["if there is none", "if it has this tag"])
def test_a_server_that_ignores_conditional_writes_is_refused(cloud, ignored):
    store, answers = cloud.store(), []
    cloud.proxy.rewrite = lambda _, headers, body: answers.append(body) or body
    store.write("a", b"")
    success = (201 if cloud.address.startswith("az:") else 200, answers[0])
    cloud.proxy.fail_next(*[None] * ignored, success, method=cloud.upload)
    with pytest.raises(StorageError, match="ignores conditional writes"):
        store.check_writable()
    cloud.proxy.fail_next(None, success, success, method=cloud.upload)
    store.check_writable(swaps=False)
    assert list_keys(store) == ["a"]


def test_a_missing_bucket_is_neither_empty_nor_writable(cloud):
    store = open_store(f"{cloud.address}-missing/p")
    assert (store.exists(), cloud.store().exists()) == (False, True)
    for use in (lambda: list_keys(store), store.check_writable, lambda: store.swap("a", b"", None)):
        with pytest.raises(NotFound, match="-missing/p"):
            use()


@pytest.mark.parametrize("cloud", ["gcs_bucket", "azure_container"], indirect=True)
def test_a_listing_of_many_pages_is_whole_or_fails(cloud, monkeypatch):
    """MinIO's pages cannot be made small, so S3 has a test of its own."""
    monkeypatch.setattr("wellframed.storage.azure_blob._KEYS_PER_PAGE", 10)
    keys = sorted([*(f"img {number:03}" for number in range(0, 900, 20)), "img 3", "写真.jpg"])
    store = cloud.store(retry_seconds=0)
    for key in [*keys, *(f"old/{number}" for number in range(25))]:
        store.write(key, b"")
    cloud.proxy.requests.clear()
    assert len(next(store.list())) == 10 and len(cloud.proxy.requests) == 1
    assert list_keys(store, exclude=[store.locate("old")]) == keys
    assert store.folders() == ["old"]
    cloud.proxy.fail_next(None, None, "deny")
    with pytest.raises(Denied):
        list_keys(store)


def test_arrow_can_keep_checkpoints_in_a_store(any_address, tmp_path):
    """These are the calls that Ray Train makes."""
    store, local = open_store(f"{any_address} #1"), open_store(tmp_path / "checkpoint")
    files = {"weights.pt": b"weights", "more/state.json": b"{}"}
    for key, data in files.items():
        local.write(key, data)
    filesystem, root = pickle.loads(pickle.dumps(arrow_filesystem(store, "unfinished")))
    folder = f"{root}/run/epoch-1"
    assert filesystem.get_file_info(folder).type == pyarrow.fs.FileType.NotFound
    filesystem.create_dir(folder)
    with filesystem.open_output_stream(f"{root}/run/marker"):
        pass
    pyarrow.fs.copy_files(local.address, folder, destination_filesystem=filesystem)
    children = filesystem.get_file_info(pyarrow.fs.FileSelector(f"{root}/run"))
    assert sorted(child.base_name for child in children) == ["epoch-1", "marker"]
    (tmp_path / "copy").mkdir()
    pyarrow.fs.copy_files(folder, tmp_path / "copy", source_filesystem=filesystem)
    assert {key: (tmp_path / "copy" / key).read_bytes() for key in files} == files
    filesystem.delete_dir(root)
    assert list_keys(store) == []
