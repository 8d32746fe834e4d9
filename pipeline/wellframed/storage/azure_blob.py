"""A store in an Azure Blob Storage container. The account comes from the environment."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa
import requests
from azure.core import MatchConditions, exceptions
from azure.identity import DefaultAzureCredential
from azure.storage.blob import BlobPrefix, BlobServiceClient, ContentSettings

from wellframed.settings import S3Access
from wellframed.storage.base import LISTING_SCHEMA, Entry
from wellframed.storage.bucket import (
    FAULTS_BY_STATUS,
    BucketStore,
    Condition,
    Head,
    broken_exchange,
)
from wellframed.storage.bucket_listing import KeyRange, Page
from wellframed.storage.faults import (
    Archived,
    BadCredentials,
    Conflict,
    Denied,
    NotFound,
    StorageError,
)
from wellframed.storage.http_session import with_large_pool

_KEYS_PER_PAGE = 5000  # the most that Azure gives
_BY_CODE: dict[str, type[StorageError]] = {
    "AuthenticationFailed": BadCredentials,  # also an expired SAS, or a clock that is off
    "BlobAlreadyExists": Conflict,
    "BlobArchived": Archived,
    "BlobBeingRehydrated": Archived,
    "NoAuthenticationInformation": Denied,
    "PublicAccessNotPermitted": Denied,
}


class AzureStore(BucketStore):
    _VARIABLES = ("AZURE_",)
    _UNUSED_TAG = '"0x1"'

    def _connect(self) -> Any:
        try:
            url, credential = _find_account(self._access)
            return BlobServiceClient(
                url,
                credential,
                session=with_large_pool(requests.Session()),
                connection_timeout=self._access.timeout_seconds,
                read_timeout=self._access.timeout_seconds,
                retry_total=0,
            )
        except StorageError:
            raise
        except ValueError:  # its message may quote the connection string
            raise StorageError("the Azure connection string or endpoint is not valid") from None

    def _endpoint(self, client: Any) -> str:
        return str(client.url)

    def _explain(self, error: Exception) -> tuple[type[StorageError], str] | None:
        response = getattr(error, "response", None)
        if isinstance(error, exceptions.ClientAuthenticationError) and not (
            response is not None and "x-ms-error-code" in response.headers
        ):
            return BadCredentials, "no Azure credentials could be had"
        if response is not None and response.status_code >= 300:
            code, status = response.headers.get("x-ms-error-code", ""), response.status_code
            fault = _BY_CODE.get(code) or FAULTS_BY_STATUS.get(status, StorageError)
            return fault, f"the server answered {code or status}"
        is_broken = isinstance(error, exceptions.AzureError | requests.RequestException)
        return broken_exchange(error) if is_broken else None

    def _get(self, client: Any, name: str, max_bytes: int | None) -> tuple[bytes, str]:
        download = client.get_blob_client(self._bucket, name).download_blob()
        self._check_size(download.size, max_bytes)
        return download.readall(), download.properties.etag

    def _head(self, client: Any, name: str) -> Head:
        blob = client.get_blob_client(self._bucket, name).get_blob_properties()
        if _is_folder(blob):
            raise NotFound(f"{name!r} is a folder")
        return Head(_entry(blob), blob.metadata.get("writer"))

    def _head_bucket(self, client: Any) -> None:
        """By listing, as a container's own SAS may not read the container's properties."""
        container = client.get_container_client(self._bucket)
        next(container.list_blobs(self._prefix, results_per_page=1).by_page())

    def _put(
        self,
        client: Any,
        name: str,
        data: bytes,
        content_type: str | None,
        cache_control: str | None,
        condition: Condition | None,
    ) -> None:
        options: dict[str, Any] = {"overwrite": condition is None or condition.tag is not None}
        if condition:
            options["metadata"] = {"writer": condition.writer}
        if condition and condition.tag:
            options |= {"etag": condition.tag, "match_condition": MatchConditions.IfNotModified}
        headers = ContentSettings(content_type, cache_control=cache_control)
        blob = client.get_blob_client(self._bucket, name)
        blob.upload_blob(data, content_settings=headers, **options)

    def _delete(self, client: Any, names: Sequence[str]) -> None:
        for name in names:
            with suppress(exceptions.ResourceNotFoundError):  # a snapshot would outlive a takedown
                client.get_blob_client(self._bucket, name).delete_blob(delete_snapshots="include")

    def _page(self, client: Any, prefix: str, by_folder: bool, keys: KeyRange) -> Page:
        container = client.get_container_client(self._bucket)
        lister = container.walk_blobs if by_folder else container.list_blobs
        pages = lister(prefix, ["metadata"], results_per_page=_KEYS_PER_PAGE).by_page(keys.token)
        items = list(next(pages))
        folders = [item.name for item in items if isinstance(item, BlobPrefix)]
        blobs = [
            item for item in items if not isinstance(item, BlobPrefix) and not _is_folder(item)
        ]
        rows = [{"key": blob.name, **_entry(blob)._asdict()} for blob in blobs]
        entries = pa.RecordBatch.from_pylist(rows, LISTING_SCHEMA)
        return Page(entries, folders, pages.continuation_token, can_seek=False)


def _entry(blob: Any) -> Entry:
    etag = blob.etag.strip('"')
    return Entry(blob.size, f"{blob.size}-{etag}", blob.blob_tier == "Archive")


def _is_folder(blob: Any) -> bool:
    """Accounts with a hierarchical namespace list each folder as an empty blob."""
    return not blob.size and "hdi_isfolder" in map(str.lower, blob.metadata or {})


def _find_account(access: S3Access) -> tuple[str, Any]:
    """The account's URL and credential. A key or SAS is sent only to the account that it is for."""
    name, url, secret = os.environ.get("AZURE_STORAGE_ACCOUNT"), None, None
    if text := os.environ.get("AZURE_STORAGE_CONNECTION_STRING"):
        named = BlobServiceClient.from_connection_string(text)
        url, _, sas = named.url.partition("?")
        name, secret = named.account_name, named.credential or sas
    elif name:
        url, key = f"https://{name}.blob.core.windows.net", os.environ.get("AZURE_STORAGE_KEY")
        shared_key = {"account_name": name, "account_key": key}
        secret = shared_key if key else os.environ.get("AZURE_STORAGE_SAS_TOKEN")
    if access.endpoint:
        url, parts = access.endpoint, urlsplit(access.endpoint)
        if name not in (str(parts.hostname).partition(".")[0], parts.path.strip("/")):
            secret = None
    if url is None:
        raise StorageError(
            "name the Azure storage account: set AZURE_STORAGE_ACCOUNT or "
            "AZURE_STORAGE_CONNECTION_STRING, or give its URL as `endpoint`"
        )
    return url, None if access.anonymous else secret or DefaultAzureCredential()
