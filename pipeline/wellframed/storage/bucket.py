"""What every cloud's store shares: keys under a prefix, retries, and compare-and-swap.

A cloud's subclass makes single requests with its vendor's SDK, and explains that SDK's errors.
"""

import itertools
import math
import os
import threading
import uuid
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.settings import S3Access
from wellframed.storage.base import Entry, SkipFolder, Store, printable, scratch_name
from wellframed.storage.bucket_listing import KeyRange, Page, list_in_parallel
from wellframed.storage.faults import (
    BadCredentials,
    Conflict,
    Denied,
    NotFound,
    Result,
    StorageError,
    Unavailable,
    retry,
)

_FIRST_CONTACT_SECONDS = 5  # a mistyped endpoint should not take the whole retry time to show
_CREDENTIALS_SECONDS = 10  # time for a role's lookup to answer, or a rotated key to arrive
_DELETE_BATCH = 1000
_DELETE_THREADS = 16

FAULTS_BY_STATUS: dict[int | None, type[StorageError]] = {
    401: BadCredentials,
    403: Denied,
    404: NotFound,
    412: Conflict,
    **dict.fromkeys([408, 429, 500, 502, 503, 504], Unavailable),
}

# Clients are thread-safe but slow to make, and every task unpickles its stores anew.
_clients: dict[object, Any] = {}
_clients_lock = threading.Lock()


class Head(NamedTuple):
    entry: Entry
    writer: str | None  # which call of `swap` wrote the object


class Condition(NamedTuple):
    tag: str | None  # that the object must have; None if there must be no object
    writer: str  # to be kept in the object's metadata


def broken_exchange(error: Exception) -> tuple[type[StorageError], str]:
    """Gives only the error's class, as its message may quote a signed URL."""
    return Unavailable, f"no whole answer from the server ({type(error).__name__})"


