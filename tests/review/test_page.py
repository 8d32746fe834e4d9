"""The page in headless Chromium, opened from the disk."""

import csv
import os

import pytest
from playwright.sync_api import expect

from support.browser import chromium, find_chromium
from support.catalogue import SIZES, jpeg
from wellframed.cli import main

ODD_KEY = '=HYPERLINK("x"),</script><img src=x onerror=alert(1)> é.jpg'
WHOLE, CENTRE = [0, 0, 1200, 600], [300, 0, 900, 600]


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, out):
    """Opens the report. Any script error, dialog, failed or outside request fails the test."""
    faults = []

    def open_page(**options):
        page = browser.new_page(offline=True, **options)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(out.as_uri()) or faults.append(sent))
        page.goto((out / "index.html").as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not faults


@pytest.fixture
def one_photo(catalogue, review):
    catalogue.source.write("a.jpg", jpeg(1200, 600))
    catalogue.run(renditions={"a": SIZES["a"]}, render=False)
    review(catalogue)
    return catalogue


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, locator, dx, dy):
    """By pixels of a photo that is 1,200 wide."""
    scale = page.locator(".stage").bounding_box()["width"] / 1200
    x, y = middle(locator)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + dx * scale, y + dy * scale, steps=3)
    page.mouse.up()


def framed(page):
    """The frame's box in such a photo, as it is drawn."""
    stage, frame = (page.locator(name).bounding_box() for name in (".stage", ".frame"))
    x, y = frame["x"] - stage["x"], frame["y"] - stage["y"]
    edges = x, y, x + frame["width"], y + frame["height"]
    return [round(edge * 1200 / stage["width"]) for edge in edges]


def download(page, path):
    with page.expect_download() as started:
        page.click("#download")
    started.value.save_as(path)
    expect(page.locator("#hint")).to_contain_text(f"--import {started.value.suggested_filename}")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def box_of(row):
    return [int(row[edge]) for edge in ("x1", "y1", "x2", "y2")]


def test_a_dragged_crop_reaches_the_manifest(catalogue, review, visit, tmp_path):
    catalogue.add("one.jpg", "two.jpg")
    catalogue.source.write(ODD_KEY, jpeg(1200, 700))
    catalogue.source.write("<b>broken</b>.jpg", b"abc<i>x</i>")
    catalogue.run(renditions={"a": SIZES["a"], "wide": {"width": 64, "height": 36}})
    rows, thumbnails = catalogue.rows(), catalogue.files()
    review(catalogue)

    page = visit()
    expect(page.locator(".card")).to_have_count(3)
    expect(page.locator("#failures li")).to_contain_text("<b>broken</b>.jpg")
    expect(page.locator("#failures li")).to_contain_text("abc<i>x</i>")
    page.fill("#key", "hyperlink")
    page.select_option("#rendition", "wide")
    expect(page.locator(".card h2")).to_have_text([ODD_KEY])
    drag(page, page.locator("[data-corner=se]"), -400, -225)
    drag(page, page.locator(".frame"), 150, 100)
    box = framed(page)
    assert box == pytest.approx([150, 112, 950, 562], abs=4)
    [saved] = download(page, tmp_path / "overrides.csv")
    assert (saved["key"], box_of(saved)) == (f"'{ODD_KEY}", box)

    assert main(["overrides", "dest", "--import", "overrides.csv"]) == 0
    summary = catalogue.run()
    assert (summary.cropped, summary.unchanged, summary.thumbnails_written) == (1, 3, 1)
    changed = {pair: row for pair, row in catalogue.rows().items() if row != rows[pair]}
    assert list(changed) == [(ODD_KEY, "wide")] and box_of(changed[ODD_KEY, "wide"]) == box
    assert thumbnails.items() < catalogue.files().items()

    review(catalogue)  # the next report knows that the edit is done with, and can take it back
    page.reload()
    expect(page.locator("#download")).to_be_disabled()
    page.select_option("#reason", "overridden")
    page.click("[name=remove]")
    download(page, tmp_path / "overrides.csv")
    catalogue.run(overrides="overrides.csv")
    assert catalogue.rows() == rows


