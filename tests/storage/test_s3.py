import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.listing import list_keys, list_source
from support.proxy import FaultyProxy
from wellframed.settings import CropSettings, S3Access
from wellframed.sources import open_source
from wellframed.storage import (
    Archived,
    BadCredentials,
    Denied,
    StorageError,
    Unavailable,
    open_store,
)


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


def test_only_a_large_upload_first_asks_whether_it_is_welcome(bucket, proxy):
    asked = []
    proxy.rewrite = lambda headers, _, body: asked.append("Expect" in headers) or body
    for size in (100_000, 2_000_000):
        through(proxy, bucket).write("a", bytes(size))
    assert asked == [False, True]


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


def test_a_read_outlasts_a_restart(bucket, minio):
    store = open_store(bucket)
    store.write("a", b"data")
    minio.stop()
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(store.read, "a")
        minio.start()
        assert reading.result() == b"data"


def test_each_store_has_its_own_profile_and_keeps_no_secret(bucket, minio, tmp_path, monkeypatch):
    (tmp_path / "credentials").write_text(
        f"[good]\naws_access_key_id={minio.user}\naws_secret_access_key={minio.password}\n"
        f"[bad]\naws_access_key_id={minio.user}\naws_secret_access_key=hunter2hunter2\n"
    )
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    good = open_store(bucket, S3Access(profile="good"))
    good.check_writable()
    assert minio.password.encode() not in pickle.dumps(good)
    with pytest.raises(BadCredentials, match=r"^cannot reach s3://.*SignatureDoesNotMatch$"):
        open_store(bucket, S3Access(profile="bad", retry_seconds=0)).check_writable()
    with pytest.raises(StorageError, match="absent"):
        open_store(bucket, S3Access(profile="absent")).check_writable()


