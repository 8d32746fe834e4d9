"""A store in an S3 bucket."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from botocore.exceptions import ClientError

from wellframed.storage import s3_client
from wellframed.storage.base import Entry
from wellframed.storage.bucket import BucketStore, Condition, Head
from wellframed.storage.bucket_listing import KeyRange, Page
from wellframed.storage.faults import StorageError


class S3Store(BucketStore):
    _VARIABLES = ("AWS_",)
    _KEYS_PER_DELETE = 1000  # the most that S3 takes
    _UNUSED_TAG = f'"{"0" * 32}"'

    _has_archive = False

    def _connect(self) -> Any:
        return s3_client.connect(self._access)

    def _endpoint(self, client: Any) -> str:
        return str(client.meta.endpoint_url)

    def _explain(self, error: Exception) -> tuple[type[StorageError], str] | None:
        return s3_client.explain(error)

    def _get(self, client: Any, name: str, max_bytes: int | None) -> tuple[bytes, str]:
        response = client.get_object(Bucket=self._bucket, Key=name)
        with closing(response["Body"]) as body:
            self._check_size(response.get("ContentLength", 0), max_bytes)
            return body.read(), response["ETag"]

    def _head(self, client: Any, name: str) -> Head:
        try:
            head = client.head_object(Bucket=self._bucket, Key=name)
        except ClientError as error:
            if not _needs_code(error):
                raise
            head = client.get_object(Bucket=self._bucket, Key=name)
            head["Body"].close()
        size = head["ContentLength"]
        in_archive = head.get("StorageClass") in s3_client.ARCHIVE_CLASSES
        archived = "ArchiveStatus" in head or (
            in_archive and "expiry-date" not in head.get("Restore", "")
        )
        metadata = {field.lower(): value for field, value in head.get("Metadata", {}).items()}
        entry = Entry(size, s3_client.version_of(size, head["ETag"]), archived)
        return Head(entry, metadata.get("writer"))

    def _head_bucket(self, client: Any) -> None:
        try:
            client.head_bucket(Bucket=self._bucket)
        except ClientError as error:
            if not _needs_code(error):
                raise
            client.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix, MaxKeys=1)

    def _put(
        self,
        client: Any,
        name: str,
        data: bytes,
        content_type: str | None,
        cache_control: str | None,
        condition: Condition | None,
    ) -> None:
        options: dict[str, Any] = {"ContentType": content_type, "CacheControl": cache_control}
        if condition:
            options["Metadata"] = {"writer": condition.writer}
            options |= {"IfMatch": condition.tag} if condition.tag else {"IfNoneMatch": "*"}
        given = {option: value for option, value in options.items() if value}
        client.put_object(Bucket=self._bucket, Key=name, Body=data, **given)

    def _delete(self, client: Any, names: Sequence[str]) -> None:
        objects = [{"Key": name} for name in names]
        response = client.delete_objects(
            Bucket=self._bucket, Delete={"Objects": objects, "Quiet": True}
        )
        for error in response.get("Errors", []):  # these come with status 200
            if error.get("Code") != "NoSuchKey":
                raise ClientError({"Error": error}, "DeleteObjects")

    def _page(self, client: Any, prefix: str, by_folder: bool, keys: KeyRange) -> Page:
        request: dict[str, Any] = {"Bucket": self._bucket, "Prefix": prefix}
        if by_folder:
            request["Delimiter"] = "/"
        if keys.token:
            request["ContinuationToken"] = keys.token
        elif keys.after:
            request["StartAfter"] = keys.after
        if self._has_archive:  # not asked before, as directory buckets do not support it
            request["OptionalObjectAttributes"] = ["RestoreStatus"]
        page: Page = client.list_objects_v2(**request)["Page"]
        if "OptionalObjectAttributes" not in request and page.entries["archived"].true_count:
            self._has_archive = True
            return self._page(client, prefix, by_folder, keys)
        return page


def _needs_code(error: ClientError) -> bool:
    """An answer to HEAD has no error code, and these statuses have many causes. GET tells which."""
    return s3_client.status_of(error) in (400, 403)
