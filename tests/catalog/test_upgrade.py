"""A DEST that version 0.1 wrote. Never make it again: later releases get folders of their own.

It has overrides, a padded and a free size, a bad photo, a stale one, a rollback of `quality = 5`,
and the journal of a run that was killed after two of four new photos.
"""

import os
import re
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pytest

from support.catalogue import Catalogue, NotIsolated
from support.docs import code_blocks
from wellframed.cli import main
from wellframed.manifest import SCHEMA
from wellframed.manifest.rollback import roll_back
from wellframed.manifest.snapshot import read_current, time_of
from wellframed.settings import FIRST_DEFAULTS, CropSettings
from wellframed.sources import Source

RELEASE = Path(__file__).parent / "release-0.1"
NOT_DONE = {"bad.jpg", "4.jpg", "new2.jpg", "new3.jpg"}


@pytest.fixture
def released(tmp_path, monkeypatch, wait):
    """The catalogue, on the night after it was written."""
    monkeypatch.setattr("wellframed.stages.isolated.Isolated", NotIsolated)
    for name, copy in (("photos", "photos"), ("dest", "out")):
        shutil.copytree(RELEASE / name, tmp_path / copy)
    for photo in (tmp_path / "photos").iterdir():  # git keeps no times
        os.utime(photo, (1_700_000_000 + photo.stat().st_size,) * 2)
    for file in (tmp_path / "out").rglob("*.json"):
        file.write_text(file.read_text().replace("/srv/catalogue", str(tmp_path)))
    # Copying has set the photos' change times, so the manifest has to be as young.
    copied = datetime.now(UTC)
    monkeypatch.setattr("wellframed.planning.known_rows.time_of", lambda path: copied)
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "out")
    wait(1 - (copied - time_of(read_current(catalogue.dest)[0].id)).days)
    return catalogue


@pytest.fixture
def reads(monkeypatch):
    keys, read = [], Source.read
    monkeypatch.setattr(Source, "read", lambda self, key: keys.append(key) or read(self, key))
    return keys


def test_the_first_night_reads_nothing_done_and_rewrites_nothing(released, reads):
    rows, files, settings = released.rows(), released.files(), released.remembered()
    summary = released.run()
    assert set(reads) == NOT_DONE and (summary.cropped, summary.newly_failed) == (2, 0)
    assert files.items() <= released.files().items() and summary.thumbnails_written == 6
    compared = set(SCHEMA.names) - {"version", "attempt", "error", "regions"}
    for pair, row in rows.items():
        assert all(released.rows()[pair][name] == row[name] for name in compared)
    assert CropSettings(**settings) == CropSettings(**released.remembered()) and not summary.notes

    reads.clear()
    assert not released.run().published and not reads
    assert main(["verify", released.dest.address]) == 0


def test_its_sizes_keep_their_defaults_when_named_again_and_new_ones_take_todays(released):
    released.run()
    assert not released.run(renditions={"a": {"width": 32, "height": 32}}).published
    released.run(renditions={"new": {"width": 32, "height": 32}})
    sizes = released.remembered()["renditions"]
    assert [(sizes[name]["pad"], sizes[name]["background"]) for name in ("a", "new")] == [
        ("none", "#ffffff"),
        ("auto", "auto"),
    ]


def test_a_size_that_was_rolled_back_with_the_first_defaults_stays_rejected(released):
    size, first = {"width": 40, "height": 20}, read_current(released.dest)[0].id
    released.run(renditions={"b": size | FIRST_DEFAULTS})
    roll_back(released.dest, first)
    assert "size b" in released.run(renditions={"b": size}).text()
    assert "b" not in released.remembered()["renditions"]


def test_its_rollback_still_holds_and_another_is_possible(released):
    before, rows = read_current(released.dest)[0], released.rows()
    summary = released.run(renditions={"a": {"width": 32, "height": 32, "quality": 5}})
    assert "--reapply" in summary.text() and summary.thumbnails_written == 6
    assert released.run(model="gbvs").cropped == 9
    roll_back(released.dest, before.id)
    assert released.rows()["0.jpg", "a"]["thumbnail"] == rows["0.jpg", "a"]["thumbnail"]


def test_takedowns_reach_its_old_files(released):
    def files_of_the_deleted():
        return [path for path in released.files() if re.search(r"/(3|new0)-", path)]

    assert len(files_of_the_deleted()) == 3 + 3 + 1 + 3  # live, replaced, rolled back, unpublished
    released.source.delete(["3.jpg", "new0.jpg"])
    released.run()
    assert not files_of_the_deleted()
    released.assert_whole()


def test_a_file_changed_since_under_its_old_size_and_time_is_read(released, reads):
    photo = Path(released.source.locate("0.jpg"))
    time.sleep(0.05)  # the kernel's clock for files is coarse
    os.utime(photo, ns=(0, photo.stat().st_mtime_ns))
    released.run()
    assert set(reads) == NOT_DONE | {"0.jpg"}


def test_the_documented_query_reads_it_before_and_after(released, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [query] = code_blocks("docs/manifest.md", "sql")
    before = duckdb.connect().execute(query).fetchall()
    released.run()
    after = duckdb.connect().execute(query).fetchall()
    assert (len(before), len(after)) == (18, 30) and set(before) <= set(after)


def test_its_scratch_files_go_even_if_a_rollback_comes_first(released):
    scratch = f"thumbnails/a/.wellframed-{'0' * 32}"
    Path(released.dest.locate(scratch)).parent.mkdir(exist_ok=True)
    Path(released.dest.locate(scratch)).write_bytes(b"a whole JPEG")
    os.utime(released.dest.locate(scratch), (0, 0))
    earlier = read_current(released.dest)[0].previous
    assert main(["manifests", released.dest.address, "--roll-back", earlier]) == 0
    assert not Path(released.dest.locate(scratch)).exists()
