import pytest
from PIL import Image

from support.catalogue import SIZES, Catalogue, jpeg

SQUARE = {"a": SIZES["a"]}
WIDTHS = range(90, 210, 10)  # the wider a photo, the further its corner from its centre


@pytest.fixture
def live(catalogue):
    for width in WIDTHS:
        catalogue.source.write(f"{width}.jpg", jpeg(width, 90))
    catalogue.run(renditions=SQUARE)
    return catalogue


def test_two_runs(live, review, out):
    first = live.run().manifest
    live.add("new.jpg", "190.jpg")
    live.source.delete(["100.jpg"])
    live.run(model="gbvs")
    content = review(live, "--compare", "--photos", "2")
    # The square photo stays. An overlap under 70% needs a width of over 121.
    assert content["comparison"]["counts"] == {"a": {"compared": 10, "moved": 9, "far": 7}}
    assert content["lines"][2].endswith(
        "Not compared: 1 photo only in the live run, 1 photo only in the other, "
        "1 photo with other bytes or sizes."
    )
    assert set(content["photos"]) == {"200.jpg", "180.jpg"}
    photo = content["photos"]["180.jpg"]
    assert photo["live"]["a"]["box"] == [0, 0, 90, 90]
    assert photo["other"]["a"]["box"] == [45, 0, 135, 90]
    assert photo["distances"]["a"] == pytest.approx(2 / 3)
    assert photo["other"]["a"]["thumbnail"] not in (None, photo["live"]["a"]["thumbnail"])
    by_id = review(live, "--compare", first, "--photos", "2")
    assert by_id | {"history": content["history"]} == content  # the history holds the time


def test_an_overwritten_thumbnail_is_not_shown_as_the_earlier_one(live, review):
    live.run(stable_names=True)
    live.run(model="gbvs")
    assert review(live, "--compare")["photos"]["200.jpg"]["other"]["a"]["thumbnail"] is None


def test_another_dest(live, review, tmp_path):
    Catalogue(live.source.address, tmp_path / "second").run(renditions=SQUARE, model="gbvs")
    content = review(live, "--compare", "second")
    assert content["lines"][2].startswith("11 of 12 crops moved")
    assert content["photos"]["200.jpg"]["other"]["a"]["thumbnail"]


def test_a_trial_gives_the_jobs_crops_and_publishes_nothing(live, review, tmp_path, out):
    (tmp_path / "mine.csv").write_text("key,x1,y1,x2,y2\n200.jpg,7,0,97,90\n")
    live.run(overrides="mine.csv")
    before = live.files("")
    content = review(live, "--try-model", "gbvs", "--try-size", "b=48x24")
    assert live.files("") == before
    assert content["lines"][2].startswith("10 of 12 crops moved")
    assert content["photos"]["200.jpg"]["other"]["a"]["box"] == [7, 0, 97, 90]

    live.run(model="gbvs", renditions=SIZES)
    for (key, name), row in live.rows().items():
        tried = content["photos"][key]["other"][name]
        assert tried["box"] == [row["x1"], row["y1"], row["x2"], row["y2"]]
        assert list(Image.open(out / tried["thumbnail"]).size) == tried["size"]


def test_edits_keep_the_live_shape_during_a_trial(live, review):
    [size] = review(live, "--try-size", "a=32x32:free", "--photos", "1")["renditions"]
    assert size["shape"] == "fixed"


def test_a_trial_of_a_setting_on_a_sample(live, review, tmp_path):
    (tmp_path / "new.toml").write_text("[renditions.a]\nwidth = 32\nheight = 32\nquality = 5\n")
    content = review(live, "--try-config", "new.toml", "--photos", "4")
    assert "a random 4 of the 12 cropped photos: size a changed" in content["lines"][1]
    assert content["lines"][2].startswith("0 of 4 crops moved")
    for photo in content["photos"].values():
        assert photo["other"]["a"]["thumbnail"] != photo["live"]["a"]["thumbnail"]
