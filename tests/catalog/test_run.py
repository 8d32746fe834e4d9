"""What a first run writes, and what later runs do and leave alone."""

import io
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from support.catalogue import SIZES, Catalogue, NotIsolated, jpeg, never
from support.centre_model import CentreSpec
from wellframed import WellframedError
from wellframed.sources import Source
from wellframed.storage import Unavailable

BOX = ("x1", "y1", "x2", "y2")


def picture(catalogue, path):
    return Image.open(io.BytesIO(catalogue.dest.read(path)))


def test_first_run_makes_the_default_sizes(anywhere):
    anywhere.add("x/one.jpg", "two.jpg")
    summary = anywhere.run()
    rows = anywhere.rows()
    assert (summary.cropped, summary.thumbnails_written, len(rows)) == (2, 6, 6)
    for name, size in {"square": (320, 320), "wide": (640, 360), "tall": (480, 600)}.items():
        assert picture(anywhere, rows["two.jpg", name]["thumbnail"]).size == size
    row = rows["x/one.jpg", "square"]
    assert [row[name] for name in ("width", "height", *BOX)] == [120, 90, 15, 0, 105, 90]
    assert (row["status"], row["error"], row["model"]) == ("ok", None, "centre-1")
    assert row["people"] == [{"box": [0, 0, 9, 9], "head": [1, 2, 3, 4], "confidence": 0.75}]
    assert row["subjects"] == [{"box": [0, 0, 9, 9], "share": 1.0}]
    assert row["version"] == anywhere.source.stat("x/one.jpg").version
    assert set(anywhere.files()) == anywhere.named_files()
    assert json.loads(anywhere.dest.read(f"runs/{summary.run}.json"))["cropped"] == 2


def test_thumbnails_in_a_bucket_have_their_headers(quick, minio, bucket):
    catalogue = Catalogue(f"{bucket}/in", f"{bucket}/out")
    catalogue.add("one.jpg")
    catalogue.run(renditions={"a": {**SIZES["a"], "format": "webp"}})
    [path] = catalogue.named_files()
    head = minio.client.head_object(Bucket=bucket.removeprefix("s3://"), Key=f"out/{path}")
    assert head["ContentType"] == "image/webp"
    assert head["CacheControl"] == "max-age=31536000, immutable"


def test_maps_lie_beside_the_thumbnails_and_can_be_added_later(catalogue):
    catalogue.fill(2)
    catalogue.run(renditions=SIZES)
    thumbnails = catalogue.files()
    catalogue.run(maps=True)
    row = catalogue.rows()["0000.jpg", "b"]
    assert picture(catalogue, row["saliency_map"]).getextrema() == (0, 255)
    assert row["heatmap"].startswith("maps/") and len(catalogue.files("maps")) == 4
    assert catalogue.files("thumbnails") == thumbnails
    catalogue.run(never)


def test_quiet_night_reads_no_photo_and_writes_no_manifest(anywhere, monkeypatch):
    anywhere.fill(9)
    anywhere.source.write("bad.jpg", b"<html>")
    anywhere.run(renditions=SIZES)
    before = anywhere.files("thumbnails", "manifests"), anywhere.dest.stat("current.json")
    monkeypatch.setattr(Source, "read", never)
    summary = anywhere.run(never)
    assert (summary.unchanged, summary.published, summary.catalogue_errors) == (10, False, 1)
    assert (anywhere.files("thumbnails", "manifests"), anywhere.dest.stat("current.json")) == before


def test_only_new_and_replaced_photos_are_done(catalogue):
    catalogue.fill(12)
    catalogue.run(renditions=SIZES)
    before, files = catalogue.rows(), catalogue.files()
    catalogue.add("0003.jpg", "0007b.jpg")
    os.utime(catalogue.source.locate("0009.jpg"), (1, 1))
    summary = catalogue.run()
    after = catalogue.rows()
    assert (summary.cropped, summary.same_bytes, summary.unchanged) == (2, 1, 10)
    changed = {key for key, name in after if after[key, name] != before.get((key, name))}
    assert changed == {"0003.jpg", "0007b.jpg", "0009.jpg"}
    assert after["0003.jpg", "a"]["thumbnail"] != before["0003.jpg", "a"]["thumbnail"]
    assert after["0009.jpg", "a"]["thumbnail"] == before["0009.jpg", "a"]["thumbnail"]
    assert files.items() <= catalogue.files().items()
    catalogue.run(never)


def test_new_size_makes_only_that_size_and_drops_none(catalogue):
    catalogue.fill(3)
    catalogue.run(renditions=SIZES)
    before = catalogue.rows()
    assert catalogue.run(renditions={"c": {"width": 20, "height": 30}}).thumbnails_written == 3
    assert before.items() <= catalogue.rows().items() and len(catalogue.rows()) == 9


