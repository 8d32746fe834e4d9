"""A headless browser, kept off the network: Chromium, or Firefox with TEST_BROWSER=firefox."""

import os
import shutil
from contextlib import contextmanager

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
    "security.fileuri.strict_origin_policy": True,  # as users have it; Playwright turns it off
}


def find_browser():
    return next(filter(None, map(shutil.which, _PROGRAMS[BROWSER])), None)


@contextmanager
def launch_browser():
    with sync_playwright() as playwright:
        if BROWSER == "firefox":  # this channel drives a stock Firefox, through WebDriver BiDi
            options = {"channel": "moz-firefox", "firefox_user_prefs": _FIREFOX_PREFERENCES}
        else:
            options = {"args": _CHROMIUM_FLAGS}
        browser = getattr(playwright, BROWSER).launch(executable_path=find_browser(), **options)
        try:
            yield browser
        finally:
            browser.close()
