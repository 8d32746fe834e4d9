"""What is deleted, and above all what is not."""

import random

import pytest

from support.catalogue import SIZES, jpeg
from wellframed import WellframedError
from wellframed.manifest.rollback import roll_back
from wellframed.manifest.snapshot import read_current, read_history
from wellframed.sources.stored import FolderSource
from wellframed.storage import Unavailable


def kept(catalogue):
    return [record.id for record in read_history(catalogue.dest, read_current(catalogue.dest)[0])]


def test_takedown_removes_every_file_the_photo_ever_had(anywhere):
    anywhere.fill(6)
    anywhere.run(renditions=SIZES, maps=True)
    anywhere.add("0002.jpg", "0003.jpg")
    anywhere.run()
    anywhere.run(drop_sizes=("b",))
    before = set(anywhere.files())
    anywhere.source.delete(["0002.jpg"])
    summary = anywhere.run()
    assert (summary.removed, summary.files_deleted) == (1, 8)
    assert "0002.jpg" not in anywhere.photos()
    assert set(anywhere.files()) == {path for path in before if "/0002-" not in path}


def test_files_that_the_job_did_not_write_stay(anywhere, wait):
    anywhere.fill(3)
    first = anywhere.run(renditions=SIZES).manifest
    lookalike = anywhere.rows()["0000.jpg", "a"]["thumbnail"][:-16] + "0123456789ab.jpg"
    theirs = {lookalike, "thumbnails/logo.png", "maps/world.png", f"manifests/{first}/notes.txt"}
    theirs |= {"runs/marathon.json", "state/claims/mine.parquet", "state/journal/diary.parquet"}
    for path in theirs:
        anywhere.dest.write(path, b"theirs")
    anywhere.source.delete(["0000.jpg"])
    anywhere.run()
    wait(99)
    anywhere.run()
    assert theirs <= set(anywhere.files(""))


@pytest.mark.parametrize("left", [0, 1, 13])
def test_shrunken_listing_changes_nothing_until_allowed(catalogue, left):
    catalogue.fill(20)
    catalogue.run(renditions=SIZES)
    before = catalogue.rows(), catalogue.files()
    catalogue.source.write("notes.txt", b"")
    catalogue.source.delete(f"{number:04d}.jpg" for number in range(left, 20))
    assert "would refuse" in catalogue.run(dry_run=True).text()
    with pytest.raises(WellframedError, match="--allow-removals"):
        catalogue.run()
    assert (catalogue.rows(), catalogue.files()) == before
    catalogue.run(allow_removals=True)
    assert len(catalogue.photos()) == left and len(catalogue.files()) == 2 * left
    assert not catalogue.run().published


def test_removals_are_also_capped_by_number_and_no_cap_is_remembered(catalogue):
    catalogue.fill(20)
    catalogue.run(renditions=SIZES)
    catalogue.source.delete(["0000.jpg", "0001.jpg"])
    with pytest.raises(WellframedError, match="--allow-removals"):
        catalogue.run(max_removed_photos=1)
    assert catalogue.run(max_removed_photos=2, max_removed_share=1).removed == 2
    catalogue.source.delete(["0002.jpg", "0003.jpg", "0004.jpg"])
    assert catalogue.run().removed == 3
    catalogue.source.delete(f"{number:04d}.jpg" for number in range(5, 15))
    with pytest.raises(WellframedError, match="--allow-removals"):
        catalogue.run()


@pytest.mark.parametrize("name", ["2024", "2024.06", "St. Ives", "nas.local"])
def test_unmounted_disk_is_no_takedown(catalogue, tmp_path, name):
    catalogue.fill(2)
    (tmp_path / "disk").mkdir()
    (tmp_path / "disk/one.jpg").write_bytes(jpeg())
    (tmp_path / "photos" / name).symlink_to(tmp_path / "disk")
    catalogue.run(renditions=SIZES)
    (tmp_path / "disk").rename(tmp_path / "unmounted")
    with pytest.raises(WellframedError, match="link to nothing"):
        catalogue.run()
    assert len(catalogue.files()) == 6


def test_failed_listing_changes_nothing(catalogue, monkeypatch):
    catalogue.fill(10)
    catalogue.run(renditions=SIZES)
    before, whole = catalogue.rows(), FolderSource._files

    def broken(source, counts):
        yield next(whole(source, counts)).slice(1)
        raise Unavailable("the second page failed")

    monkeypatch.setattr(FolderSource, "_files", broken)
    with pytest.raises(Unavailable):
        catalogue.run(allow_removals=True)
    assert catalogue.rows() == before
    catalogue.assert_whole()


def test_limit_removes_nothing(catalogue):
    catalogue.fill(10)
    catalogue.run(renditions=SIZES, keep_days=0)
    catalogue.source.delete(["0000.jpg"])
    catalogue.add(*(f"{number:04d}.jpg" for number in range(1, 10)))
    assert catalogue.run(limit=2, allow_removals=True).cropped == 2
    assert len(catalogue.rows()) == len(catalogue.files()) == 20


def test_another_source_is_refused_until_named_as_a_move(catalogue, tmp_path):
    catalogue.fill(4)
    catalogue.run(renditions=SIZES)
    files = catalogue.files()
    moved = str((tmp_path / "photos").rename(tmp_path / "moved"))
    with pytest.raises(WellframedError, match="--new-source"):
        catalogue.run(address=moved)
    catalogue.run(address=moved, new_source=True)
    assert catalogue.run(address=moved).unchanged == 4 and catalogue.files() == files


