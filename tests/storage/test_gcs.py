import json
import sys

import pytest

from support.proxy import FaultyProxy
from wellframed.settings import S3Access
from wellframed.storage import BadCredentials, StorageError, open_store


def test_headers_reach_the_object_and_records_are_not_cached(gcs_bucket, gcs):
    store = open_store(gcs_bucket)
    store.write("a", b"", content_type="image/webp", cache_control="max-age=60")
    store.swap("pointer", b"", None)
    a, pointer = gcs.client.list_blobs(gcs_bucket.removeprefix("gs://"))
    assert (a.content_type, a.cache_control) == ("image/webp", "max-age=60")
    assert pointer.cache_control == "no-cache"


def test_a_file_too_large_for_one_request_is_written_whole(gcs_bucket):
    store, data = open_store(gcs_bucket), bytes(range(256)) * 2**15 + b"end"
    store.write("weights", data)
    assert store.read("weights") == data


def test_application_default_credentials_are_used(gcs_bucket, gcs, tmp_path, monkeypatch):
    """The proxy stands in for the token service of workload identity federation."""
    open_store(gcs_bucket).write("a", b"data")
    monkeypatch.delenv("STORAGE_EMULATOR_HOST")
    token = (200, json.dumps({"access_token": "granted", "expires_in": 3600}).encode())
    with FaultyProxy(gcs.endpoint, lambda _, path: token if path == "/token" else None) as proxy:
        sent, access = [], S3Access(endpoint=proxy.endpoint, retry_seconds=0)
        proxy.rewrite = lambda request, _, body: sent.append(request["Authorization"]) or body
        with pytest.raises(BadCredentials, match="no Google credentials"):
            open_store(gcs_bucket, access).read("a")
        assert open_store(gcs_bucket, access.model_copy(update={"anonymous": True})).read("a")

        (tmp_path / "identity").write_text("a pod's token")
        account = {
            "type": "external_account",
            "audience": "//example/pool",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": f"{proxy.endpoint}/token",
            "credential_source": {"file": str(tmp_path / "identity")},
        }
        (tmp_path / "account.json").write_text(json.dumps(account))
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
        monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "example")
        assert open_store(gcs_bucket, access).read("a") == b"data"
        assert sent == [None, "Bearer granted"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "wellframed.storage.gcs", raising=False)
    monkeypatch.setitem(sys.modules, "google.cloud.storage", None)
    with pytest.raises(StorageError, match=r"pip install '\.\[gcs\]'"):
        open_store("gs://photos")