def test_no_credentials_are_no_files_fault(bucket, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(BadCredentials, match="no AWS credentials"):
        open_store(bucket, S3Access(retry_seconds=0)).check_writable()


def test_an_endpoint_where_nothing_listens_is_one_line(minio):
    minio.stop()
    try:
        with pytest.raises(Unavailable, match=r"^cannot reach s3://photos: .*$"):
            open_store("s3://photos", S3Access(retry_seconds=0)).check_writable()
    finally:
        minio.start()


def without_keys(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")


def test_a_missed_lookup_of_the_instance_role_is_made_again(bucket, minio, proxy, monkeypatch):
    """The proxy stands in for the metadata service, and fails its first answer."""
    open_store(bucket).write("a", b"data")
    role = {"AccessKeyId": minio.user, "SecretAccessKey": minio.password, "Token": ""}
    role["Expiration"] = "2099-01-01T00:00:00Z"
    answers = iter([(503, b""), (200, json.dumps(role).encode())])
    proxy.fault = lambda _, path: next(answers) if path.endswith("/role") else (200, b"role")
    without_keys(monkeypatch)
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", proxy.endpoint)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "false")
    assert open_store(bucket).read("a") == b"data"
    assert sum(path.endswith("/role") for _, path in proxy.requests) == 2


def test_a_rotated_key_is_picked_up(bucket, minio, proxy, tmp_path, monkeypatch):
    def save(secret):
        text = f"[default]\naws_access_key_id={minio.user}\naws_secret_access_key={secret}\n"
        (tmp_path / "credentials").write_text(text)

    save("withdrawn")
    without_keys(monkeypatch)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    proxy.fault = lambda *_: save(minio.password)
    through(proxy, bucket).write("a", b"data")
    assert len(proxy.requests) == 2


@pytest.mark.parametrize("prints", ["expired", "nothing"])
def test_credentials_that_cannot_be_renewed_say_so(bucket, tmp_path, monkeypatch, prints):
    expired = {"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "hunter2"}
    (tmp_path / "expired").write_text(json.dumps(expired | {"Expiration": "2001-01-01T00:00:00Z"}))
    (tmp_path / "config").write_text(f"[default]\ncredential_process=cat {tmp_path / prints}\n")
    without_keys(monkeypatch)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    with pytest.raises(BadCredentials, match="AWS credentials") as caught:
        open_store(bucket, S3Access(retry_seconds=0)).read("a")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(("fault", "advice"), [("expired", "renew"), ("skewed", "clock")])
def test_expired_credentials_and_a_wrong_clock_are_no_files_fault(bucket, proxy, fault, advice):
    store = through(proxy, bucket, retry_seconds=0)
    proxy.fault = lambda *_: fault
    for use in (lambda: store.read("a"), lambda: store.stat("a"), store.check_reachable):
        with pytest.raises(BadCredentials, match=advice):
            use()


def test_a_head_request_that_is_throttled_with_status_400_still_answers(bucket, proxy):
    store = through(proxy, bucket)
    store.write("a", b"data")
    expected = store.stat("a")
    for count in (1, 2):
        proxy.fail_next(*["throttle as 400"] * count)
        assert store.stat("a") == expected


def test_the_listing_tells_archived_objects_from_restored_ones(bucket, proxy):
    """MinIO has no archive, so the proxy adds what S3's reference gives for one."""
    restoring = "<IsRestoreInProgress>true</IsRestoreInProgress>"
    restored = (
        "<IsRestoreInProgress>false</IsRestoreInProgress>"
        "<RestoreExpiryDate>2099-01-01T00:00:00.000Z</RestoreExpiryDate>"
    )
    objects = {
        "cold": ("GLACIER", ""),
        "deep": ("DEEP_ARCHIVE", restoring),
        "instant": ("GLACIER_IR", ""),
        "restored": ("GLACIER", restored),
    }

    def rewrite(request, _, body):
        for storage_class, status in objects.values():
            text = f"<StorageClass>{storage_class}</StorageClass>"
            if status and request["x-amz-optional-object-attributes"] == "RestoreStatus":
                text += f"<RestoreStatus>{status}</RestoreStatus>"
            body = body.replace(b"<StorageClass>STANDARD</StorageClass>", text.encode(), 1)
        return body

    for key in objects:
        open_store(bucket).write(key, b"")
    proxy.rewrite = rewrite
    [batch] = through(proxy, bucket).list()
    assert batch["key"].filter(batch["archived"]).to_pylist() == ["cold", "deep"]


@pytest.mark.parametrize(
    ("headers", "archived"),
    [
        ({"storage-class": "GLACIER"}, True),
        ({"storage-class": "GLACIER", "restore": 'ongoing-request="true"'}, True),
        (
            {"storage-class": "GLACIER", "restore": 'ongoing-request="false", expiry-date="x"'},
            False,
        ),
        ({"storage-class": "INTELLIGENT_TIERING", "archive-status": "ARCHIVE_ACCESS"}, True),
        ({"storage-class": "GLACIER_IR"}, False),
    ],
)
def test_one_object_says_whether_it_is_archived(bucket, proxy, headers, archived):
    open_store(bucket).write("a", b"")
    added = [(f"x-amz-{name}", value) for name, value in headers.items()]
    proxy.rewrite = lambda _, response, body: response.extend(added) or body
    assert through(proxy, bucket).stat("a").archived == archived


def test_reading_an_archived_object_is_not_retried(bucket, proxy):
    proxy.fault = lambda *_: "archived"
    with pytest.raises(Archived, match="restore"):
        through(proxy, bucket).read("a")
    assert len(proxy.requests) == 1


@pytest.mark.parametrize("fault", ["throttle as 400", "expired"])
def test_some_answers_with_status_400_are_retried(bucket, proxy, fault):
    proxy.fail_next(fault)
    through(proxy, bucket).write("a", b"data")
    assert open_store(bucket).read("a") == b"data"


def test_a_public_bucket_is_read_with_no_credentials(bucket, minio, monkeypatch):
    open_store(bucket).write("p/a.jpg", b"data")
    without_keys(monkeypatch)
    name, settings = bucket.removeprefix("s3://"), CropSettings(source={"anonymous": True})
    with pytest.raises(Denied):
        open_source(f"{bucket}/p", settings)
    everyone = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"]}
    everyone["Resource"] = [f"arn:aws:s3:::{name}", f"arn:aws:s3:::{name}/*"]
    policy = json.dumps({"Version": "2012-10-17", "Statement": [everyone]})
    minio.client.put_bucket_policy(Bucket=name, Policy=policy)
    source = open_source(f"{bucket}/p", settings)
    assert list(map(source.read, list_source(source)[0])) == [b"data"]


@pytest.mark.parametrize("pays", [True, False])
def test_only_a_requester_who_agrees_to_pay_says_so_in_every_request(bucket, proxy, pays):
    """MinIO charges nothing, so this shows only that the header is sent and signed."""
    open_store(bucket).write("p/a.jpg", b"data")
    sent = []
    proxy.rewrite = lambda request, _, body: sent.append(request) or body
    access = {"endpoint": proxy.endpoint, "requester_pays": pays}
    source = open_source(f"{bucket}/p", CropSettings(source=access))
    assert list(map(source.read, list_source(source)[0])) == [b"data"]
    assert {request["x-amz-request-payer"] for request in sent} == {"requester" if pays else None}
    assert {"x-amz-request-payer" in request["Authorization"] for request in sent} == {pays}
