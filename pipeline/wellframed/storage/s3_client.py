"""Make boto3's client, parse its listings, and explain its errors."""

import re
from functools import partial
from typing import Any
from urllib.parse import unquote_plus
from xml.etree import ElementTree

import boto3
import pyarrow as pa
import urllib3
from botocore import UNSIGNED, exceptions
from botocore.config import Config
from botocore.parsers import ResponseParserError
from botocore.utils import determine_content_length

from wellframed.settings import S3Access
from wellframed.storage.base import LISTING_SCHEMA
from wellframed.storage.bucket import FAULTS_BY_STATUS, broken_exchange
from wellframed.storage.bucket_listing import LISTING_THREADS, Page
from wellframed.storage.faults import Archived, BadCredentials, Denied, StorageError, Unavailable

ARCHIVE_CLASSES = ("GLACIER", "DEEP_ARCHIVE")  # GLACIER_IR can be read at once

_SMALL_BODY_BYTES = 2**20
_BROKEN_EXCHANGE = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
    urllib3.exceptions.HTTPError,
    ResponseParserError,
    ElementTree.ParseError,
)
# The first pattern that is found in the error code gives the fault, and advice for the message.
_BY_CODE: list[tuple[str, type[StorageError], str]] = [
    ("Throttl|SlowDown|TooManyRequests|(Request|Bandwidth)LimitExceeded", Unavailable, ""),
    ("RequestTimeout|IncompleteBody|Internal|ServiceUnavailable", Unavailable, ""),
    ("ConditionalRequestConflict", Unavailable, ""),  # S3 asks for a retry, which then decides
    ("RequestTimeTooSkewed|RequestExpired", BadCredentials, "; set this machine's clock"),
    ("ExpiredToken|TokenRefreshRequired", BadCredentials, "; renew the credentials"),
    ("InvalidToken|InvalidAccessKeyId|SignatureDoesNotMatch", BadCredentials, ""),
    ("InvalidObjectState", Archived, "; restore the object from its archive"),
    (r"AccessDenied|^KMS\.", Denied, ""),
]


class _LookupFailed(Exception):
    """Credentials could not be had. The message quotes no secret."""


def connect(access: S3Access) -> Any:
    config = Config(
        connect_timeout=access.timeout_seconds,
        read_timeout=access.timeout_seconds,
        max_pool_connections=2 * LISTING_THREADS,
        # We retry, because botocore would not retry a download that breaks half-way.
        retries={"mode": "standard", "total_max_attempts": 1},
        signature_version=UNSIGNED if access.anonymous else None,
    )
    try:
        session = boto3.Session(profile_name=access.profile, region_name=access.region)
        if not access.anonymous and session.get_credentials() is None:
            raise exceptions.NoCredentialsError  # a client made now would never look again
        client = session.client("s3", endpoint_url=access.endpoint, config=config)
    except ValueError:
        raise StorageError("the S3 endpoint or region is not valid") from None
    client.meta.events.register_last("before-parse.s3.ListObjectsV2", _parse_page)
    client.meta.events.register_last("before-call.s3", _send_small_body_at_once)
    if not access.anonymous:
        client.meta.events.register("before-call.s3", partial(_refresh, session.get_credentials()))
    if access.requester_pays:
        client.meta.events.register("before-call.s3", _agree_to_pay)
    return client


def _send_small_body_at_once(params: dict[str, Any], **_: Any) -> None:
    """botocore first asks whether the body is welcome, which doubles a thumbnail's round trips."""
    headers = params["headers"]
    if "Expect" in headers and determine_content_length(params["body"]) <= _SMALL_BODY_BYTES:
        del headers["Expect"]


def _agree_to_pay(params: dict[str, Any], **_: Any) -> None:
    params["headers"]["x-amz-request-payer"] = "requester"


def _refresh(credentials: Any, **_: Any) -> None:
    """Refresh before each request, so that a failure is not mistaken for an answer from S3."""
    try:
        credentials.get_frozen_credentials()
    except Exception as error:  # providers raise errors of any class, RuntimeError among them
        raise _LookupFailed(_code_of(error) or type(error).__name__) from None


def explain(error: Exception) -> tuple[type[StorageError], str] | None:
    """Leaves out the server's and botocore's own words where they may quote a key or a URL."""
    if isinstance(error, exceptions.ClientError):
        code, status = _code_of(error), status_of(error)
        for pattern, fault, advice in _BY_CODE:
            if re.search(pattern, code):
                return fault, f"the server answered {code}{advice}"
        return FAULTS_BY_STATUS.get(status, StorageError), f"the server answered {code or status}"
    if isinstance(error, exceptions.NoCredentialsError):
        return BadCredentials, "no AWS credentials were found; for a public bucket, set `anonymous`"
    if isinstance(error, _LookupFailed):
        return BadCredentials, f"the AWS credentials could not be renewed ({error})"
    if isinstance(error, exceptions.CredentialRetrievalError):
        return BadCredentials, f"no AWS credentials came from {error.kwargs['provider']}"
    if isinstance(error, exceptions.SSLError):
        return Unavailable, "TLS failed; check the endpoint and AWS_CA_BUNDLE"
    if isinstance(error, _BROKEN_EXCHANGE):
        return broken_exchange(error)
    if isinstance(error, exceptions.BotoCoreError):
        return StorageError, " ".join(str(error).split())
    return None


def status_of(error: exceptions.ClientError) -> int | None:
    status: int | None = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    return status


def _code_of(error: Exception) -> str:
    response = error.response if isinstance(error, exceptions.ClientError) else {}
    return str(response.get("Error", {}).get("Code") or "")


def version_of(size: int | str, etag: str) -> str:
    return f"{size}-" + etag.strip('"')


def _parse_page(
    response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: Any
) -> None:
    """A botocore hook that puts a Page in the response. Its own parser would cap the speed."""
    if response_dict["status_code"] != 200:
        return
    root = ElementTree.fromstring(response_dict["body"])
    namespace = root.tag[: root.tag.find("}") + 1]

    def texts(name: str, parents: list[ElementTree.Element]) -> list[str]:
        return [element.findtext(namespace + name, "") for element in parents]

    (truncated,), (token,) = texts("IsTruncated", [root]), texts("NextContinuationToken", [root])
    if truncated != "false" and not token:  # say, a proxy's own page: it must not look empty
        raise ElementTree.ParseError("not a listing")
    decode = unquote_plus if texts("EncodingType", [root]) == ["url"] else str
    objects = root.findall(f"{namespace}Contents")
    sizes = texts("Size", objects)
    restored_until = f"{namespace}RestoreStatus/{namespace}RestoreExpiryDate"
    columns = [
        [decode(key) for key in texts("Key", objects)],
        pa.array(sizes, pa.string()).cast(pa.int64()),
        [*map(version_of, sizes, texts("ETag", objects))],
        [
            storage_class in ARCHIVE_CLASSES and not element.findtext(restored_until)
            for element, storage_class in zip(objects, texts("StorageClass", objects), strict=True)
        ],
    ]
    customized_response_dict["Page"] = Page(
        pa.record_batch(columns, schema=LISTING_SCHEMA),
        [decode(name) for name in texts("Prefix", root.findall(f"{namespace}CommonPrefixes"))],
        token if truncated != "false" else None,
    )
    response_dict["body"] = b"<ListBucketResult/>"
