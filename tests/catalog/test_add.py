"""Photos that are added or taken down between runs, or beside one."""

import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import centre_model
from support.catalogue import SIZES, Catalogue, jpeg, never, pausing
from wellframed import Catalog, WellframedError
from wellframed.cli import main
from wellframed.stages.write import Write
from wellframed.storage.folder import FolderStore


@pytest.fixture
def live(catalogue):
    """Three photos, and a first manifest."""
    catalogue.fill(3)
    catalogue.run(renditions=SIZES)
    with Catalog(catalogue.dest.address) as catalog:
        yield catalog


def files_of(catalogue, word):
    return {path for path in catalogue.files() if f"/{word}-" in path}


def assert_nothing_lost_or_left(catalogue):
    assert set(catalogue.files()) == catalogue.named_files()
    assert not catalogue.files("state/added")


def test_the_next_run_publishes_an_added_photo_without_redoing_it(anywhere, tmp_path):
    anywhere.fill(3)
    anywhere.run(renditions=SIZES, maps=True)
    anywhere.add("new/up.jpg")
    added = Catalog(anywhere.dest.address).add("new/up.jpg").to_pylist()
    written = anywhere.files()
    assert {row["thumbnail"] for row in added} <= set(written)

    summary = anywhere.run(never)
    assert (summary.published, summary.unchanged) == (True, 4)
    assert [anywhere.rows()["new/up.jpg", name] for name in SIZES] == added
    assert anywhere.files() == written
    assert_nothing_lost_or_left(anywhere)

    fresh = Catalogue(anywhere.source.address, tmp_path / "fresh")
    fresh.run(renditions=SIZES, maps=True)
    assert fresh.served() == anywhere.served()


def test_adding_lists_nothing(catalogue, live, monkeypatch):
    catalogue.add("up.jpg")
    monkeypatch.setattr(FolderStore, "list", never)
    assert live.add("up.jpg")["status"].to_pylist() == ["ok", "ok"]


def test_the_files_of_an_added_photo_that_has_gone_are_deleted(catalogue, live):
    catalogue.add("up.jpg")
    live.add("up.jpg")
    catalogue.source.delete(["up.jpg"])
    catalogue.run(never)
    assert not files_of(catalogue, "up")
    assert_nothing_lost_or_left(catalogue)


def test_a_photo_replaced_after_it_was_added_is_cropped_again(catalogue, live):
    catalogue.add("up.jpg")
    first = live.add("up.jpg")["thumbnail"].to_pylist()
    catalogue.add("up.jpg")
    assert catalogue.run(keep_days=0).cropped == 1
    assert not set(first) & set(catalogue.files())
    assert_nothing_lost_or_left(catalogue)


def test_a_photo_added_before_a_change_of_sizes_gets_the_new_ones(catalogue, live):
    catalogue.add("up.jpg")
    live.add("up.jpg")
    catalogue.run(renditions={"a": {"width": 20, "height": 40}}, drop_sizes=("b",), keep_days=0)
    assert catalogue.rows()["up.jpg", "a"]["thumbnail_width"] == 20
    assert_nothing_lost_or_left(catalogue)
    assert live.add("up.jpg")["thumbnail_width"].to_pylist() == [20]


def test_adding_obeys_overrides(editor):
    catalog = Catalog(editor.catalogue.dest.address)
    catalog.add("0001.jpg")
    editor.imports("0001.jpg,a,box,0,0,40,40,")
    assert catalog.add("0001.jpg")["x2"].to_pylist()[0] == 40


def test_a_bad_upload_gives_error_rows_and_keeps_the_last_good_crops(catalogue, live):
    before = catalogue.rows()["0001.jpg", "a"]["thumbnail"]
    catalogue.source.write("0001.jpg", b"<html>")
    assert live.add("0001.jpg")["status"].to_pylist() == ["error", "error"]
    catalogue.run()
    row = catalogue.rows()["0001.jpg", "a"]
    assert (row["thumbnail"], row["flags"]) == (before, ["stale"])


@pytest.mark.parametrize(
    "key",
    ["nowhere.jpg", "../outside.jpg", "{root}/outside.jpg", ".Trash/a.jpg", "drafts/a.jpg", ""],
)
def test_a_key_that_no_run_would_list_is_refused(catalogue, live, tmp_path, key):
    catalogue.run(exclude=["drafts"])
    catalogue.add(".Trash/a.jpg", "drafts/a.jpg")
    (tmp_path / "outside.jpg").write_bytes(jpeg())
    before = catalogue.files()
    with pytest.raises(WellframedError):
        live.add(key.format(root=tmp_path))
    assert catalogue.files() == before


def test_a_photo_waits_for_a_list_that_cannot_know_of_it_yet(catalogue, tmp_path):
    catalogue.add("a.jpg", "up.jpg", "never.jpg")
    listed = tmp_path / "photos" / "list.csv"
    listed.write_text("path,id\na.jpg,1\n")
    catalogue.run(address=str(listed), renditions=SIZES)
    catalog = Catalog(catalogue.dest.address)
    assert catalog.add("up.jpg", id=2)["id"].to_pylist() == ["2", "2"]
    catalog.add("never.jpg")

    catalogue.run(never, str(listed))
    assert len(files_of(catalogue, "up")) == 2 and catalogue.photos() == {"a.jpg"}
    listed.write_text("path,id\na.jpg,1\nup.jpg,2\n")
    catalogue.run(never, str(listed))
    assert catalogue.photos() == {"a.jpg", "up.jpg"}
    assert_nothing_lost_or_left(catalogue)