class BucketStore(Store):
    is_local = False

    _VARIABLES: ClassVar[tuple[str, ...]]  # how the names of the SDK's environment variables start
    _KEYS_PER_DELETE: ClassVar[int] = 1
    _UNUSED_TAG: ClassVar[str]  # well-formed, but no object has it

    def __init__(self, bucket_address: str, prefix: str, access: S3Access) -> None:
        prefix = prefix.strip("/")
        self._bucket_address = bucket_address
        self._bucket = bucket_address.partition("://")[2]
        self._prefix = f"{prefix}/" if prefix else ""
        self._access = access
        self.address = f"{bucket_address}/{prefix}".removesuffix("/")

    def __reduce__(self) -> tuple[Any, ...]:
        """Each process has its own environment, and finds its own credentials."""
        return type(self), (self._bucket_address, self._prefix, self._access)

    @property
    def server(self) -> str:
        url = urlsplit(self._request("reach", "", self._endpoint))
        host = str(url.hostname).replace("localhost", "127.0.0.1")
        if host.endswith(".amazonaws.com"):  # a bucket's name is the same in every region
            return "aws"
        return f"{host}:{url.port or ''}{url.path.rstrip('/')}"

    def read(self, key: str, max_bytes: int | None = None) -> bytes:
        return self._request("read", key, self._get, self._prefix + key, max_bytes)[0]

    def read_tagged(self, key: str) -> tuple[bytes, str]:
        return self._request("read", key, self._get, self._prefix + key, None)

    def stat(self, key: str) -> Entry | None:
        head = self._find(key)
        return head.entry if head else None

    def write(
        self,
        key: str,
        data: bytes,
        *,
        content_type: str | None = None,
        cache_control: str | None = None,
        durable: bool = False,
    ) -> None:
        self._upload(key, data, content_type, cache_control, None)

    def swap(self, key: str, data: bytes, tag: str | None) -> None:
        lost = Conflict(f"another writer changed {self.locate(key)}")
        if tag is not None and self._find(key) is None:  # MinIO ignores If-Match on a missing key
            raise lost
        condition = Condition(tag, uuid.uuid4().hex)
        try:
            self._upload(key, data, None, None, condition)
        except (Conflict, NotFound) as error:
            if tag is None and isinstance(error, NotFound):
                raise
            # If the answer to our write was lost, the retry conflicts with that very write.
            if (head := self._find(key)) is None or head.writer != condition.writer:
                raise lost from None

    def delete(self, keys: Iterable[str]) -> None:
        remaining = iter(keys)
        while chunk := [*itertools.islice(remaining, _DELETE_BATCH)]:
            for key in chunk:
                self._check_inside(key)
            names, step = [self._prefix + key for key in chunk], self._KEYS_PER_DELETE
            requests = [names[start : start + step] for start in range(0, len(names), step)]
            with ThreadPoolExecutor(_DELETE_THREADS) as pool:
                [*pool.map(partial(self._request, "delete from", "", self._delete), requests)]

    def list(
        self, folder: str = "", *, exclude: Sequence[str] = (), skip: SkipFolder | None = None
    ) -> Generator[pa.RecordBatch, None, None]:
        bucket, start = f"{self._bucket_address}/", len(self._prefix)
        excluded = [f"{path.removeprefix(bucket)}/" for path in exclude if path.startswith(bucket)]

        def is_skipped(name: str) -> bool:
            return skip is not None and skip(name[start:])

        fetch = partial(self._request, "list", folder, self._page, self._below(folder), False)
        with closing(list_in_parallel(fetch, self._below(folder), excluded, is_skipped)) as pages:
            for entries in pages:
                yield entries.set_column(0, "key", pc.utf8_slice_codeunits(entries["key"], start))

    def folders(self, folder: str = "") -> Sequence[str]:
        fetch = partial(self._request, "list", folder, self._page, self._below(folder), True)
        pages = [fetch(KeyRange("", None))]
        while token := pages[-1].token:
            pages.append(fetch(KeyRange("", None, token)))
        start = len(self._below(folder))
        return sorted(name[start:-1] for page in pages for name in page.folders)

    def exists(self) -> bool:
        return self._has_bucket(math.inf)

    def check_reachable(self) -> None:
        self._has_bucket(_FIRST_CONTACT_SECONDS)

    def check_writable(self, *, swaps: bool = True) -> None:
        self.check_reachable()
        probe = scratch_name()
        self.write(probe, b"")
        try:
            for tag in [None, self._UNUSED_TAG] if swaps else []:
                with suppress(Conflict):
                    self._upload(probe, b"", None, None, Condition(tag, ""))
                    raise StorageError(
                        f"the server of {self.address} ignores conditional writes, so two runs "
                        "could overwrite each other's work: upgrade it, or use another store"
                    )
        finally:
            self.delete([probe])

    def sweep_scratch(self, folders: Iterable[str] = ()) -> int:
        return 0  # an upload that is cut off leaves nothing

    # Each of these makes one try, and takes names that start at the bucket's root.

    @abstractmethod
    def _connect(self) -> Any:
        """A new client, with credentials looked up afresh."""

    @abstractmethod
    def _endpoint(self, client: Any) -> str: ...

    @abstractmethod
    def _explain(self, error: Exception) -> tuple[type[StorageError], str] | None:
        """The kind of fault and its cause, which quotes no secret. None for a bug."""

    @abstractmethod
    def _get(self, client: Any, name: str, max_bytes: int | None) -> tuple[bytes, str]:
        """The object's bytes and tag."""

    @abstractmethod
    def _head(self, client: Any, name: str) -> Head: ...

    @abstractmethod
    def _head_bucket(self, client: Any) -> None: ...

    @abstractmethod
    def _put(
        self,
        client: Any,
        name: str,
        data: bytes,
        content_type: str | None,
        cache_control: str | None,
        condition: Condition | None,
    ) -> None: ...

    @abstractmethod
    def _delete(self, client: Any, names: Sequence[str]) -> None: ...

    @abstractmethod
    def _page(self, client: Any, prefix: str, by_folder: bool, keys: KeyRange) -> Page: ...

    def _below(self, folder: str) -> str:
        return self._prefix + (f"{folder.removesuffix('/')}/" if folder else "")

    def _find(self, key: str) -> Head | None:
        with suppress(NotFound):
            return self._request("read", key, self._head, self._prefix + key)
        return None

    def _has_bucket(self, seconds: float) -> bool:
        try:
            with suppress(Denied):  # a role may be allowed its prefix, and not the bucket itself
                self._request("reach", "", self._head_bucket, seconds=seconds)
        except NotFound:
            return False
        return True

    def _upload(self, key: str, data: bytes, *options: str | Condition | None) -> None:
        self._check_inside(key)
        folder = key.rpartition("/")[0]
        self._request("write to", folder, self._put, self._prefix + key, data, *options)

    @cached_property
    def _account(self) -> object:
        """Stores for which this is equal can share a client."""
        names = (name for name in os.environ if name.startswith(self._VARIABLES))
        return type(self), self._access, frozenset((name, os.environ[name]) for name in names)

    def _request(
        self,
        action: str,
        key: str,
        send: Callable[..., Result],
        *arguments: object,
        seconds: float = math.inf,
    ) -> Result:
        """Call `send` with a client and the `arguments`, and retry where that may help."""

        def attempt() -> Result:
            client = None
            try:
                with _clients_lock:
                    if (client := _clients.get(self._account)) is None:
                        client = _clients[self._account] = self._connect()
                return send(client, *arguments)
            except Exception as error:
                if isinstance(error, StorageError) or not (explanation := self._explain(error)):
                    raise
            fault, cause = explanation
            if fault is BadCredentials:
                with _clients_lock:
                    if client is not None and _clients.get(self._account) is client:
                        del _clients[self._account]
            raise fault(f"cannot {action} {printable(self.locate(key))}: {cause}")

        seconds = min(seconds, self._access.retry_seconds)
        with_retries = partial(retry, attempt, seconds)
        return retry(with_retries, min(seconds, _CREDENTIALS_SECONDS), BadCredentials)
