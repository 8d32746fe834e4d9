import io
import shutil

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base as Tag

from support.catalogue import SIZES, Catalogue, jpeg
from wellframed.cli import main


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pictures_of(photo):
    thumbnails = [crop["thumbnail"] for crop in photo["live"].values()]
    return [photo["preview"], *thumbnails]


def test_shows_the_manifest_and_leaves_dest_alone(quick, tmp_path, dest_address, review, out):
    catalogue = Catalogue(tmp_path / "photos", dest_address)
    catalogue.fill(9)
    catalogue.run(renditions=SIZES)
    before = catalogue.files("")
    content = review(catalogue)
    assert catalogue.files("") == before
    assert content["lines"][1].startswith("Every photo")
    for (key, name), row in catalogue.rows().items():
        photo = content["photos"][key]
        crop = photo["live"][name]
        assert crop["box"] == [row["x1"], row["y1"], row["x2"], row["y2"]]
        served = Image.open(io.BytesIO(catalogue.dest.read(row["thumbnail"])))
        shown = Image.open(out / crop["thumbnail"])
        assert np.abs(np.asarray(served, int) - np.asarray(shown)).mean() < 4
        assert Image.open(out / photo["preview"]).size == (120, 90)
        assert (out / photo["heatmap"]).is_file()


def test_pictures_are_upright_and_carry_no_metadata(tmp_path, review, out):
    """With the real model, in its own process."""
    exif = Image.Exif()
    exif.update({Tag.Orientation: 6, Tag.Artist: "a secret name", Tag.Make: "a secret camera"})
    (tmp_path / "photos").mkdir()
    photo = Image.open(io.BytesIO(jpeg()))
    photo.save(tmp_path / "photos" / "a.jpg", exif=exif, comment="a secret remark")
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest")
    catalogue.run(renditions=SIZES)
    assert b"secret" in catalogue.dest.read(catalogue.rows()["a.jpg", "a"]["thumbnail"])

    shown = review(catalogue)["photos"]["a.jpg"]
    assert Image.open(out / shown["preview"]).size == (90, 120)
    for name in [*pictures_of(shown), shown["heatmap"]]:
        assert [marker for marker, _ in Image.open(out / name).applist] == ["APP0"]
    assert not any(b"secret" in data for data in files_in(out).values())


def test_heatmaps_come_from_dest_if_it_has_them(catalogue, review):
    catalogue.add("a.jpg")
    catalogue.run(renditions=SIZES)
    assert review(catalogue, "--no-heatmaps")["photos"]["a.jpg"]["heatmap"] is None
    catalogue.run(maps=True)
    assert review(catalogue, "--no-heatmaps")["photos"]["a.jpg"]["heatmap"]


def test_originals_that_are_gone_changed_or_corrupt(catalogue, review):
    catalogue.add("fine.jpg", "gone.jpg", "changed.jpg", "corrupt.jpg")
    catalogue.run(renditions=SIZES)
    catalogue.source.delete(["gone.jpg"])
    catalogue.add("changed.jpg")
    catalogue.source.write("corrupt.jpg", jpeg()[:300])
    catalogue.dest.delete([catalogue.rows()["fine.jpg", "a"]["thumbnail"]])
    catalogue.dest.write(catalogue.rows()["fine.jpg", "b"]["thumbnail"], b"damaged")

    content = review(catalogue)
    assert content["notes"] == ["No preview of 3 photos: gone, changed or unreadable."]
    preview, *thumbnails = pictures_of(content["photos"]["fine.jpg"])
    assert preview and thumbnails == [None, None]
    for key, word in [("gone.jpg", "gone"), ("changed.jpg", "changed"), ("corrupt.jpg", "changed")]:
        preview, *thumbnails = pictures_of(content["photos"][key])
        assert preview is None and all(thumbnails) and word in content["photos"][key]["problem"]


def test_source_that_has_moved(catalogue, review, tmp_path):
    catalogue.add("a.jpg")
    catalogue.run(renditions=SIZES)
    shutil.move(tmp_path / "photos", tmp_path / "mounted")
    content = review(catalogue)
    assert content["photos"]["a.jpg"]["preview"] is None and "--source" in content["notes"][0]
    assert review(catalogue, "--source", "mounted")["photos"]["a.jpg"]["preview"]


def test_errors_are_grouped_by_cause(catalogue, review):
    catalogue.add("good.jpg")
    for number in range(30):
        catalogue.source.write(f"odd{number}.jpg", f"junk {number}".encode())
    for number in range(3):
        catalogue.source.write(f"large{number}.jpg", jpeg(300 + number, 200))
    catalogue.run(renditions=SIZES, limits={"max_pixels": 20_000})
    content = review(catalogue)
    odd, large = content["failures"]
    assert (odd["text"], odd["photos"]) == ("not an image of a supported format", 30)
    assert len(odd["examples"]) == 25
    assert large["photos"] == 3 and "301x200" in large["examples"][1]["error"]
    assert list(content["photos"]) == ["good.jpg"] and "33 failed" in content["lines"][0]


def test_catalogue_of_failures_only(catalogue, review):
    catalogue.source.write("empty.jpg", b"")
    catalogue.run(renditions=SIZES)
    content = review(catalogue)
    assert not content["photos"] and content["failures"][0]["text"] == "the file is empty"


