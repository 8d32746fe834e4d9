"""A headless browser, kept off the network: Chromium, or Firefox with TEST_BROWSER=firefox.

Firefox ESR 153 needs Playwright 1.62: 1.66 sends it a WebDriver BiDi command that it lacks.
"""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

BROWSER = os.environ.get("TEST_BROWSER", "chromium")
_PROGRAMS = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}
_CHROMIUM_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
# Playwright's own preferences already turn off updates, studies and Safe Browsing.
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
    "browser.region.update.enabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "browser.sessionhistory.max_total_viewers": 0,  # Playwright loses a page that Back restores
    "security.fileuri.strict_origin_policy": True,  # as users have it; Playwright turns it off
}


def find_browser():
    return next(filter(None, map(shutil.which, _PROGRAMS[BROWSER])), None)


@contextmanager
def launch_browser():
    with sync_playwright() as playwright, TemporaryDirectory() as downloads:
        if BROWSER == "firefox":  # this channel drives a stock Firefox, through WebDriver BiDi
            options = {"channel": "moz-firefox", "firefox_user_prefs": _FIREFOX_PREFERENCES}
        else:
            options = {"args": _CHROMIUM_FLAGS}
        browser = getattr(playwright, BROWSER).launch(
            executable_path=find_browser(), downloads_path=downloads, **options
        )
        browser.downloads = Path(downloads)
        try:
            yield browser
        finally:
            browser.close()


def click_to_download(page, selector):
    """The name and the bytes of the file that the browser saves."""
    if BROWSER == "chromium":
        with page.expect_download() as started:
            page.click(selector)
        return started.value.suggested_filename, started.value.path().read_bytes()
    # Firefox's event for a blob has no id, so Playwright drops it.
    folder = page.context.browser.downloads
    before = set(folder.iterdir())
    page.click(selector)
    for _ in range(150):
        page.wait_for_timeout(100)
        new = list(set(folder.iterdir()) - before)
        if len(new) == 1 and new[0].suffix != ".part" and (data := new[0].read_bytes()):
            return new[0].name, data
    raise TimeoutError("the browser saved no file")
