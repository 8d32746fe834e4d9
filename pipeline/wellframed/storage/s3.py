"""A store in an S3 bucket."""

import itertools
import math
import re
import uuid
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.compute as pc
from botocore.exceptions import ClientError

from wellframed.settings import S3Access
from wellframed.storage.base import Entry, Store, printable
from wellframed.storage.faults import Conflict, Denied, NotFound, Result, StorageError, retry
from wellframed.storage.s3_client import S3_ERRORS, client_for, explain
from wellframed.storage.s3_listing import KeyRange, Page, list_in_parallel, version_of

_KEYS_PER_DELETE = 1000  # the most that S3 takes
_FIRST_CONTACT_SECONDS = 5  # a mistyped endpoint should not take the whole retry time to show


class S3Store(Store):
    is_local = False

    def __init__(self, bucket: str, prefix: str, access: S3Access) -> None:
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,255}", bucket):
            # Not shown, because `s3://key:secret@bucket` ends up here.
            raise StorageError("an s3:// address should be s3://bucket/prefix, with no credentials")
        prefix = prefix.strip("/")
        self._bucket = bucket
        self._prefix = f"{prefix}/" if prefix else ""
        self._access = access
        self.address = f"s3://{bucket}/{prefix}".removesuffix("/")

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the client: each process finds its own credentials."""
        return S3Store, (self._bucket, self._prefix, self._access)

    @cached_property
    def _client(self) -> Any:
        return client_for(self._access)

    @property
    def server(self) -> str:
        url = urlsplit(self._ask("reach", "", lambda: self._client.meta.endpoint_url))
        host = str(url.hostname).replace("localhost", "127.0.0.1")
        return "aws" if host.endswith(".amazonaws.com") else f"{host}:{url.port or ''}"

    def read(self, key: str, max_bytes: int | None = None) -> bytes:
        return self._get(key, max_bytes)[0]

    def read_tagged(self, key: str) -> tuple[bytes, str]:
        return self._get(key, None)

    def stat(self, key: str) -> Entry | None:
        head = self._head(key)
        if head is None:
            return None
        return Entry(head["ContentLength"], version_of(head["ContentLength"], head["ETag"]))

    def write(
        self,
        key: str,
        data: bytes,
        *,
        content_type: str | None = None,
        cache_control: str | None = None,
        durable: bool = False,
    ) -> None:
        headers = {"ContentType": content_type, "CacheControl": cache_control}
        self._put(key, data, **{name: value for name, value in headers.items() if value})

    def swap(self, key: str, data: bytes, tag: str | None) -> None:
        lost = Conflict(f"another writer changed {self.locate(key)}")
        if tag is not None and self._head(key) is None:  # MinIO ignores If-Match on a missing key
            raise lost
        condition = {"IfNoneMatch": "*"} if tag is None else {"IfMatch": tag}
        writer = uuid.uuid4().hex
        try:
            self._put(key, data, Metadata={"writer": writer}, **condition)
        except (Conflict, NotFound) as error:
            if tag is None and isinstance(error, NotFound):
                raise
            # If the answer to our write was lost, the retry conflicts with that very write.
            if writer not in (self._head(key) or {}).get("Metadata", {}).values():
                raise lost from None

    def delete(self, keys: Iterable[str]) -> None:
        remaining = iter(keys)
        while chunk := [*itertools.islice(remaining, _KEYS_PER_DELETE)]:
            for key in chunk:
                self._check_inside(key)
            self._ask("delete from", "", partial(self._delete_once, chunk))

    def list(
        self, folder: str = "", *, exclude: Sequence[str] = ()
    ) -> Generator[pa.RecordBatch, None, None]:
        bucket = f"s3://{self._bucket}/"
        excluded = [f"{path.removeprefix(bucket)}/" for path in exclude if path.startswith(bucket)]
        pages = list_in_parallel(partial(self._page, folder), self._below(folder), excluded)
        with closing(pages):
            for entries in pages:
                keys = pc.utf8_slice_codeunits(entries["key"], len(self._prefix))
                yield entries.set_column(0, "key", keys)

    def folders(self, folder: str = "") -> Sequence[str]:
        pages = [self._page(folder, KeyRange("", None), Delimiter="/")]
        while token := pages[-1].token:
            pages.append(self._page(folder, KeyRange("", None, token), Delimiter="/"))
        start = len(self._below(folder))
        return sorted(name[start:-1] for page in pages for name in page.folders)

    def check_reachable(self) -> None:
        with suppress(NotFound, Denied):  # any answer will do
            self._ask(
                "reach",
                "",
                lambda: self._client.head_bucket(Bucket=self._bucket),
                _FIRST_CONTACT_SECONDS,
            )

    def _below(self, folder: str) -> str:
        return self._prefix + (f"{folder.removesuffix('/')}/" if folder else "")

    def _object(self, key: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    def _get(self, key: str, max_bytes: int | None) -> tuple[bytes, str]:
        def attempt() -> tuple[bytes, str]:
            response = self._client.get_object(**self._object(key))
            with closing(response["Body"]) as body:
                self._check_size(response.get("ContentLength", 0), max_bytes)
                return body.read(), response["ETag"]

        return self._ask("read", key, attempt)

    def _head(self, key: str) -> Any:
        try:
            return self._ask("read", key, lambda: self._client.head_object(**self._object(key)))
        except NotFound:
            return None

    def _put(self, key: str, data: bytes, **options: Any) -> None:
        self._check_inside(key)
        request = {**self._object(key), "Body": data, **options}
        self._ask("write to", key.rpartition("/")[0], lambda: self._client.put_object(**request))

    def _delete_once(self, keys: Sequence[str]) -> None:
        objects = [{"Key": self._prefix + key} for key in keys]
        response = self._client.delete_objects(
            Bucket=self._bucket, Delete={"Objects": objects, "Quiet": True}
        )
        for error in response.get("Errors", []):  # these come with status 200
            if error.get("Code") != "NoSuchKey":
                raise ClientError({"Error": error}, "DeleteObjects")

    def _page(self, folder: str, keys: KeyRange, **options: str) -> Page:
        request = {"Bucket": self._bucket, "Prefix": self._below(folder), **options}
        if keys.token:
            request["ContinuationToken"] = keys.token
        elif keys.after:
            request["StartAfter"] = keys.after
        response = self._ask("list", folder, lambda: self._client.list_objects_v2(**request))
        page: Page = response["Page"]
        return page

    def _ask(
        self, action: str, key: str, attempt: Callable[[], Result], seconds: float = math.inf
    ) -> Result:
        def explained_attempt() -> Result:
            try:
                return attempt()
            except S3_ERRORS as error:
                raise explain(error, f"cannot {action} {printable(self.locate(key))}") from None

        return retry(explained_attempt, min(seconds, self._access.retry_seconds))
