"""Redraw docs/review.jpg: the review page of the samples. Needs the `dev` extra and Chromium."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from support.browser import launch_browser  # noqa: E402
from support.catalogue import Catalogue  # noqa: E402
from wellframed.review.report import Request, write_report  # noqa: E402

with TemporaryDirectory() as folder, launch_browser() as browser:
    catalogue = Catalogue(ROOT / "samples", Path(folder, "samples"))
    catalogue.run()
    report = write_report(Request(catalogue.dest.address, photos=5, out=f"{folder}/report"))
    page = browser.new_page(viewport={"width": 1200, "height": 720})
    page.goto(report.page.as_uri())
    page.fill("#key", "astronaut")
    page.click("[name=size-wide]")
    page.focus(".frame")
    page.wait_for_function(
        "() => [...document.images].every((one) => one.complete || !one.checkVisibility())"
    )
    page.screenshot(path=ROOT / "docs" / "review.jpg", quality=82)
