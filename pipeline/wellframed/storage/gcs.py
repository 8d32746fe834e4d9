"""A store in a Google Cloud Storage bucket. An object's generation is its tag."""

import http.client
import io
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import google.auth
import pyarrow as pa
import requests
import urllib3
from google.api_core.exceptions import GoogleAPICallError, NotFound
from google.auth.credentials import AnonymousCredentials
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import AuthorizedSession
from google.cloud.storage import Client
from google.cloud.storage.exceptions import DataCorruption

from wellframed.storage.base import LISTING_SCHEMA, Entry
from wellframed.storage.bucket import (
    FAULTS_BY_STATUS,
    BucketStore,
    Condition,
    Head,
    broken_exchange,
)
from wellframed.storage.bucket_listing import KeyRange, Page
from wellframed.storage.faults import BadCredentials, Denied, StorageError, TooLarge
from wellframed.storage.http_session import with_large_pool

_SCOPE = "https://www.googleapis.com/auth/devstorage.read_write"
_LISTED_FIELDS = "items(name,size,generation),prefixes,nextPageToken"
_BROKEN_EXCHANGE = (
    requests.RequestException,
    urllib3.exceptions.HTTPError,
    http.client.HTTPException,
    ConnectionError,
    DataCorruption,
)


class GcsStore(BucketStore):
    _VARIABLES = ("GOOGLE_", "CLOUDSDK_", "STORAGE_EMULATOR_")
    _UNUSED_TAG = "1"

    def _connect(self) -> Any:
        credentials: Any = AnonymousCredentials()  # type: ignore[no-untyped-call]
        if not self._access.anonymous and not os.environ.get("STORAGE_EMULATOR_HOST"):
            credentials, _ = google.auth.default([_SCOPE])
        session = with_large_pool(AuthorizedSession(credentials))  # type: ignore[no-untyped-call]
        options = {"api_endpoint": self._access.endpoint} if self._access.endpoint else None
        return Client(project=None, credentials=credentials, _http=session, client_options=options)

    def _endpoint(self, client: Any) -> str:
        return str(client.api_endpoint)

    def _explain(self, error: Exception) -> tuple[type[StorageError], str] | None:
        if isinstance(error, GoogleAPICallError):
            status = int(error.code or 0)
            # To an anonymous reader, a private object answers as if credentials were wrong.
            is_private = status == 401 and self._access.anonymous
            fault = Denied if is_private else FAULTS_BY_STATUS.get(status, StorageError)
            return fault, f"the server answered {status}"
        if isinstance(error, GoogleAuthError):
            return BadCredentials, f"no Google credentials could be had ({type(error).__name__})"
        return broken_exchange(error) if isinstance(error, _BROKEN_EXCHANGE) else None

    @property
    def _once(self) -> dict[str, Any]:
        return {"timeout": self._access.timeout_seconds, "retry": None}

    def _get(self, client: Any, name: str, max_bytes: int | None) -> tuple[bytes, str]:
        blob, buffer = client.bucket(self._bucket).blob(name), _BoundedBuffer(max_bytes)
        try:
            blob.download_to_file(buffer, **self._once)
        except TooLarge:  # the size is worth a request only for the message
            self._check_size(self._head(client, name).entry.size, max_bytes)
            raise
        return buffer.getvalue(), str(blob.generation)

    def _head(self, client: Any, name: str) -> Head:
        blob = client.bucket(self._bucket).blob(name)
        blob.reload(**self._once)
        entry = Entry(blob.size, f"{blob.size}-{blob.generation}")
        return Head(entry, (blob.metadata or {}).get("writer"))

    def _head_bucket(self, client: Any) -> None:
        """By listing, as the roles for objects may not read a bucket's own record."""
        next(client.list_blobs(self._bucket, 1, prefix=self._prefix, **self._once).pages)

    def _put(
        self,
        client: Any,
        name: str,
        data: bytes,
        content_type: str | None,
        cache_control: str | None,
        condition: Condition | None,
    ) -> None:
        blob, generation = client.bucket(self._bucket).blob(name), None
        if condition:
            blob.metadata, generation = {"writer": condition.writer}, int(condition.tag or 0)
        # In a public bucket, Google caches an object for an hour unless it says otherwise.
        blob.cache_control = cache_control or "no-cache"
        content_type = content_type or "application/octet-stream"
        blob.upload_from_string(data, content_type, if_generation_match=generation, **self._once)

    def _delete(self, client: Any, names: Sequence[str]) -> None:
        for name in names:
            with suppress(NotFound):
                client.bucket(self._bucket).delete_blob(name, **self._once)

    def _page(self, client: Any, prefix: str, by_folder: bool, keys: KeyRange) -> Page:
        listing = client.list_blobs(
            self._bucket,
            prefix=prefix,
            delimiter="/" if by_folder else None,
            page_token=keys.token,
            start_offset=keys.after if keys.after and not keys.token else None,
            fields=_LISTED_FIELDS,
            **self._once,
        )
        page = next(listing.pages).raw_page
        items = [item for item in page.get("items", []) if item["name"] != keys.after]
        columns = [
            [item["name"] for item in items],
            [int(item["size"]) for item in items],
            [f"{item['size']}-{item['generation']}" for item in items],
            [False] * len(items),  # even the Archive class is read at once
        ]
        entries = pa.record_batch(columns, schema=LISTING_SCHEMA)
        return Page(entries, page.get("prefixes", []), page.get("nextPageToken"))


class _BoundedBuffer(io.BytesIO):
    """Stops a download that grows too large. The SDK does not show the size beforehand."""

    def __init__(self, max_bytes: int | None) -> None:
        super().__init__()
        self._max_bytes = max_bytes

    def write(self, data: Any, /) -> int:
        if self._max_bytes is not None and self.tell() + len(data) > self._max_bytes:
            raise TooLarge(f"the file is over the limit of {self._max_bytes:,} bytes")
        return super().write(data)
