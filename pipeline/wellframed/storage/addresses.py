"""An address is a path on disk, or a URL like `s3://bucket/key`. Keys are never percent-encoded."""

import os
import posixpath
import re

SCHEMES = ("s3", "gs", "az")
EXPECTED = "a path, s3://bucket/prefix, gs://bucket/prefix or az://container/prefix"  # for messages

# These patterns serve both Python and Arrow.
URL_PATTERN = rf"^((?i:{'|'.join(SCHEMES)}))://([\w.-]+)(?:/|$)"
ANY_URL_PATTERN = r"^[A-Za-z][A-Za-z0-9+]+:/"


def is_url(address: str) -> bool:
    return re.match(ANY_URL_PATTERN, address) is not None


def split_url(address: str) -> tuple[str, str] | None:
    """The bucket's own address and the key in it; None if this is not a bucket's URL."""
    url = re.match(URL_PATTERN, address)
    return (f"{url[1].lower()}://{url[2]}", address[url.end() :]) if url else None


def without_scheme(address: str) -> str:
    return re.sub(rf"^({'|'.join(SCHEMES)})://", "", address)


def join_address(folder: str, address: str) -> str:
    """The one spelling of an `address` that may be relative to the address `folder`."""
    if is_url(address):
        return address
    if is_url(folder) and not address.startswith("/"):
        return f"{folder}/{posixpath.normpath(address)}"
    return os.path.normpath(posixpath.join(folder, address))