def test_keyboard_undo_reload_and_no_crop(one_photo, visit, tmp_path):
    page = visit()
    page.focus(".frame")
    for key in ("-", "Shift+ArrowLeft", "ArrowDown"):
        page.keyboard.press(key)
    assert framed(page) == [252, 24, 828, 600]
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+z")
    assert framed(page) == [312, 12, 888, 588]
    page.click("#redo")
    page.reload()
    assert framed(page) == [252, 12, 828, 588]

    page.click("#discard")
    assert framed(page) == CENTRE
    page.click("#undo")
    download(page, tmp_path / "overrides.csv")
    page.click("[name=whole]")
    assert framed(page) == WHOLE
    download(page, tmp_path / "overrides.csv")
    page.click("#undo")
    expect(page.locator("#hint")).to_contain_text("until you download")
    one_photo.run(overrides="overrides.csv", render=False)
    row = one_photo.rows()["a.jpg", "a"]
    assert box_of(row) == WHOLE and "padded" in row["flags"]


def test_overrides_of_all_sizes_and_of_one_can_be_removed(one_photo, review, visit, tmp_path):
    (tmp_path / "mine.csv").write_text("key,rendition,action\na.jpg,,whole\na.jpg,b,whole\n")
    one_photo.run(overrides="mine.csv", renditions=SIZES)
    review(one_photo)
    page = visit()
    for name in SIZES:
        page.click(f"[name=size-{name}]")
        page.click("[name=remove]")
    download(page, tmp_path / "overrides.csv")
    one_photo.run(overrides="overrides.csv")
    assert [row["override"] for row in one_photo.rows().values()] == [None, None]


def test_touch_on_a_phone(one_photo, visit):
    page = visit(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    screen = page.context.new_cdp_session(page)

    def swipe_right():
        x, y = middle(page.locator(".frame"))
        for kind, dx in [("touchStart", 0), ("touchMove", 40), ("touchMove", 120)]:
            points = [{"x": x + dx, "y": y}]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    page.tap(".frame")
    swipe_right()
    expect(page.locator("#edit-count")).to_have_text("1 edit")
    assert framed(page) == [600, 0, 1200, 600]
    page.tap("#undo")
    expect(page.locator("#undo")).to_be_disabled()
    swipe_right()  # with the frame no longer tapped, this only scrolls
    assert framed(page) == CENTRE


def test_order_flags_heatmap_and_cards_far_down(catalogue, review, visit):
    catalogue.fill(52)
    catalogue.add("c.jpg")
    catalogue.run(renditions=SIZES, render=False)
    catalogue.source.write("c.jpg", b"")
    catalogue.run(render=False)
    review(catalogue)
    page = visit()
    assert page.locator("h2").all_text_contents()[:3] == ["c.jpg", "0000.jpg", "0001.jpg"]
    last = page.locator(".card").last
    expect(last.locator(".frame")).to_have_count(0)
    last.scroll_into_view_if_needed()
    expect(last.locator(".frame")).to_be_visible()
    expect(page.locator(".heatmap").first).to_be_hidden()
    page.check("[name=heatmap]")
    expect(page.locator(".heatmap").first).to_be_visible()
    page.select_option("#reason", "stale")
    expect(page.locator("h2")).to_have_text(["c.jpg"])
    expect(page.locator(".reasons")).to_contain_text("from an earlier state of the photo")


def test_a_trials_crop_can_be_taken(one_photo, review, visit, tmp_path):
    review(one_photo, "--try-model", "gbvs", "--try-size", "constructor=48x24")
    page = visit()
    expect(page.locator(".other .caption")).to_have_text(["Trial · 33% overlap", "Trial"])
    page.click("[name=take]")
    [saved] = download(page, tmp_path / "overrides.csv")
    assert box_of(saved) == [0, 0, 600, 600]


def test_every_resized_box_is_inside_the_photo_and_of_the_ratio(one_photo, visit):
    wrong = visit().evaluate("""() => {
      let seed = 1;
      const upTo = (most) => 1 + ((seed = (seed * 48271) % 2147483647) % most);
      const wrong = [];
      for (let trial = 0; trial < 4000; trial++) {
        const most = trial % 2 ? 40 : 6000;
        const [whole, size] = [[0, 0, upTo(most), upTo(most)], [upTo(2000), upTo(2000)]];
        const ratio = size[0] / size[1];
        const start = scaled(whole, upTo(120) / 100, ratio, whole);
        const pull = [["nw", "ne", "sw", "se"][upTo(4) - 1], most - upTo(2 * most), upTo(99)];
        for (const box of [start, pulled(start, ...pull, ratio, whole)]) {
          const inside = [0, 1].every((i) => 0 <= box[i] && box[i] < box[i + 2] && box[i + 2] <= whole[i + 2]);
          if (!inside || !box.every(Number.isInteger) || !hasRatio(box, size)) wrong.push([whole, size, box]);
        }
      }
      return wrong.slice(0, 3);
    }""")  # noqa: E501
    assert wrong == []