def test_a_crashing_decoder_costs_only_its_photo(models, tmp_path):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest")
    catalogue.fill(1)
    catalogue.run(renditions=SIZES)
    catalogue.source.write("crash.jpg", jpeg(centre_model.ABORTS))
    with Catalog(catalogue.dest.address) as catalog:
        assert "crash" in catalog.add("crash.jpg")["error"][0].as_py()
        assert catalog.add("0000.jpg")["status"].to_pylist() == ["ok", "ok"]


class Killed(BaseException):
    pass


def test_fifty_adds_beside_a_run_some_killed(anywhere, monkeypatch):
    anywhere.fill(3)
    anywhere.run(renditions=SIZES)
    anywhere.fill(40)
    keys = [f"up{number}.jpg" for number in range(50)]
    chance = random.Random(0)
    writes_left = {key: chance.choice([0, 1, 9, 9]) for key in keys}
    store = type(anywhere.dest)
    write = store.write

    def write_until_killed(self, path, *arguments, **options):
        for key in (key for key in keys if f"/{key.removesuffix('.jpg')}-" in path):
            writes_left[key] -= 1
            if writes_left[key] < 0:
                raise Killed
        return write(self, path, *arguments, **options)

    def upload(key):
        anywhere.add(key)
        try:
            return Catalog(anywhere.dest.address).add(key)
        except Killed:
            return None

    results = []
    with monkeypatch.context() as patch, ThreadPoolExecutor(4) as uploads:
        patch.setattr(store, "write", write_until_killed)
        anywhere.run(pausing(lambda: results.extend(uploads.map(upload, keys))), keep_days=0)
    finished = [rows for rows in results if rows is not None]
    assert 10 < len(finished) < 40
    promised = {path for rows in finished for path in rows["thumbnail"].to_pylist()}
    assert promised <= set(anywhere.files())

    anywhere.source.delete(keys[:10])
    summary = anywhere.run()
    assert summary.cropped == results[10:].count(None) and summary.catalogue_photos == 80
    assert_nothing_lost_or_left(anywhere)