def test_large_catalogue_is_sampled(catalogue, review, tmp_path):
    catalogue.fill(30)
    wide = {f"{number:04d}-wide.jpg" for number in range(0, 30, 3)}
    for key in wide:
        catalogue.source.write(key, jpeg(300, 90))  # so that its crop loses the most
    (tmp_path / "mine.csv").write_text("key,action\n0007.jpg,whole\n")
    catalogue.run(renditions={"a": SIZES["a"]}, render=False, overrides="mine.csv")
    catalogue.source.write("0029.jpg", b"")  # one stale photo among many risky ones
    catalogue.run(render=False)

    content = review(catalogue, "--photos", "9")
    keys = set(content["photos"])
    assert len(keys) == 9 and {"0029.jpg", "0007.jpg"} < keys and len(keys & wide) >= 5
    assert "9 of the 40 cropped photos: 6 of the riskiest, 1 with overrides" in content["lines"][1]
    assert content["reasons"]["stale"]["photos"] == 1
    assert set(review(catalogue, "--photos", "9")["photos"]) == keys
    assert set(review(catalogue, "--key", "WIDE")["photos"]) == wide


def test_the_history_of_overrides_names_no_other_photo(catalogue, review, tmp_path, out):
    catalogue.add("shown.jpg", "secret.jpg")
    (tmp_path / "mine.csv").write_text("key,action\nsecret.jpg,whole\n")
    catalogue.run(renditions=SIZES, overrides="mine.csv")
    [[(_, override)]] = review(catalogue, "--key", "shown")["history"]["revisions"].values()
    assert override == "whole" and "secret" not in (out / "index.html").read_text()


def test_a_taken_down_photo_leaves_the_report_and_other_files_stay(catalogue, review, out):
    catalogue.add("stays.jpg", "goes.jpg")
    catalogue.run(renditions=SIZES)
    gone = [out / name for name in pictures_of(review(catalogue)["photos"]["goes.jpg"])]
    mine = [out / "notes.txt", out / "pictures" / "0123456789abcdef.jpg"]
    for path in mine:
        path.write_text("mine")
    catalogue.source.delete(["goes.jpg"])
    catalogue.run()
    for options in ([], ["--compare"]):
        review(catalogue, *options)
        assert not any(path.exists() for path in gone)
        assert not any(b"goes.jpg" in data for data in files_in(out).values())
    assert all(path.read_text() == "mine" for path in mine)


def test_an_interrupted_reports_pictures_are_deleted_by_the_next(catalogue, review, out):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    catalogue.add("stays.jpg", "goes.jpg")
    catalogue.run(renditions=SIZES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wellframed.review.report.write_page", interrupt)
        assert main(["review", "dest", "--out", "report", "--no-heatmaps"]) == 130
    assert len(files_in(out / "pictures")) == 6
    shown = review(catalogue, "--key", "stays", "--no-heatmaps")["photos"]["stays.jpg"]
    assert set(files_in(out / "pictures")) == {out / name for name in pictures_of(shown)}


@pytest.mark.parametrize("after_a_report", [False, True])
def test_anothers_page_is_not_overwritten(catalogue, review, out, capsys, after_a_report):
    catalogue.add("a.jpg")
    catalogue.run(renditions=SIZES)
    out.mkdir()
    if after_a_report:
        review(catalogue)
    (out / "index.html").write_text("my site")
    before = files_in(out)
    assert main(["review", "dest", "--out", "report"]) == 2
    assert "index.html" in capsys.readouterr().err and files_in(out) == before


@pytest.mark.parametrize("where", [".", "dest", "dest/thumbnails", "photos"])
def test_default_folder_is_outside_dest_and_source(catalogue, tmp_path, monkeypatch, capsys, where):
    catalogue.add("a.jpg")
    catalogue.run(renditions=SIZES)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / where)
    assert main(["review", catalogue.dest.address]) == 0
    page = tmp_path / ("." if where == "." else "home") / "wellframed-review" / "index.html"
    assert list(tmp_path.rglob("index.html")) == [page]
    assert capsys.readouterr().out.endswith(f"Report: {page}\n")


def test_a_folder_named_in_dest_gets_a_warning(catalogue, capsys):
    catalogue.add("a.jpg")
    catalogue.run(renditions=SIZES)
    assert main(["review", "dest", "--out", "dest/review"]) == 0
    assert "do not serve it" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("photos", "holds no manifest"),
        ("dest --out photos/review", "inside SOURCE"),
        ("dest --out s3://bucket/review", "local folder"),
        ("dest --out dest/current.json", "current.json"),
        ("dest --photos 0", "from 1 to 2,000"),
        ("dest --photos 2001", "from 1 to 2,000"),
        ("dest --key zebra", "no key contains 'zebra'"),
        ("dest --source nowhere", "nowhere"),
        ("dest --compare", "keeps no earlier manifest"),
        ("dest --compare 20200101T000000000Z-abcdef", "keeps no manifest 2020"),
        ("dest --compare --try-model gbvs", "leave out --compare"),
        ("dest --try-size big", "NAME=WxH"),
    ],
)
def test_refusals_write_nothing(catalogue, tmp_path, capsys, words, message):
    catalogue.add("a.jpg")
    catalogue.run(renditions=SIZES)
    before = files_in(tmp_path)
    assert main(["review", *words.split()]) == 2
    assert message in capsys.readouterr().err and files_in(tmp_path) == before


def test_an_urgent_takedown_leaves_the_report_before_the_next_run(catalogue, review):
    catalogue.add("stays.jpg", "goes.jpg")
    for model in ("gbvs", "default"):
        catalogue.run(renditions=SIZES, model=model)
    assert main(["takedown", catalogue.dest.address, "goes.jpg"]) == 0
    for options in ([], ["--compare"]):
        assert list(review(catalogue, *options)["photos"]) == ["stays.jpg"]
