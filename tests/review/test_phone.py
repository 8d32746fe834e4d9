"""The page on a small touch screen."""

import pytest
from playwright.sync_api import expect

from support.browser import BROWSER
from support.catalogue import SIZES, jpeg
from support.review_page import CENTRE, WHOLE, card, framed, middle, nudge

needs_touch = pytest.mark.skipif(BROWSER != "chromium", reason="swipes go through Chromium's CDP")


@pytest.fixture(autouse=True)
def photos(catalogue, review):
    for key in ("a.jpg", "b.jpg", "c.jpg"):
        catalogue.source.write(key, jpeg(1200, 600))
    catalogue.run(renditions={"a": SIZES["a"]}, render=False)
    review(catalogue)


@pytest.fixture
def page(visit):
    return visit(viewport={"width": 390, "height": 720}, has_touch=True, is_mobile=True)


def swipe(page, locator, dx, dy):
    screen, (x, y) = page.context.new_cdp_session(page), middle(locator)
    for kind, part in [("touchStart", 0), ("touchMove", 0.4), ("touchMove", 1)]:
        points = [{"x": x + part * dx, "y": y + part * dy}]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_timeout(150)  # a finger that rests before it lifts starts no fling
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def assert_only_scrolls(page, photo, part=".frame"):
    box, top = framed(photo), page.evaluate("scrollY")
    swipe(page, photo.locator(part), -10, -60)
    page.wait_for_function("(top) => scrollY > top", arg=top)
    assert framed(photo) == box


@needs_touch
def test_a_scroll_never_edits(page):
    photo = card(page, "a.jpg")
    assert_only_scrolls(page, photo, "[data-corner=se]")
    for name, box in [("whole", WHOLE), ("reset", CENTRE)]:
        page.evaluate("scrollTo(0, 0)")
        photo.locator(f"[name={name}]").tap()
        assert framed(photo) == box
        assert_only_scrolls(page, photo)


@needs_touch
def test_a_tap_unlocks_the_frame_for_one_drag(page):
    photo = card(page, "a.jpg")
    frame, note = photo.locator(".frame"), photo.get_by_text("Drag now, or tap to lock")
    for elsewhere in (frame, photo.locator("h2")):
        frame.tap()
        expect(note).to_be_in_viewport()
        elsewhere.tap()
        expect(note).to_be_hidden()
    frame.tap()
    expect(note).to_be_visible()
    swipe(page, frame, 120, 0)
    expect(page.locator("#edit-count")).to_have_text("1 edit")
    assert framed(photo) == [600, 0, 1200, 600]
    expect(note).to_be_hidden()
    assert_only_scrolls(page, photo)


@pytest.mark.parametrize(("width", "text"), [(320, "100%"), (320, "200%"), (390, "150%")])
def test_nothing_overflows(visit, width, text):
    page = visit(viewport={"width": width, "height": 640})
    page.evaluate("(size) => document.documentElement.style.fontSize = size", text)
    nudge(page, "a.jpg")
    page.click("#edit-count")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for button in page.locator("footer button, dialog button").all():
        box = button.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= width


def test_a_phone_on_its_side_has_room_for_the_photo(visit):
    page = visit(viewport={"width": 844, "height": 340})
    card(page, "c.jpg").scroll_into_view_if_needed()
    expect(page.locator("nav")).not_to_be_in_viewport()
    bar, photo = (page.locator(name).first.bounding_box() for name in ("footer", ".viewer"))
    assert bar["height"] < 50 and 150 < photo["height"] < 340 - bar["height"]
