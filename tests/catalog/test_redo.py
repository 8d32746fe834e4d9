"""What makes a row out of date, and what does not."""

import os
from pathlib import Path

import pyarrow as pa
import pytest

from support.catalogue import SIZES, Catalogue, NotIsolated, jpeg, never
from support.centre_model import CentreSpec
from wellframed import WellframedError
from wellframed.manifest import SCHEMA
from wellframed.manifest.commit import Draft
from wellframed.manifest.lease import Lease
from wellframed.manifest.rollback import roll_back
from wellframed.manifest.schema import box_of
from wellframed.manifest.snapshot import read_current
from wellframed.stages.isolation import ChildDied


@pytest.fixture
def new_rules(monkeypatch, models):
    """An upgrade that leaves the weights as they are, and moves the crops."""

    def upgrade():
        models["default"] = CentreSpec(corner=True)
        for module in ("fingerprints", "run_settings"):
            monkeypatch.setattr(f"wellframed.planning.{module}.RULES_REVISION", 99)

    return upgrade


def test_new_crop_rules_reach_a_catalogue_when_told(catalogue, new_rules):
    catalogue.fill(3)
    first = catalogue.run(renditions=SIZES).manifest
    new_rules()
    assert not catalogue.run(never).published
    catalogue.add("new.jpg")
    assert catalogue.run().cropped == 1
    assert catalogue.run(decide_again=True).cropped == 3
    assert {(row["rules"], row["x1"]) for row in catalogue.rows().values()} == {(99, 0)}
    assert not catalogue.run(never, decide_again=True).published

    roll_back(catalogue.dest, first)
    assert "the new crop rules" in catalogue.run(never, decide_again=True).text()
    assert catalogue.run(decide_again=True, reapply=True).cropped == 3


def test_a_timeout_of_one_size_costs_only_that_size(catalogue, monkeypatch):
    def call(child, method, item):
        if "huge" in item.needs.render:
            raise ChildDied("the decoder took over 120 s (limits.max_seconds)")
        return real_call(child, method, item)

    real_call = NotIsolated.call
    monkeypatch.setattr(NotIsolated, "call", call)
    catalogue.add("old.jpg")
    catalogue.run(renditions=SIZES)
    before = catalogue.rows()
    catalogue.add("new.jpg")
    assert catalogue.run(renditions={"huge": {"width": 9000, "height": 9000}}).failed == 2
    rows = catalogue.rows()
    assert {name for (_, name), row in rows.items() if row["error"]} == {"huge"}
    assert before.items() <= rows.items() and rows["new.jpg", "a"]["thumbnail"]
    catalogue.assert_whole()
    assert not catalogue.run(never).published
    assert catalogue.run(never, drop_sizes=("huge",)).catalogue_errors == 0


def test_raising_the_limits_for_a_few_photos_leaves_the_others_due(catalogue):
    catalogue.fill(5)
    assert catalogue.run(renditions=SIZES, limits={"max_pixels": 100}).failed == 5
    assert catalogue.run(limits={"max_pixels": 10**6}, limit=2).cropped == 2
    summary = catalogue.run()
    assert (summary.cropped, summary.catalogue_errors) == (3, 0)


def test_new_decoders_try_the_refused_photos_again(catalogue, monkeypatch):
    catalogue.fill(1)
    catalogue.source.write("bad.jpg", b"<html>")
    catalogue.run(renditions=SIZES)
    monkeypatch.setattr("wellframed.planning.fingerprints.DECODER_REVISION", 99)
    summary = catalogue.run()
    assert (summary.unchanged, summary.failed, summary.newly_failed) == (1, 1, 0)
    catalogue.run(never)


@pytest.mark.parametrize("is_padded", [False, True])
def test_a_half_uploaded_photo_with_a_listed_version_is_cropped_once_whole(catalogue, is_padded):
    whole = jpeg()
    catalogue.source.write("a.jpg", whole[:200].ljust(len(whole) * is_padded, b"\0"))
    catalogue.source.write("list.csv", b"path,version\na.jpg,1\n")
    listed = catalogue.source.locate("list.csv")
    assert catalogue.run(address=listed, renditions=SIZES).failed == 1
    assert catalogue.run(never, listed).unchanged == 1
    catalogue.source.write("a.jpg", whole)
    assert catalogue.run(address=listed).cropped == 1
    catalogue.run(never, listed)


def test_a_trial_binds_dest_to_no_other_source(catalogue, tmp_path):
    catalogue.fill(5)
    catalogue.run(renditions=SIZES)
    other = Catalogue(tmp_path / "other", catalogue.dest.address)
    other.fill(5)
    with pytest.raises(WellframedError, match=r"SOURCE moved.*leave out --limit"):
        other.run(never, limit=2, new_source=True)
    assert not catalogue.run(never).published


def test_a_stopped_move_to_another_source_leaves_no_trace(catalogue, tmp_path):
    catalogue.fill(6)
    catalogue.run(renditions=SIZES)
    other = Catalogue(tmp_path / "other", catalogue.dest.address)
    other.fill(6)
    other.interrupt(new_source=True)
    assert not catalogue.run(never).published


def test_a_new_column_is_filled_in_without_moving_a_crop(catalogue, models):
    catalogue.fill(3)
    catalogue.run(renditions=SIZES)
    rows, files = catalogue.rows(), catalogue.files()
    older = pa.Table.from_pylist(
        [row | {"subjects": None, "colour": None} for row in rows.values()], SCHEMA
    )
    current, tag = read_current(catalogue.dest)
    with Lease(catalogue.dest, "x") as lease:
        draft = Draft(catalogue.dest)
        draft.add(older, older)
        draft.publish(current.run_settings, current, tag, lease)

    models["default"] = CentreSpec("centre-2", corner=True)
    catalogue.run(never)
    assert catalogue.run(backfill=True).thumbnails_written == 0
    assert (catalogue.rows(), catalogue.files()) == (rows, files)
    catalogue.run(never, backfill=True)


def test_a_replacement_of_the_same_size_and_time_is_noticed(catalogue):
    first, second = (jpeg().ljust(9000, b" ") for _ in range(2))
    catalogue.source.write("a.jpg", first)
    catalogue.run(renditions=SIZES)
    photo = Path(catalogue.source.locate("a.jpg"))
    status = photo.stat()
    photo.write_bytes(second)
    os.utime(photo, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert catalogue.run().cropped == 1


def test_render_again_restores_maps_too(catalogue, models):
    catalogue.fill(2)
    catalogue.run(renditions=SIZES, maps=True)
    boxes = [box_of(row) for row in catalogue.rows().values()]
    catalogue.dest.delete(catalogue.files())
    models["default"] = CentreSpec("centre-2", corner=True)
    catalogue.run(render_again=True)
    catalogue.assert_whole()
    assert len(catalogue.files("maps")) == 4
    assert [box_of(row) for row in catalogue.rows().values()] == boxes


def test_what_a_stopped_run_overwrote_under_stable_names_is_rendered_again(catalogue):
    catalogue.fill(6)
    catalogue.run(renditions=SIZES, stable_names=True)
    right = catalogue.served()
    catalogue.interrupt(model="gbvs")
    assert catalogue.served() != right
    catalogue.run()
    assert catalogue.served() == right


def test_placeholders_can_be_turned_on_later(catalogue):
    catalogue.fill(2)
    catalogue.run(renditions=SIZES)
    rows = catalogue.rows()
    assert catalogue.run(placeholder=True).thumbnails_written == 0
    for pair, row in catalogue.rows().items():
        assert len(row["placeholder"]) == 28 and row | {"placeholder": None} == rows[pair]
    catalogue.run(never)
