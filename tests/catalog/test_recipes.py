"""Backdrops and width-only sizes in the job, and the manual's recipes run as they are written."""

import io
import re
import shutil
import tomllib

import pytest
from PIL import Image

from support import REPOSITORY
from support.catalogue import never
from support.cut_outs import ball, saved
from support.docs import code_blocks, run_python
from wellframed.models.gbvs import GbvsSpec
from wellframed.settings import CropSettings, parse_sizes


@pytest.fixture
def shop(catalogue, models):
    models["default"] = GbvsSpec()  # it follows the crop rules, and is quick
    catalogue.source.write("item.png", saved(ball("#e8f0f8")))
    catalogue.source.write("logo.png", saved(ball(None, "white")))
    return catalogue


def thumbnail(catalogue, *pair):
    return Image.open(io.BytesIO(catalogue.dest.read(catalogue.rows()[pair]["thumbnail"])))


def test_the_recipes(shop):
    shutil.copy(REPOSITORY / "samples" / "cat.jpg", shop.source.address)
    config = tomllib.loads("\n".join(code_blocks("docs/recipes.md", "toml")))
    shop.run(**config)
    rows = shop.rows()
    for pair, row in rows.items():
        assert thumbnail(shop, *pair).size == (row["thumbnail_width"], row["thumbnail_height"])
    assert {name: thumbnail(shop, "item.png", name).size for name in config["renditions"]} == {
        "item": (800, 800),
        "share": (1200, 630),
        "avatar": (96, 96),
        "page": (300, 240),
    }
    assert rows["item.png", "share"]["background"] == "#e8f0f8"
    assert rows["cat.jpg", "avatar"]["background"] is None

    picture = run_python(*code_blocks("docs/recipes.md", "python"))["picture"]
    html = picture(shop.dest.address, "cat.jpg", alt='a "cat"', root="")
    width = rows["cat.jpg", "page"]["width"]
    files = re.findall(r"/(\S+?) (\d+)w", html)
    assert [int(claimed) for _, claimed in files] == [400, width] * 2 and "&quot;cat" in html
    for file, claimed in files:
        assert Image.open(io.BytesIO(shop.dest.read(file))).width == int(claimed)


def test_the_settings_pages_examples_are_valid():
    tables = [tomllib.loads(block) for block in code_blocks("docs/settings.md", "toml")]
    assert [list(CropSettings(**table).outputs) for table in tables[1:]] == [
        ["card", "card.webp", "card@2x", "card@2x.webp"],
        ["hero", "item"],
    ]


def test_bars_stay_when_a_crop_is_rendered_again_or_gets_a_variant(shop):
    size = {"width": 90, "height": 30}
    shop.run(renditions={"a": size}, render=False)
    before = shop.rows()["logo.png", "a"]
    assert (before["flags"], before["background"], before["colour"]) == (
        ["padded"],
        "#222222",
        "#222222",
    )
    shop.run(renditions={"a": size | {"background": "#0000FF", "scales": [2]}})
    for name in ("a", "a@2x"):
        row = shop.rows()["logo.png", name]
        assert (row["bars"], row["background"]) == (before["bars"], "#0000ff")
        assert thumbnail(shop, "logo.png", name).getpixel((0, 0)) == pytest.approx(
            (0, 0, 255), abs=3
        )
    assert shop.rows()["item.png", "a@2x"]["background"] == "#e8f0f8"
    shop.run(never)


def test_a_size_can_become_width_only_and_go_back(shop):
    for text, size in (("a=60x60", (60, 60)), ("a=60w", (60, 48)), ("a=60x20", (60, 20))):
        shop.run(renditions=parse_sizes(text))
        assert thumbnail(shop, "item.png", "a").size == size