def test_the_command_prints_rows_and_starts_no_ray(tmp_path):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest")
    catalogue.fill(1)
    catalogue.run(renditions=SIZES)
    catalogue.add("up.jpg")
    code = (
        "import sys; from wellframed.cli import main; status = main(sys.argv[1:]);"
        "assert 'ray' not in sys.modules; sys.exit(status)"
    )
    command = [sys.executable, "-c", code, "add", catalogue.dest.address, "gone.jpg", "up.jpg"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2 and "gone.jpg" in result.stderr
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert {row["thumbnail"] for row in rows} == files_of(catalogue, "up") != set()


def test_a_takedown_deletes_every_file_at_once_and_holds(anywhere, capsys):
    anywhere.fill(3)
    anywhere.run(renditions=SIZES, maps=True)
    anywhere.add("0001.jpg")
    anywhere.run()
    anywhere.add("0001.jpg")
    Catalog(anywhere.dest.address).add("0001.jpg")
    files = files_of(anywhere, "0001")
    assert len(files) == 12  # superseded, current and not yet published

    assert main(["takedown", anywhere.dest.address, "0001.jpg"]) == 0
    assert set(capsys.readouterr().out.split()) == files and not files_of(anywhere, "0001")
    for removed in (1, 0):
        summary = anywhere.run(never)
        assert "stay taken down" in summary.text() and summary.removed == removed
        assert anywhere.photos() == {"0000.jpg", "0002.jpg"}
        assert_nothing_lost_or_left(anywhere)


def test_a_takedown_ends_with_other_bytes_or_with_add(catalogue, live):
    live.take_down("0000.jpg", "0001.jpg", "0002.jpg")
    catalogue.source.write("0000.jpg", catalogue.source.read("0000.jpg"))
    catalogue.add("0001.jpg")
    live.add("0002.jpg")
    catalogue.run()
    assert catalogue.photos() == {"0001.jpg", "0002.jpg"}
    assert_nothing_lost_or_left(catalogue)


def test_a_photo_added_again_after_a_takedown_is_served_again(catalogue, live):
    live.take_down("0001.jpg")
    catalogue.run()
    live.add("0001.jpg")
    catalogue.run(never, keep_days=0)
    assert len(files_of(catalogue, "0001")) == 2
    assert_nothing_lost_or_left(catalogue)


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_run_at_work_does_not_bring_a_photo_back(catalogue, live, hurried, is_killed):
    catalogue.fill(40)

    def take_down():
        live.take_down("0000.jpg", "0039.jpg")
        if is_killed:
            raise KeyboardInterrupt

    if is_killed:
        with pytest.raises(KeyboardInterrupt):
            catalogue.run(pausing(take_down))
        catalogue.run()
    else:
        catalogue.run(pausing(take_down))
    assert len(catalogue.photos()) == 38
    assert not files_of(catalogue, "0000") | files_of(catalogue, "0039")


def test_a_rollback_does_not_bring_a_photo_back(catalogue, live):
    first = catalogue.run(never).manifest
    catalogue.run(renditions={"a": {"width": 20, "height": 40}})
    live.take_down("0001.jpg")
    assert main(["manifests", catalogue.dest.address, "--roll-back", first]) == 0
    catalogue.run()
    assert "0001.jpg" not in catalogue.photos() and not files_of(catalogue, "0001")


def test_a_misspelt_key_is_refused_and_the_others_go(catalogue, live, capsys):
    files = files_of(catalogue, "0002")
    assert main(["takedown", catalogue.dest.address, "001.jpg", "0002.jpg"]) == 2
    out, errors = capsys.readouterr()
    assert set(out.split()) == files and "'001.jpg'; the others are down" in errors
    assert not files_of(catalogue, "0002") and len(catalogue.files("state/takedowns")) == 1


@pytest.fixture
def listed(catalogue, tmp_path):
    """Writes SOURCE's list, and runs."""

    def run(*lines, **options):
        if lines:
            (tmp_path / "photos/list.csv").write_text("\n".join(["path,version", *lines]))
        return catalogue.run(address=str(tmp_path / "photos/list.csv"), **options)

    catalogue.add("a.jpg", "b.jpg", "up.jpg")
    run("./a.jpg,1", "./b.jpg,1", renditions=SIZES)
    return run


def test_keys_may_be_typed_as_the_list_spells_them(catalogue, listed):
    catalog = Catalog(catalogue.dest.address)
    with pytest.raises(WellframedError, match="no photo with the key"):
        catalog.take_down(catalogue.source.locate("a.jpg"))
    assert len(catalog.take_down("./a.jpg")) == 2
    assert main(["add", catalogue.dest.address, "./up.jpg", "--version", "1"]) == 0
    assert listed("./a.jpg,1", "./b.jpg,1", "./up.jpg,1").cropped == 0
    assert catalogue.photos() == {"b.jpg", "up.jpg"}


def test_a_takedown_outlasts_a_listing_that_lacks_the_photo(catalogue, listed):
    Catalog(catalogue.dest.address).take_down("a.jpg")
    listed("b.jpg,1")
    listed("a.jpg,1", "b.jpg,1")
    assert catalogue.photos() == {"b.jpg"}
    catalogue.source.delete(["a.jpg"])
    listed("b.jpg,1")
    assert not catalogue.files("state/takedowns")


def test_an_added_replacement_waits_for_its_list(catalogue, listed):
    catalogue.add("a.jpg")
    added = Catalog(catalogue.dest.address).add("a.jpg", version="2")["thumbnail"].to_pylist()
    listed(keep_days=0)
    assert set(added) <= set(catalogue.files())
    assert listed("a.jpg,2", "b.jpg,1").cropped == 0 and set(added) <= catalogue.named_files()


def test_a_takedown_wins_over_an_add_under_way(catalogue, live, monkeypatch):
    store = Write.store

    def take_down_first(self, files):
        live.take_down("0001.jpg")
        store(self, files)

    with monkeypatch.context() as patch, pytest.raises(WellframedError, match="was taken down"):
        patch.setattr(Write, "store", take_down_first)
        live.add("0001.jpg")
    assert not files_of(catalogue, "0001")
    catalogue.run()
    assert "0001.jpg" not in catalogue.photos()


def test_a_takedown_repeated_while_source_is_away_still_holds(catalogue, live, tmp_path):
    live.take_down("0001.jpg")
    catalogue.run()
    away = (tmp_path / "photos").rename(tmp_path / "away")
    live.take_down("0001.jpg")
    away.rename(tmp_path / "photos")
    catalogue.run()
    assert "0001.jpg" not in catalogue.photos()


def test_rows_whose_files_were_taken_down_are_never_trusted_again(catalogue, live):
    live.take_down("0001.jpg")
    Catalog(catalogue.dest.address, render=False).add("0001.jpg")
    assert catalogue.run().cropped == 1
    assert_nothing_lost_or_left(catalogue)


def test_a_catalogue_of_boxes_gets_no_thumbnails(catalogue):
    catalogue.fill(2)
    catalogue.run(renditions=SIZES, render=False)
    assert Catalog(catalogue.dest.address).add("0001.jpg")["thumbnail"].null_count == 2


def test_an_add_without_thumbnails_costs_a_photo_none(catalogue, live):
    Catalog(catalogue.dest.address, render=False).add("0001.jpg")
    catalogue.run(render=False)
    assert len(catalogue.named_files()) == 6


def test_an_added_replacement_under_a_stable_name_is_no_damage(catalogue, live):
    catalogue.run(stable_names=True)
    catalogue.add("0001.jpg")
    live.add("0001.jpg")
    assert main(["verify", catalogue.dest.address]) == 0
