"""What an editor does on the review page. Distances are in pixels of a photo that is 1,200 wide."""

import csv
from pathlib import Path

from playwright.sync_api import expect

from support.browser import click_to_download

WHOLE, CENTRE = [0, 0, 1200, 600], [300, 0, 900, 600]  # of a 1200x600 photo


def card(page, key):
    return page.locator(".card", has=page.locator(f"h2:text-is('{key}')"))


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, locator, dx, dy, release=True):
    scale = page.locator(".viewer").first.bounding_box()["width"] / 1200
    x, y = middle(locator)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + dx * scale, y + dy * scale, steps=3)
    if release:
        page.mouse.up()


def nudge(page, key, arrow="ArrowLeft"):
    """Moves the photo's frame by 12 pixels."""
    card(page, key).locator(".frame").press(arrow)


def framed(within):
    """The frame's box as it is drawn, in a card or in a page of one card."""
    photo, frame = (within.locator(name).bounding_box() for name in (".viewer", ".frame"))
    x, y = frame["x"] - photo["x"], frame["y"] - photo["y"]
    edges = x, y, x + frame["width"], y + frame["height"]
    return [round(edge * 1200 / photo["width"]) for edge in edges]


def download(page, path):
    """Saves the table, closes the list of edits, and gives the table's rows."""
    name, data = click_to_download(page, "#download")
    Path(path).write_bytes(data)
    expect(page.locator("#command")).to_contain_text(name)
    page.click("#close")
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def box_of(row):
    return [int(row[edge]) for edge in ("x1", "y1", "x2", "y2")]
