"""The page in a headless browser: editing a crop, and finding things."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from support.catalogue import SIZES, jpeg
from support.centre_model import CentreSpec
from support.review_page import CENTRE, WHOLE, box_of, card, download, drag, framed, nudge
from wellframed.boxes import Box
from wellframed.cli import main
from wellframed.records import Region, RegionKind

ODD_KEY = '=HYPERLINK("x"),</script><img src=x onerror=alert(1)> é.jpg'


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

    assert main(["overrides", catalogue.dest.address, "--import", "overrides.csv"]) == 0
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

    page.click("[name=reset]")
    assert framed(page) == CENTRE
    page.click("#undo")
    download(page, tmp_path / "overrides.csv")
    page.click("[name=whole]")
    assert framed(page) == WHOLE
    download(page, tmp_path / "overrides.csv")
    page.click("#undo")
    page.click("#edit-count")
    expect(page.locator("#import")).to_be_hidden()  # the latest file has another edit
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


def test_order_flags_heatmap_and_cards_far_down(catalogue, review, visit):
    catalogue.fill(52)
    catalogue.add("c.jpg")
    catalogue.run(renditions=SIZES, render=False)
    catalogue.source.write("c.jpg", b"")
    catalogue.run(render=False)
    review(catalogue)
    page = visit()
    assert page.locator(".card h2").all_text_contents()[:3] == ["c.jpg", "0000.jpg", "0001.jpg"]
    last = page.locator(".card").last
    expect(last.locator(".frame")).to_have_count(0)
    last.scroll_into_view_if_needed()
    expect(last.locator(".frame")).to_be_visible()
    expect(page.locator(".heatmap").first).to_be_hidden()
    page.check("[name=heatmap]")
    expect(page.locator(".heatmap").first).to_be_visible()
    page.select_option("#reason", "stale")
    expect(page.locator(".card h2")).to_have_text(["c.jpg"])
    expect(page.locator(".reasons")).to_contain_text("from an earlier state of the photo")


def test_a_trials_crop_can_be_taken(one_photo, review, visit, tmp_path):
    review(one_photo, "--try-model", "gbvs", "--try-size", "constructor=48x24")
    page = visit()
    expect(page.locator(".other .caption")).to_have_text(["Trial · 33% overlap", "Trial"])
    page.click("[name=take]")
    [saved] = download(page, tmp_path / "overrides.csv")
    assert box_of(saved) == [0, 0, 600, 600]


@pytest.mark.parametrize(
    ("line", "box"), [("whole,,,,", WHOLE), ("keep,0,0,900,600", [0, 0, 900, 600])]
)
def test_a_compared_crop_with_bars_can_be_taken(
    one_photo, review, visit, tmp_path, monkeypatch, line, box
):
    centre = CentreSpec._box
    monkeypatch.setattr(  # as the real model does with a region that the ratio cannot hold
        CentreSpec, "_box", lambda spec, size, target: target.keep or centre(spec, size, target)
    )
    for action in (line, "remove,,,,"):
        (tmp_path / "mine.csv").write_text(f"key,rendition,action,x1,y1,x2,y2\na.jpg,a,{action}\n")
        one_photo.run(overrides="mine.csv")
    review(one_photo, "--compare")
    page = visit()
    page.click("[name=take]")
    download(page, "overrides.csv")
    one_photo.run(overrides="overrides.csv")
    assert framed(page) == box_of(one_photo.rows()["a.jpg", "a"]) == box


def test_regions_have_the_colours_of_the_legend(catalogue, review, visit, monkeypatch):
    regions = tuple(Region(kind, Box(100, 50, 400, 200), 0.9, 1) for kind in RegionKind)
    decide = CentreSpec.decide
    monkeypatch.setattr(
        CentreSpec,
        "decide",
        lambda *given: [replace(one, regions=regions) for one in decide(*given)],
    )
    catalogue.source.write("a.jpg", jpeg(1200, 600))
    catalogue.run(renditions=SIZES)
    review(catalogue)
    page, colours = visit(), set()
    for kind in RegionKind:
        colour = page.locator(f".legend .{kind}").evaluate("(one) => getComputedStyle(one).color")
        expect(page.locator(f".mark.{kind}")).to_have_css("border-top-color", colour)
        expect(page.locator(f".mark.{kind}")).to_be_visible()
        page.uncheck(f"[name={kind}]")
        expect(page.locator(f".mark.{kind}")).to_be_hidden()
        colours.add(colour)
    assert len(colours) == len(RegionKind)


def test_filters_agree_with_their_counts_and_come_back(catalogue, review, visit, out):
    catalogue.fill(8)
    catalogue.run(renditions={"a": SIZES["a"], "big": {"width": 400, "height": 400}}, render=False)
    review(catalogue)
    page = visit()
    keys, count = page.locator(".card h2"), page.locator("[value=low_resolution]")
    expect(count).to_have_text("Low resolution (8)")
    page.evaluate("scrollTo(0, 2000)")
    page.select_option("#rendition", "a")
    expect(count).to_have_text("Low resolution (0)")
    expect(keys.first).to_be_in_viewport()

    for key in ("0001.jpg", "0002.jpg"):
        nudge(page, key)
    expect(page.locator("[value=edited]")).to_have_text("Edited by me (2)")
    page.select_option("#reason", "edited")
    card(page, "0001.jpg").locator("[name=reset]").click()
    expect(keys).to_have_text(["0002.jpg"])

    page.check("[name=heatmap]")
    (out / "other.html").write_text("<!doctype html><link rel=icon href=data:,>Elsewhere")
    page.goto((out / "other.html").as_uri())
    page.evaluate("history.back()")
    expect(keys).to_have_text(["0002.jpg"])
    expect(page.locator("#reason")).to_have_value("edited")
    expect(page.locator("[name=heatmap]")).to_be_checked()
    expect(page.locator(".heatmap")).to_be_visible()


def test_a_search_says_where_else_a_photo_may_be(catalogue, review, visit):
    catalogue.fill(30)
    catalogue.source.write("broken.jpg", b"")
    catalogue.run(renditions=SIZES, render=False)
    shown = review(catalogue, "--photos", "2")["photos"]
    left_out = min(catalogue.photos() - set(shown))
    page = visit()
    hints = page.locator("#search-hints")
    page.fill("#key", "broken")
    expect(hints).to_have_text("broken.jpg failed: the file is empty")
    page.fill("#key", left_out)
    expect(hints).to_contain_text(f"wellframed review {catalogue.dest.address} --key={left_out}")
    page.fill("#key", min(shown))
    expect(hints).to_be_empty()
    page.select_option("#reason", "edited")
    expect(hints).to_contain_text("The other filters hide 1 photo")


def test_a_photo_with_two_ids_has_one_card(catalogue, review, visit):
    catalogue.add("a.jpg", "b.jpg")
    catalogue.source.write("list.csv", b"path,id\na.jpg,sku-1\na.jpg,sku-2\nb.jpg,sku-3\n")
    for model in ("gbvs", "default"):
        catalogue.run(address=catalogue.source.locate("list.csv"), renditions=SIZES, model=model)
    assert review(catalogue, "--compare")["comparison"]["counts"]["a"]["compared"] == 2
    page = visit()
    page.fill("#key", "sku-2")
    expect(page.locator(".card h2")).to_have_text(["a.jpg"])
    expect(page.locator(".column")).to_have_count(2)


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
