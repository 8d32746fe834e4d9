import json
import os
import re

import pytest
from playwright.sync_api import expect

from support.browser import BROWSER, find_browser, launch_browser
from support.catalogue import SIZES, Catalogue, NotIsolated, jpeg
from support.centre_model import CentreSpec
from wellframed.cli import main

_PATIENCE = 15_000  # ms, enough for a busy machine
# For a screenshot in Firefox, Playwright adds `body {}`. The page forbids it, by this hash.
_SCREENSHOT_STYLE = "sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA="


@pytest.fixture
def quick(monkeypatch, tmp_path):
    """Models that cost nothing, no child processes, and spans that every test crosses."""
    specs = {"default": CentreSpec(), "gbvs": CentreSpec("corner-1", corner=True)}
    for module in ("planning.run_settings", "review.report"):
        monkeypatch.setattr(f"wellframed.{module}.find_model", lambda name, people: specs[name])
    for module in ("stages.isolated", "review.report"):
        monkeypatch.setattr(f"wellframed.{module}.Isolated", NotIsolated)
    for module in ("spans", "commit"):
        monkeypatch.setattr(f"wellframed.manifest.{module}.SPAN_ROWS", 8)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def catalogue(quick, tmp_path):
    return Catalogue(tmp_path / "photos", tmp_path / "dest")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report"


@pytest.fixture
def review(out):
    """Runs the command, and gives the page's content with the photos by key."""

    def run(catalogue, *options):
        assert main(["review", catalogue.dest.address, "--out", str(out), *options]) == 0
        page = (out / "index.html").read_text()
        content = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
        return content | {"photos": {photo["key"]: photo for photo in content["photos"]}}

    return run


@pytest.fixture
def one_photo(catalogue, review):
    catalogue.source.write("a.jpg", jpeg(1200, 600))
    catalogue.run(renditions={"a": SIZES["a"]}, render=False)
    review(catalogue)
    return catalogue


@pytest.fixture(scope="module")
def browser():
    if not find_browser():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {BROWSER} on PATH")
    with launch_browser() as browser:
        yield browser


@pytest.fixture
def visit(browser, out):
    """Opens the report from the disk. A script error or an outside request fails the test."""
    faults = []
    expect.set_options(timeout=_PATIENCE)

    def open_page(context=None, **options):
        page = (context or browser.new_context(**options)).new_page()
        page.set_default_timeout(_PATIENCE)
        page.on("pageerror", lambda error: _SCREENSHOT_STYLE in str(error) or faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(allowed) or faults.append(sent))
        page.goto((out / "index.html").as_uri())
        return page

    allowed = out.as_uri(), "data:", "blob:"
    yield open_page
    for context in browser.contexts:
        context.close()
    assert not faults
