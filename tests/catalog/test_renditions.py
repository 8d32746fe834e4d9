"""Framing, padding and a free shape, from one night to the next."""

import io

import pytest
from PIL import Image

from support import REPOSITORY
from support.catalogue import SIZES
from wellframed.manifest.schema import box_of
from wellframed.models.lookup import find_model
from wellframed.settings import parse_sizes


def sizes(*texts):
    return parse_sizes(texts)


def thumbnail(catalogue, row):
    return Image.open(io.BytesIO(catalogue.dest.read(row["thumbnail"])))


@pytest.mark.parametrize("render", [True, False])
@pytest.mark.parametrize("word", ["tight", "pad"])
def test_a_new_framing_or_padding_decides_that_size_again(catalogue, models, word, render):
    catalogue.fill(2)
    catalogue.run(renditions=SIZES, render=render)
    before = catalogue.rows()
    models["default"] = models["gbvs"]  # an upgrade, which shows where a crop is chosen again
    assert catalogue.run(renditions=sizes(f"a=32x32:{word}"), render=render).cropped == 2
    for pair, row in catalogue.rows().items():
        assert (box_of(row) != box_of(before[pair])) == row["target"].startswith(f"32x32:{word}")
        assert (row == before[pair]) == (pair[1] == "b")
    assert not catalogue.run(renditions=sizes("a=32x32"), render=render).published


def test_other_bars_only_render_again(catalogue, models):
    catalogue.fill(2)
    catalogue.run(renditions=sizes("a=32x32:pad"))
    models["default"] = models["gbvs"]
    assert catalogue.run(renditions=sizes("a=32x32:blur")).thumbnails_written == 2
    assert {row["model"] for row in catalogue.rows().values()} == {"centre-1"}


def test_the_manifest_tells_bars_and_a_free_shapes_size(catalogue, models):
    models["default"] = find_model("default")
    catalogue.source.write("a.jpg", (REPOSITORY / "samples/astronaut.jpg").read_bytes())
    catalogue.run(renditions=sizes("cut=400x40", "bars=400x40:blur", "free=300x100:free"))
    rows = {name: row for (_, name), row in catalogue.rows().items()}
    for row in rows.values():
        assert thumbnail(catalogue, row).size == (row["thumbnail_width"], row["thumbnail_height"])
    assert [name for name, row in rows.items() if "padded" in row["flags"]] == ["bars"]
    head, (x1, y1, x2, y2) = rows["bars"]["people"][0]["head"], box_of(rows["bars"])
    assert y1 <= head[1] and y2 >= head[3]
    x1, y1, x2, y2 = box_of(rows["free"])
    assert thumbnail(catalogue, rows["free"]).size == (round(100 * (x2 - x1) / (y2 - y1)), 100)
    assert not catalogue.run().published
    assert not catalogue.run(render=False).published
