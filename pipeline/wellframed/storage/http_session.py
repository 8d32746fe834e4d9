"""Google's and Azure's SDKs both send their requests with `requests`."""

import requests
from requests.adapters import HTTPAdapter

from wellframed.storage.bucket_listing import LISTING_THREADS


def with_large_pool(session: requests.Session) -> requests.Session:
    """With the default of ten connections, our threads would keep opening new ones."""
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(pool_maxsize=2 * LISTING_THREADS))
    return session