def test_new_format_renders_from_the_stored_box(catalogue, models, monkeypatch):
    catalogue.fill(3)
    catalogue.run(renditions=SIZES)
    before = catalogue.rows()["0001.jpg", "a"]
    monkeypatch.setattr(CentreSpec, "decide", never)
    summary = catalogue.run(renditions={"a": {**SIZES["a"], "format": "png"}})
    after = catalogue.rows()["0001.jpg", "a"]
    assert summary.thumbnails_written == 3
    assert [after[edge] for edge in BOX] == [before[edge] for edge in BOX]
    assert picture(catalogue, after["thumbnail"]).format == "PNG"
    catalogue.run(never, renditions=SIZES)  # naming the size alone keeps its format


def test_newly_named_model_decides_again_and_is_remembered(catalogue):
    catalogue.fill(5)
    catalogue.run(renditions=SIZES)
    assert catalogue.run(model="gbvs").cropped == 5
    catalogue.run(never)
    assert {(row["model"], row["x1"]) for row in catalogue.rows().values()} == {("corner-1", 0)}


@pytest.mark.parametrize(
    ("trial", "words"),
    [
        ({"model": "gbvs"}, "crops chosen again by corner-1"),
        ({"renditions": {"a": SIZES["b"]}}, "size a changed"),
        ({"renditions": {"c": SIZES["b"]}}, "size c added"),
        ({"drop_sizes": ("b",)}, "size b dropped"),
        ({"render_again": True}, "thumbnails rendered again"),
        ({"maps": True}, "maps turned on"),
    ],
)
def test_a_change_is_reported_and_no_trial_binds_the_other_photos(catalogue, trial, words):
    catalogue.fill(3)
    catalogue.run(renditions=SIZES)
    with pytest.raises(WellframedError, match=f"{words}.*another DEST"):
        catalogue.run(never, limit=2, **trial)
    assert "Changes" not in catalogue.run(never).text()
    for dry_run in (True, False):
        assert f"Changes: {words}." in catalogue.run(dry_run=dry_run, **trial).text()


def test_trials_in_a_new_dest_can_be_repeated_and_then_run_in_full(catalogue, models):
    catalogue.fill(5)
    catalogue.run(limit=2, renditions=SIZES)
    assert catalogue.run(limit=2, renditions={"a": SIZES["b"], "c": SIZES["a"]}).cropped == 2
    assert catalogue.run().cropped == 3
    models["default"] = CentreSpec("centre-2")
    assert catalogue.run(never, limit=2).unchanged == 2


def test_upgrade_moves_no_crop_until_told(catalogue, models):
    catalogue.fill(3)
    catalogue.run(renditions=SIZES, model="default")
    models["default"] = CentreSpec("centre-2", corner=True)
    assert not catalogue.run(never, model="default").published
    catalogue.add("new.jpg")
    assert catalogue.run().cropped == 1
    assert catalogue.rows()["new.jpg", "a"]["model"] == "centre-2"
    assert catalogue.run(decide_again=True).cropped == 3
    assert {row["model"] for row in catalogue.rows().values()} == {"centre-2"}


def test_dropping_a_size_is_explicit(catalogue):
    catalogue.fill(3)
    catalogue.run(renditions=SIZES)
    files = catalogue.files()
    for sizes, message in [(("z",), "no size 'z'"), (("a", "b"), "every size")]:
        with pytest.raises(WellframedError, match=message):
            catalogue.run(never, drop_sizes=sizes)
    catalogue.run(never, drop_sizes=("b",))
    assert {name for _, name in catalogue.rows()} == {"a"}
    assert catalogue.files() == files  # for the earlier manifest


def test_no_render_gives_boxes_that_a_later_run_renders(catalogue, monkeypatch):
    catalogue.fill(3)
    catalogue.run(renditions=SIZES, render=False)
    assert not catalogue.files() and catalogue.rows()["0000.jpg", "a"]["x2"] == 105
    catalogue.run(never, render=False)
    monkeypatch.setattr(CentreSpec, "decide", never)
    assert catalogue.run().thumbnails_written == 6
    assert not catalogue.run(never, render=False).published


def test_no_render_never_costs_a_live_thumbnail(catalogue):
    def refused(**options):
        with pytest.raises(WellframedError, match="leave out --no-render"):
            catalogue.run(never, render=False, **options)

    catalogue.fill(3)
    catalogue.run(renditions=SIZES)
    live = catalogue.named_files()
    refused(model="gbvs")
    refused(renditions={"a": SIZES["b"]})
    for _ in range(2):  # new, then replaced while it has no thumbnail
        catalogue.add("new.jpg")
        assert catalogue.run(render=False).cropped == 1
    assert catalogue.run(render=False, renditions={"c": SIZES["a"]}).cropped == 4
    assert catalogue.named_files() == live
    catalogue.add("0000.jpg")
    refused()
    catalogue.run()
    catalogue.source.write("0000.jpg", b"broken")
    catalogue.run()  # it is now stale, under its new version
    refused(renditions={"d": SIZES["a"]})


