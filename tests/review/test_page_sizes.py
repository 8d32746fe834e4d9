"""In the browser: variants, free shapes, backdrops and sizes that are never cropped."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from support.catalogue import SIZES, Catalogue, jpeg
from support.editor import Editor
from support.review_page import box_of, download, drag, framed, nudge
from wellframed.boxes import Box
from wellframed.settings import Rendition, parse_sizes

BLUE = 40, 90, 200


def shown(page, selector):
    page.wait_for_function("(one) => document.querySelector(`${one} img`).complete", arg=selector)
    return Image.open(io.BytesIO(page.locator(selector).screenshot())).convert("RGB")


@pytest.fixture
def product(tmp_path, monkeypatch):
    """A long thing on a blue backdrop, for the real crop rules."""
    monkeypatch.chdir(tmp_path)
    picture, file = Image.new("RGB", (1200, 600), BLUE), io.BytesIO()
    picture.paste(Image.open(io.BytesIO(jpeg(1000, 300))).point(lambda v: v // 8), (100, 150))
    picture.save(file, "png")
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest")
    catalogue.source.write("a.png", file.getvalue())
    return catalogue


def test_a_size_and_its_variants_are_edited_as_one(one_photo, review, visit):
    one_photo.run(renditions={"a": SIZES["a"], "a@2x": {"width": 64, "height": 64}})
    review(one_photo)
    page = visit()
    expect(page.locator(".column")).to_have_count(1)
    expect(page.locator(".variants")).to_have_text("Also a@2x")
    nudge(page, "a.jpg")
    assert len(download(page, "overrides.csv")) == 1
    one_photo.run(overrides="overrides.csv")
    assert [box_of(row) for row in one_photo.rows().values()] == [[288, 0, 888, 600]] * 2


def test_a_free_size_shows_its_new_pixels_and_keeps_its_place(one_photo, review, visit):
    one_photo.run(renditions={"a": {"width": 300, "height": 300, "shape": "free"}})
    review(one_photo)
    page = visit()
    expect(page.locator(".pixels")).to_have_text("300\u00d7150")
    before = [page.locator(name).bounding_box() for name in (".card", ".viewer")]
    drag(page, page.locator("[data-corner=se]"), -900, 0, release=False)
    expect(page.locator(".pixels")).to_have_text(re.compile(r"1[45]\d\u00d7300"))
    page.mouse.up()
    expect(page.locator("#edit-count")).to_have_text("1 edit")
    assert [page.locator(name).bounding_box() for name in (".card", ".viewer")] == before


def test_a_transparent_photo_is_previewed_on_the_sizes_background(catalogue, review, visit):
    picture, file = Image.new("RGBA", (1200, 600)), io.BytesIO()
    picture.paste("white", (550, 250, 650, 350))
    picture.save(file, "png")
    catalogue.source.write("a.png", file.getvalue())
    catalogue.run(renditions={"a": {"width": 99, "height": 99, "background": "#0000c8"}})
    review(catalogue)
    page = visit()
    nudge(page, "a.png")
    preview = shown(page, ".live .thumbnail")
    assert preview.getpixel((10, 10)) == (0, 0, 200) and min(preview.getpixel((50, 50))) > 240


def test_an_extended_backdrop_is_marked_and_previewed_as_it_is_rendered(product, review, visit):
    sizes = parse_sizes("a=160x160")
    product.run(renditions=sizes, model="gbvs", render=False)
    review(product, "--no-heatmaps")
    page = visit()
    expect(page.locator(".reasons b")).to_have_text(["Backdrop extended"])
    expect(page.locator(".mark.seam")).to_be_visible()
    page.uncheck("[name=seam]")
    previews = [shown(page, ".live .thumbnail")]
    page.click("[name=whole]")
    previews.append(shown(page, ".live .thumbnail"))
    download(page, "overrides.csv")
    for preview, overrides in zip(previews, [None, "overrides.csv"], strict=True):
        product.run(overrides=overrides, render=True)
        served = Image.open(
            io.BytesIO(product.dest.read(product.rows()["a.png", "a"]["thumbnail"]))
        )
        assert preview.getpixel((80, 8)) == BLUE
        assert np.abs(np.asarray(preview.resize(served.size), int) - served).mean() < 4


def test_a_trials_extended_backdrop_can_be_taken(product, review, visit):
    product.run(renditions=parse_sizes("a=160x160"), model="gbvs")
    wanted = box_of(product.rows()["a.png", "a"])
    product.run(renditions=parse_sizes("a=160x160:nopad"))
    review(product, "--no-heatmaps", "--try-size", "a=160x160:autopad")
    page = visit()
    page.click("[name=take]")
    download(page, "overrides.csv")
    product.run(overrides="overrides.csv")
    row = product.rows()["a.png", "a"]
    assert box_of(row) == framed(page) == wanted and "padded" in row["flags"]


def test_a_size_with_only_a_width_cannot_be_edited(catalogue, review, visit, tmp_path, capsys):
    catalogue.source.write("a.jpg", jpeg(1200, 600))
    catalogue.run(renditions=parse_sizes("page=1600w,a=32x32"))
    editor = Editor(catalogue, tmp_path, capsys)
    assert "never cropped" in editor.command("--import", editor.table("a.jpg,page,whole"), status=2)
    editor.imports("a.jpg,,box,0,0,600,600")
    review(catalogue)
    page = visit()
    assert framed(page) == [0, 0, 600, 600]
    page.click("[name=size-page]")
    expect(page.locator("[name=size-page]")).to_have_text("page 1200\u00d7600Never cropped")
    expect(page.locator(".frame")).to_be_hidden()
    expect(page.locator(".actions button")).to_have_count(0)


def test_the_page_and_the_job_agree_on_a_thumbnails_pixels(one_photo, review, visit):
    sizes = parse_sizes("a=640x360,b=640x360:enlarge=never,c=300x300:free,d=900x900:free:enlarge=2")
    one_photo.run(renditions=sizes, render=False)
    review(one_photo)
    page = visit()
    for name, fields in sizes.items():
        for box in ([0, 0, 1200, 600], [5, 5, 325, 185], [0, 0, 77, 401]):
            size = page.evaluate("([name, box]) => thumbnailSize(name, box)", [name, box])
            assert tuple(size) == Rendition(**fields).layout(Box(*box)).size
