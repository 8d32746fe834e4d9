"""Headless Chromium, kept off the network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


def find_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()