def test_render_again_restores_lost_thumbnails(catalogue):
    catalogue.fill(2)
    catalogue.run(renditions=SIZES)
    catalogue.dest.delete(catalogue.files())
    catalogue.run(render_again=True)
    catalogue.assert_whole()
    catalogue.run(never)


def test_stable_names_outlive_a_replacement(catalogue):
    catalogue.fill(1)
    catalogue.run(renditions=SIZES, stable_names=True, keep_days=0)
    before = {path: catalogue.dest.read(path) for path in catalogue.files()}
    catalogue.fill(1)
    catalogue.run()
    assert set(catalogue.files()) == set(before) == catalogue.named_files()
    assert all(catalogue.dest.read(path) != data for path, data in before.items())


def test_photo_that_fails_tonight_keeps_its_row_as_stale(catalogue):
    catalogue.fill(2)
    good = catalogue.source.read("0000.jpg")
    catalogue.run(renditions=SIZES, keep_days=0)
    before = catalogue.rows()["0000.jpg", "a"]
    catalogue.source.write("0000.jpg", b"")
    assert catalogue.run().failed == 1
    stale = catalogue.rows()["0000.jpg", "a"]
    assert (stale["status"], stale["flags"]) == ("ok", ["stale"]) and "empty" in stale["error"]
    assert stale["thumbnail"] == before["thumbnail"]
    catalogue.assert_whole()
    catalogue.run(never)
    assert catalogue.run(retry_errors=True).failed == 1
    catalogue.source.write("0000.jpg", good)
    assert catalogue.run().thumbnails_written == 0
    assert catalogue.rows()["0000.jpg", "a"] | {"version": None} == before | {"version": None}


def test_transient_fault_is_tried_again_next_run(catalogue, monkeypatch):
    def down(source, key):
        raise Unavailable("no answer")

    catalogue.fill(2)
    with monkeypatch.context() as patch:
        patch.setattr(Source, "read", down)
        assert catalogue.run(renditions=SIZES).too_many_errors
        assert {row["error_kind"] for row in catalogue.rows().values()} == {"passing"}
        assert not catalogue.run().published
        catalogue.fill(200)
        with pytest.raises(WellframedError, match="SOURCE stopped answering"):
            catalogue.run()
    assert catalogue.run(limit=2).cropped == 2


def test_byte_limit_is_refused_from_the_listing_until_it_is_raised(catalogue, monkeypatch):
    catalogue.fill(1)
    with monkeypatch.context() as patch:
        patch.setattr(Source, "read", never)
        catalogue.run(renditions=SIZES, limits={"max_bytes": 100})
    assert "limits.max_bytes" in catalogue.rows()["0000.jpg", "a"]["error"]
    assert catalogue.run(limits={"max_bytes": 10**6}).cropped == 1


def test_the_fraction_of_errors_decides_the_exit_status(catalogue):
    catalogue.fill(3)
    catalogue.source.write("bad.jpg", b"<html>")
    assert catalogue.run(renditions=SIZES, max_error_share=0.2).too_many_errors
    assert not catalogue.run(max_error_share=0.25).too_many_errors
    assert catalogue.run().too_many_errors  # the share was for that run alone


def test_a_bad_night_is_noticed_in_a_large_catalogue(catalogue):
    catalogue.fill(12)
    catalogue.run(renditions={"a": SIZES["a"]})
    for number in range(11):
        catalogue.source.write(f"bad{number}.jpg", b"<html>")
    assert catalogue.run(max_error_share=0.5).too_many_errors
    assert not catalogue.run(max_error_share=0.5, retry_errors=True).too_many_errors


@pytest.mark.parametrize("interrupted", [False, True])
def test_lost_pointer_is_not_taken_for_a_new_dest(catalogue, interrupted):
    catalogue.fill(1)
    manifest = catalogue.run(renditions=SIZES).manifest
    if interrupted:
        catalogue.interrupt(model="gbvs")
    catalogue.dest.delete(["current.json"])
    with pytest.raises(WellframedError, match=r"current\.json is missing.*--repair"):
        catalogue.run(never)
    catalogue.dest.write("current.json", catalogue.dest.read(f"manifests/{manifest}/manifest.json"))
    assert catalogue.run(never).unchanged == 1


def test_swapped_source_and_dest_write_nothing_among_the_photos(anywhere):
    anywhere.fill(1)
    anywhere.source.write("current.json", b'{"album": "theirs"}')
    anywhere.run(renditions=SIZES)
    with pytest.raises(WellframedError, match="name the photos first"):
        Catalogue(anywhere.dest.address, anywhere.source.address).run(never)
    assert {path.name for path in Path(anywhere.source.address).iterdir()} == {
        "0000.jpg",
        "current.json",
    }


