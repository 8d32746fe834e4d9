import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.listing import list_keys
from support.proxy import FaultyProxy
from wellframed.settings import S3Access
from wellframed.storage import Denied, NotFound, StorageError, Unavailable, open_store


@pytest.fixture
def proxy(minio):
    with FaultyProxy(minio.endpoint) as proxy:
        yield proxy


def through(proxy, bucket, **access):
    return open_store(bucket, S3Access(endpoint=proxy.endpoint, **access))


def test_headers_reach_the_object(bucket, minio):
    open_store(bucket).write("a", b"", content_type="image/webp", cache_control="max-age=60")
    head = minio.client.head_object(Bucket=bucket.removeprefix("s3://"), Key="a")
    assert (head["ContentType"], head["CacheControl"]) == ("image/webp", "max-age=60")


def test_a_large_flat_bucket(bucket, proxy):
    keys = [f"img {number:05}.jpg" for number in range(1100)]
    keys += [f"out/{number}" for number in range(1100)] + ["写真.jpg"]
    direct, store = open_store(f"{bucket}/p"), through(proxy, f"{bucket}/p", retry_seconds=0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(direct.write, keys, [b""] * len(keys)))

    assert len(next(store.list())) == 1000
    assert len(proxy.requests) == 1, "it listed more than was consumed"
    assert list_keys(store) == sorted(keys)
    assert any("start-after" in path for _, path in proxy.requests)
    assert list_keys(store, exclude=[store.locate("out")]) == [*keys[:1100], "写真.jpg"]

    proxy.fault = lambda _, path: "deny" if "continuation-token" in path else None
    with pytest.raises(Denied):
        list_keys(store)

    store.delete(keys[1:])
    assert list_keys(direct) == keys[:1]


@pytest.mark.parametrize("fault", ["throttle", "hang", "cut", "lose answer"])
def test_passing_faults_are_retried(bucket, proxy, fault):
    store = through(proxy, bucket, timeout_seconds=1)
    proxy.fail_next(fault)
    store.write("a", b"data")
    proxy.fail_next(fault)
    assert store.read("a") == b"data"
    proxy.fail_next(fault)
    assert list_keys(store) == ["a"]


@pytest.mark.parametrize(
    ("fault", "error", "retried"),
    [("throttle", Unavailable, True), ("deny", Denied, False), ("full", StorageError, False)],
)
def test_faults_are_told_apart(bucket, proxy, fault, error, retried):
    proxy.fault = lambda *_: fault
    with pytest.raises(StorageError) as caught:
        through(proxy, bucket, retry_seconds=1).write("a", b"data")
    assert caught.type is error
    assert (len(proxy.requests) > 1) == retried


def test_a_web_page_is_not_an_empty_listing(bucket, proxy):
    proxy.fault = lambda *_: "web page"
    with pytest.raises(Unavailable):
        list_keys(through(proxy, bucket, retry_seconds=0))


def test_a_swap_whose_answer_is_lost_has_still_won(bucket, proxy):
    store = through(proxy, bucket)
    proxy.fail_next("lose answer", method="PUT")
    store.swap("pointer", b"1", None)
    proxy.fail_next("lose answer", method="PUT")
    store.swap("pointer", b"2", store.read_tagged("pointer")[1])
    assert store.read("pointer") == b"2"


def test_a_read_outlasts_a_restart(bucket, minio):
    store = open_store(bucket)
    store.write("a", b"data")
    minio.stop()
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(store.read, "a")
        minio.start()
        assert reading.result() == b"data"


def test_a_missing_bucket_is_neither_empty_nor_writable(minio):
    store = open_store("s3://no-such-bucket/p")
    for use in (lambda: list_keys(store), store.check_writable, lambda: store.swap("a", b"", None)):
        with pytest.raises(NotFound, match="NoSuchBucket"):
            use()


def test_each_store_has_its_own_profile_and_keeps_no_secret(bucket, minio, tmp_path, monkeypatch):
    (tmp_path / "credentials").write_text(
        f"[good]\naws_access_key_id={minio.user}\naws_secret_access_key={minio.password}\n"
        f"[bad]\naws_access_key_id={minio.user}\naws_secret_access_key=hunter2hunter2\n"
    )
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    good = open_store(bucket, S3Access(profile="good"))
    good.check_writable()
    assert minio.password.encode() not in pickle.dumps(good)
    with pytest.raises(Denied, match=r"^cannot write to s3://.*SignatureDoesNotMatch$"):
        open_store(bucket, S3Access(profile="bad")).check_writable()
    with pytest.raises(StorageError, match="absent"):
        open_store(bucket, S3Access(profile="absent")).check_writable()


def test_no_credentials_are_denied(bucket, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(Denied, match="no AWS credentials"):
        open_store(bucket).check_writable()


def test_an_endpoint_where_nothing_listens_is_one_line(minio):
    minio.stop()
    try:
        with pytest.raises(Unavailable, match=r"^cannot reach s3://photos: .*$"):
            open_store("s3://photos", S3Access(retry_seconds=0)).check_writable()
    finally:
        minio.start()