def test_time_runs_from_when_a_manifest_was_replaced(anywhere, wait):
    anywhere.fill(2)
    first = anywhere.run(renditions=SIZES).manifest
    wait(100)
    anywhere.add("0000.jpg")
    second = anywhere.run().manifest
    wait(29)
    anywhere.run()
    assert kept(anywhere) == [second, first]
    assert anywhere.named_files(first) <= set(anywhere.files())
    wait(2)
    assert anywhere.run().files_deleted == 2
    assert kept(anywhere) == [second] == anywhere.dest.folders("manifests")
    assert set(anywhere.files()) == anywhere.named_files()


def test_file_that_came_back_outlives_its_first_retirement(catalogue, wait):
    original = jpeg()
    manifests = []
    for days, data in [(0, original), (1, jpeg()), (1, original), (20, jpeg())]:
        wait(days)
        catalogue.source.write("one.jpg", data)
        manifests.append(catalogue.run(renditions=SIZES).manifest)
    wait(15)
    catalogue.run()
    assert kept(catalogue) == manifests[:1:-1]
    assert set(catalogue.files()) == catalogue.named_files() | catalogue.named_files(manifests[2])


def test_quiet_nights_leave_an_interrupted_backfill_its_work(catalogue, wait):
    backfill = {"renditions": {"c": SIZES["a"]}}
    catalogue.fill(12)
    catalogue.run(**backfill)
    catalogue.run(renditions=SIZES, drop_sizes=("c",))  # the ledger now names c's files
    wait(20)
    catalogue.interrupt(**backfill)
    left = catalogue.run(dry_run=True, **backfill).plan.to_do
    wait(20)
    assert catalogue.run().files_deleted == left < 12
    assert catalogue.run(**backfill).cropped == left
    catalogue.assert_whole()


@pytest.mark.parametrize("deleted", ["0000.jpg", "0.jpg"])
def test_takedown_finds_the_files_of_an_interrupted_backfill(catalogue, deleted):
    def files():
        return [path for path in catalogue.files() if f"/c/{deleted[:-4]}-" in path]

    catalogue.fill(12)
    catalogue.run(renditions=SIZES)
    catalogue.add("0.jpg")  # no manifest ever holds it
    catalogue.interrupt(renditions={"c": SIZES["a"]})
    assert files()
    catalogue.source.delete({deleted, "0.jpg"})
    catalogue.run()
    assert not files()


def test_abandoned_backfill_goes_in_the_end(catalogue, wait):
    catalogue.fill(4)
    catalogue.run(renditions=SIZES)
    catalogue.interrupt(renditions={"c": SIZES["a"]})
    for _ in range(2):
        wait(31)
        catalogue.run()
    assert set(catalogue.files()) == catalogue.named_files()
    assert set(catalogue.files("state")) == {"state/lease.json"}


@pytest.mark.parametrize("seed", range(2))
def test_any_series_of_nights_keeps_exactly_what_is_needed(catalogue, wait, seed):
    choose = random.Random(seed)
    pictures, keys = [jpeg() for _ in range(3)], [f"{number}.jpg" for number in range(9)]
    catalogue.add("always.jpg")
    catalogue.run(renditions=SIZES)
    for _ in range(20):
        wait(choose.choice([0, 1, 12, 25]))
        for key in choose.sample(keys, 3):
            catalogue.source.write(key, choose.choice([*pictures, b"broken"]))
        catalogue.source.delete(choose.sample(keys, 1))
        if len(kept(catalogue)) > 1 and choose.random() < 0.25:
            roll_back(catalogue.dest, choose.choice(kept(catalogue)[1:]))
            catalogue.assert_whole()
        quality = {"a": {**SIZES["a"], "quality": choose.choice([60, 85, 85])}}
        catalogue.run(renditions=quality, maps=choose.random() < 0.3, allow_removals=True)

        present = {key for key in [*keys, "always.jpg"] if catalogue.source.stat(key)}
        assert catalogue.photos() == present
        needed, never_left = set(), present
        for manifest in kept(catalogue):
            rows = catalogue.rows(manifest)
            never_left = never_left & {key for key, _ in rows}
            stems = tuple(f"{key.removesuffix('.jpg')}-" for key in never_left)
            named = catalogue.named_files(manifest)
            needed |= {path for path in named if path.rpartition("/")[2].startswith(stems)}
        assert set(catalogue.files()) == needed


def test_a_listed_photo_that_its_store_lacks_is_taken_down_under_the_guard(anywhere):
    anywhere.fill(12)
    anywhere.source.write("list.txt", "".join(f"{n:04d}.jpg\n" for n in range(12)).encode())
    listed = anywhere.source.locate("list.txt")
    for _ in range(2):
        anywhere.add("0000.jpg")
        anywhere.run(address=listed, renditions=SIZES, maps=True)
    anywhere.source.delete(["0000.jpg"])
    assert anywhere.run(address=listed, limit=2).files_deleted == 0
    summary = anywhere.run(address=listed)
    assert (summary.removed, summary.files_deleted) == (1, 8)
    assert anywhere.rows()["0000.jpg", "a"]["status"] == "error"
    assert not anywhere.run(address=listed).published

    anywhere.source.delete(f"{number:04d}.jpg" for number in range(9))
    with pytest.raises(WellframedError, match="--allow-removals"):
        anywhere.run(address=listed)
    anywhere.add(*(f"{number:04d}.jpg" for number in range(9)))
    assert anywhere.run(address=listed).catalogue_errors == 0


def test_an_empty_mount_point_is_no_takedown_but_a_deleted_folder_is(catalogue, tmp_path):
    catalogue.fill(20)
    catalogue.add("archive/one.jpg", "archive/two.jpg")
    catalogue.run(renditions=SIZES)
    for photo in (tmp_path / "photos/archive").iterdir():
        photo.unlink()
    with pytest.raises(WellframedError, match=r"archive.*not mounted"):
        catalogue.run()
    (tmp_path / "photos/archive").rmdir()
    assert catalogue.run().removed == 2