def test_dry_run_counts_and_writes_nothing(catalogue):
    catalogue.fill(6)
    assert catalogue.run(never, dry_run=True).plan.new == 6
    assert not Path(catalogue.dest.address).exists()
    catalogue.run(renditions=SIZES)
    catalogue.add("0000.jpg", "new.jpg")
    catalogue.source.delete(["0001.jpg"])
    before = catalogue.files("")
    summary = catalogue.run(never, dry_run=True)
    assert "1 new, 1 replaced, 0 to do again, 4 unchanged" in summary.text()
    assert summary.removed == 1 and catalogue.files("") == before


def test_odd_keys_and_other_files(quick, dest_address):
    catalogue = Catalogue(dest_address, f"{dest_address}/crops")
    keys = [
        "a b+c#d%20e?.jpg",
        "日本/写真.JPG",
        "x.jpg",
        "x.png",
        "l" * 240 + ".jpg",
        "x..jpg/é.jpg",
    ]
    catalogue.add(*keys, ".DS_Store", "._x.jpg", "x.xmp", "x.CR2")
    summary = catalogue.run(renditions=SIZES)
    assert (summary.cropped, summary.skipped, summary.unsupported) == (6, 3, 1)
    assert catalogue.photos() == set(keys) and len(catalogue.files()) == 12
    assert catalogue.run(never).photos == 6  # DEST, inside SOURCE, is not input


def test_list_brings_its_ids_and_versions(catalogue, tmp_path):
    catalogue.add("one.jpg", "two.jpg")
    listed = tmp_path / "photos" / "list.csv"

    def run(*lines, start=None):
        listed.write_text("\r\n".join(["\ufeffID;Path;Version", *lines]))
        return catalogue.run(start, str(listed), renditions=SIZES)

    summary = run("007;one.jpg;1", "=1+1;two.jpg;1", "9;missing.jpg;1")
    assert (summary.cropped, summary.failed) == (2, 1)
    assert {row["id"] for row in catalogue.rows().values()} == {"007", "=1+1", "9"}
    run("008;one.jpg;1", "=1+1;two.jpg;1", start=never)
    assert {row["id"] for row in catalogue.rows().values()} == {"008", "=1+1"}
    catalogue.source.write("two.jpg", jpeg())
    assert run("008;one.jpg;1", "=1+1;two.jpg;2").cropped == 1


def test_list_of_paths_alone_and_its_remembered_column(catalogue):
    catalogue.fill(2)
    catalogue.source.write("list.csv", b"file\n0000.jpg\n0001.jpg\n")
    listed = catalogue.source.locate("list.csv")
    catalogue.run(address=listed, renditions=SIZES, columns={"path": "file"})
    assert not catalogue.run(never, listed).published


def test_one_photo_as_source(catalogue):
    catalogue.fill(2)
    catalogue.run(address=catalogue.source.locate("0001.jpg"), renditions=SIZES)
    assert catalogue.photos() == {"0001.jpg"}


def test_more_than_a_page_of_keys_in_a_bucket(models, bucket, monkeypatch):
    monkeypatch.setattr("wellframed.stages.isolated.Isolated", NotIsolated)
    catalogue = Catalogue(f"{bucket}/in", f"{bucket}/out")
    with ThreadPoolExecutor(8) as writers:
        list(writers.map(catalogue.add, (f"{number}.jpg" for number in range(1050))))
    assert catalogue.run(renditions={"a": SIZES["a"]}).cropped == 1050
    assert catalogue.run(never).unchanged == 1050
    catalogue.source.delete(f"{number}.jpg" for number in range(1010))
    assert catalogue.run(never, allow_removals=True).files_deleted == 1010
    assert len(catalogue.files()) == 40


@pytest.mark.parametrize(("key", "noted"), [("photos/0001.jpg", True), ("0001.jpg", False)])
def test_table_of_people_that_matches_no_photo_is_noted(tmp_path, key, noted):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest")
    catalogue.fill(2)
    table = tmp_path / "people.csv"
    table.write_text(f"key,x1,y1,x2,y2\n{key},0,0,9,9\n")
    assert ("has no effect" in catalogue.run(dry_run=True, people=str(table)).text()) == noted


def test_an_upgrade_moves_no_crop_of_gbvs_with_a_share(catalogue, models):
    catalogue.fill(3)
    models["gbvs:0.9"] = CentreSpec("first")
    catalogue.run(renditions=SIZES, model="gbvs:0.9")
    models["gbvs:0.9"] = CentreSpec("upgraded", corner=True)
    assert catalogue.run().unchanged == 3
