from datetime import UTC, datetime, timedelta

import pytest

from support.listing import list_keys
from support.proxy import FaultyProxy
from wellframed.settings import S3Access
from wellframed.storage import Archived, BadCredentials, StorageError, open_store

ONCE = S3Access(retry_seconds=0)


@pytest.fixture
def container(azurite, azure_container):
    return azurite.client.get_container_client(azure_container.removeprefix("az://"))


def test_headers_reach_the_blob(azure_container, container):
    store = open_store(azure_container)
    store.write("a", b"", content_type="image/webp", cache_control="max-age=60")
    headers = container.get_blob_client("a").get_blob_properties().content_settings
    assert (headers.content_type, headers.cache_control) == ("image/webp", "max-age=60")


def test_an_archived_blob_is_listed_as_such_and_cannot_be_read(azure_container, container):
    store = open_store(azure_container)
    for key in ("cold", "warm"):
        store.write(key, b"data")
    container.get_blob_client("cold").set_standard_blob_tier("Archive")
    [batch] = store.list()
    assert batch["archived"].to_pylist() == [store.stat("cold").archived, False] == [True, False]
    with pytest.raises(Archived):
        store.read("cold")


def test_a_folder_of_a_hierarchical_namespace_is_no_file(azure_container, container):
    container.upload_blob("x", b"", metadata={"hdi_isfolder": "true"})
    container.upload_blob("x/a", b"")
    store = open_store(azure_container)
    assert (list_keys(store), store.stat("x")) == (["x/a"], None)


def test_a_deleted_blob_takes_its_snapshots_along(azure_container, container):
    container.upload_blob("a", b"data").create_snapshot()
    open_store(azure_container).delete(["a"])
    assert list(container.list_blobs(include=["snapshots"])) == []


@pytest.mark.parametrize("variable", ["KEY", "SAS_TOKEN", "CONNECTION_STRING"])
def test_each_kind_of_secret_serves(azure_container, container, azurite, monkeypatch, variable):
    from azure.storage.blob import generate_container_sas

    expiry = datetime.now(UTC) + timedelta(hours=1)
    sas = generate_container_sas(
        azurite.account, container.container_name, azurite.key, permission="rcwdl", expiry=expiry
    )
    secrets = {
        "KEY": azurite.key,
        "SAS_TOKEN": sas,
        "CONNECTION_STRING": f"BlobEndpoint={azurite.endpoint};SharedAccessSignature={sas}",
    }
    monkeypatch.delenv("AZURE_STORAGE_CONNECTION_STRING")
    monkeypatch.setenv("AZURE_STORAGE_ACCOUNT", azurite.account)
    monkeypatch.setenv(f"AZURE_STORAGE_{variable}", secrets[variable])
    store = open_store(azure_container, S3Access(endpoint=azurite.endpoint))
    store.check_writable()
    store.write("a", b"data")
    assert container.download_blob("a").readall() == b"data"


def test_a_public_container_is_read_with_no_credentials(azure_container, container, azurite):
    container.upload_blob("a", b"data")
    store = open_store(azure_container, S3Access(anonymous=True, retry_seconds=0))
    with pytest.raises(StorageError):
        store.read("a")
    container.set_container_access_policy({}, public_access="container")
    assert (list_keys(store), store.read("a")) == (["a"], b"data")


def test_a_key_is_not_sent_to_another_account(azure_container, azurite):
    with FaultyProxy(azurite.endpoint) as proxy:
        other = proxy.endpoint.replace("http:", "https:").replace(azurite.account, "other")
        with pytest.raises(BadCredentials, match="no Azure credentials"):
            open_store(azure_container, S3Access(endpoint=other, retry_seconds=0)).read("a")


def test_an_expired_signature_is_no_files_fault(azure_container, azurite):
    expired = (403, b"", ("x-ms-error-code", "AuthenticationFailed"))
    with FaultyProxy(azurite.endpoint, lambda *_: expired) as proxy:
        store = open_store(azure_container, S3Access(endpoint=proxy.endpoint, retry_seconds=0))
        for use in (store.read, store.stat):
            with pytest.raises(BadCredentials, match="AuthenticationFailed"):
                use("a")


@pytest.mark.parametrize(("text", "message"), [("", "name the Azure"), ("hunter2", "not valid")])
def test_a_missing_or_bad_account_is_one_line(azure_container, monkeypatch, text, message):
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", text)
    with pytest.raises(StorageError, match=f"^.*{message}.*$") as caught:
        open_store(azure_container, ONCE).read("a")
    assert "hunter2" not in str(caught.value)
