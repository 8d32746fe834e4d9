"""The boto3 client: one for each process and account, with its errors put in our terms."""

import functools
import os
import threading
from typing import Any
from xml.etree.ElementTree import ParseError

import boto3
import urllib3
from botocore import exceptions
from botocore.config import Config
from botocore.parsers import ResponseParserError

from wellframed.settings import S3Access
from wellframed.storage.faults import Conflict, Denied, NotFound, StorageError, Unavailable
from wellframed.storage.s3_listing import LISTING_THREADS, parse_page

_BROKEN_EXCHANGE = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
    exceptions.CredentialRetrievalError,
    urllib3.exceptions.HTTPError,
    ResponseParserError,
    ParseError,
)
S3_ERRORS = (exceptions.BotoCoreError, exceptions.ClientError, *_BROKEN_EXCHANGE)

_BY_CODE: dict[str, type[StorageError]] = {
    "ConditionalRequestConflict": Unavailable,  # S3 asks for a retry, which then decides
    "RequestTimeout": Unavailable,
    "IncompleteBody": Unavailable,
    "InternalError": Unavailable,
    "ServiceUnavailable": Unavailable,
    "SlowDown": Unavailable,
    "AccessDenied": Denied,
    "ExpiredToken": Denied,
    "InvalidToken": Denied,
}
_BY_STATUS: dict[int | None, type[StorageError]] = {
    401: Denied,
    403: Denied,
    404: NotFound,
    412: Conflict,
    **dict.fromkeys([408, 429, 500, 502, 503, 504], Unavailable),
}

_creating = threading.Lock()


def client_for(access: S3Access) -> Any:
    """Clients are thread-safe but slow to make, and every task unpickles its stores anew."""
    environment = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    with _creating:
        return _client(access, environment)


@functools.lru_cache(maxsize=8)
def _client(access: S3Access, environment: frozenset[tuple[str, str]]) -> Any:
    config = Config(
        connect_timeout=access.timeout_seconds,
        read_timeout=access.timeout_seconds,
        max_pool_connections=2 * LISTING_THREADS,
        # We retry, because botocore would not retry a download that breaks half-way.
        retries={"mode": "standard", "total_max_attempts": 1},
    )
    try:
        session = boto3.Session(profile_name=access.profile, region_name=access.region)
        client = session.client("s3", endpoint_url=access.endpoint, config=config)
    except ValueError:
        raise StorageError("the S3 endpoint or region is not valid") from None
    client.meta.events.register_last("before-parse.s3.ListObjectsV2", parse_page)
    return client


def explain(error: Exception, doing: str) -> StorageError:
    """Leaves out the server's and botocore's own words where they may quote a key or a URL."""
    if isinstance(error, exceptions.ClientError):
        code = error.response.get("Error", {}).get("Code", "")
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        fault = _BY_CODE.get(code) or _BY_STATUS.get(status, StorageError)
        return fault(f"{doing}: the server answered {code or status}")
    if isinstance(error, exceptions.NoCredentialsError):
        return Denied(f"{doing}: no AWS credentials were found")
    if isinstance(error, exceptions.SSLError):
        return Unavailable(f"{doing}: TLS failed; check the endpoint and AWS_CA_BUNDLE")
    if isinstance(error, _BROKEN_EXCHANGE):
        return Unavailable(f"{doing}: no whole answer from the server ({type(error).__name__})")
    return StorageError(f"{doing}: {' '.join(str(error).split())}")
