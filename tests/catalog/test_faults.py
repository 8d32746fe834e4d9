"""Runs that are killed, that overlap, and whose store misbehaves."""

import errno
import itertools
import threading

import pyarrow as pa
import pytest

from support import centre_model
from support.catalogue import SIZES, Catalogue, jpeg, pausing
from support.faults import Killed, dying
from support.proxy import FaultyProxy
from wellframed.manifest import lease
from wellframed.manifest.lease import Holder, OtherRun
from wellframed.sources import Source
from wellframed.storage import Archived, BadCredentials, StorageError

pytestmark = pytest.mark.usefixtures("hurried")


def test_killed_before_any_change_to_dest(quick, tmp_path, dest_address):
    """One night with a new, a replaced and a deleted photo, killed at each write and delete."""
    for moment in itertools.count():
        catalogue = Catalogue(tmp_path / f"photos{moment}", f"{dest_address}/{moment}")
        catalogue.fill(3)
        catalogue.run(renditions={"a": SIZES["a"]}, keep_days=0)
        before = catalogue.rows()
        catalogue.add("0000.jpg", "new.jpg", "short-lived.jpg")
        catalogue.source.delete(["0001.jpg"])
        changes = itertools.count(-moment)
        try:
            with dying(catalogue.dest, lambda what, changes=changes: next(changes) == 0):
                catalogue.run()
            break
        except Killed:
            pass
        catalogue.assert_whole()
        assert catalogue.rows() == before or len(catalogue.photos()) == 4

        catalogue.source.delete(["short-lived.jpg"])
        catalogue.run()
        assert catalogue.photos() == {"0000.jpg", "0002.jpg", "new.jpg"}
        assert catalogue.rows()["0000.jpg", "a"]["checksum"] != before["0000.jpg", "a"]["checksum"]
        assert set(catalogue.files()) == catalogue.named_files()
        assert set(catalogue.files("state")) == {"state/lease.json"}
    assert moment > 20


def test_finished_work_is_not_done_again(anywhere):
    anywhere.fill(12)
    with dying(anywhere.dest, lambda what: "/0009-" in what), pytest.raises(Killed):
        anywhere.run(renditions=SIZES)
    summary = anywhere.run(renditions=SIZES)
    assert (summary.unchanged, summary.cropped, len(anywhere.rows())) == (8, 4, 24)
    assert set(anywhere.files()) == anywhere.named_files()


def test_first_run_killed_just_before_its_pointer(anywhere):
    anywhere.fill(2)
    with dying(anywhere.dest, lambda what: what == "current.json"), pytest.raises(Killed):
        anywhere.run(renditions=SIZES)
    assert anywhere.run(renditions=SIZES).unchanged == 2 and len(anywhere.rows()) == 4


def test_stopped_run_with_a_wrong_option_leaves_no_trace(catalogue):
    catalogue.fill(6)
    catalogue.run(renditions=SIZES, keep_days=0)
    before = catalogue.rows(), set(catalogue.files())
    with dying(catalogue.dest, lambda what: "/0005-" in what), pytest.raises(Killed):
        catalogue.run(model="gbvs")
    assert set(catalogue.files()) > before[1]
    assert not catalogue.run().published
    assert (catalogue.rows(), set(catalogue.files())) == before


def test_second_run_gives_way_and_cleans_up_nothing(anywhere, monkeypatch):
    monkeypatch.setattr(lease, "LAPSE_SECONDS", 60)
    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.05)
    anywhere.fill(2)
    anywhere.run(renditions=SIZES, keep_days=0)
    anywhere.fill(6)

    def second_run():
        files = anywhere.files()
        with pytest.raises(OtherRun, match="gives way"):
            anywhere.run(model="gbvs")
        assert anywhere.files() == files

    assert anywhere.run(pausing(second_run)).cropped == 6
    assert set(anywhere.files()) == anywhere.named_files()


def test_run_that_was_taken_for_dead_publishes_and_deletes_nothing(anywhere):
    anywhere.fill(6)
    won = []
    with pytest.raises(OtherRun):
        anywhere.run(
            pausing(lambda: won.append(anywhere.run(renditions=SIZES, model="gbvs").manifest)),
            renditions=SIZES,
            keep_days=0,
        )
    assert anywhere.rows() == anywhere.rows(won[0])
    anywhere.assert_whole()
    anywhere.run(keep_days=0)
    assert set(anywhere.files()) == anywhere.named_files()


def test_pointer_that_moved_meanwhile_is_not_overwritten(anywhere):
    anywhere.fill(1)
    anywhere.run(renditions=SIZES)
    theirs = anywhere.dest.read("current.json") + b" "
    anywhere.fill(6)
    with pytest.raises(OtherRun, match="published"):
        anywhere.run(pausing(lambda: anywhere.dest.write("current.json", theirs)))
    assert anywhere.dest.read("current.json") == theirs


def test_lease_of_a_run_killed_on_another_machine_lapses(anywhere, monkeypatch):
    monkeypatch.setattr(lease, "LAPSE_SECONDS", 0.2)
    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.1)
    anywhere.dest.write(lease.LEASE, Holder(run="x", host="elsewhere").model_dump_json().encode())
    anywhere.fill(1)
    assert anywhere.run(renditions=SIZES).published


def test_full_disk_stops_the_run_and_blames_no_photo(catalogue, monkeypatch):
    catalogue.fill(2)
    catalogue.run(renditions=SIZES)
    before = catalogue.rows()
    catalogue.fill(8)

    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    filling = "wellframed.storage.folder_writing._fill"
    with monkeypatch.context() as patch, pytest.raises(StorageError, match="No space left"):
        catalogue.run(pausing(lambda: patch.setattr(filling, full)))
    assert catalogue.rows() == before
    summary = catalogue.run()
    assert (summary.cropped, summary.catalogue_errors) == (6, 0)


@pytest.fixture
def in_bucket(quick, bucket):
    catalogue = Catalogue(f"{bucket}/in", f"{bucket}/out")
    catalogue.fill(6)
    return catalogue


def test_full_bucket_stops_the_run(in_bucket, minio):
    def fault(method, path):
        return "full" if method == "PUT" and "/0004-" in path else None

    with FaultyProxy(minio.endpoint, fault) as proxy, pytest.raises(StorageError):
        in_bucket.run(renditions=SIZES, dest={"endpoint": proxy.endpoint, "retry_seconds": 0})
    assert in_bucket.run(renditions=SIZES).cropped == 2


def test_throttling_time_outs_and_lost_answers_cost_only_time(in_bucket, minio):
    faults = itertools.cycle([None, "throttle", None, None, "lose answer", None, None])
    hangs = iter(["hang", "cut"])

    def fault(method, path):
        return next(hangs, None) if path.endswith("in/0003.jpg") else next(faults)

    with FaultyProxy(minio.endpoint, fault) as proxy:
        access = {"endpoint": proxy.endpoint, "timeout_seconds": 1}
        summary = in_bucket.run(renditions=SIZES, source=access, dest=access)
    assert (summary.cropped, next(hangs, None)) == (6, None)
    assert set(in_bucket.files()) == in_bucket.named_files()


def test_store_restarted_in_mid_run(in_bucket, minio):
    back = threading.Timer(1, minio.start)
    summary = in_bucket.run(pausing(lambda: (minio.stop(), back.start())), renditions=SIZES)
    back.join()
    assert summary.cropped == 6
    in_bucket.assert_whole()


def test_bad_credentials_stop_the_run_and_blame_no_photo(catalogue, monkeypatch):
    def expired(source, key):
        raise BadCredentials("the token has expired")

    catalogue.fill(2)
    catalogue.run(renditions=SIZES)
    before = catalogue.rows()
    catalogue.fill(3)
    monkeypatch.setattr(Source, "read", expired)
    with pytest.raises(BadCredentials):
        catalogue.run()
    assert catalogue.rows() == before


@pytest.mark.parametrize("told_by", ["listing", "read"])
def test_archived_photos_keep_their_rows_and_are_no_errors(catalogue, monkeypatch, told_by):
    def photos(source, *arguments):
        for batch in real_photos(source, *arguments):
            yield batch.set_column(4, "archived", pa.repeat(True, len(batch)))

    def read(source, key):
        assert told_by == "read"
        raise Archived("it is in cold storage")

    catalogue.fill(1)
    catalogue.run(renditions=SIZES)
    before, real_photos = catalogue.rows(), Source.photos
    catalogue.fill(3)
    with monkeypatch.context() as patch:
        patch.setattr(Source, "read", read)
        patch.setattr(Source, "photos", photos if told_by == "listing" else real_photos)
        summary = catalogue.run()
    assert (summary.archived, summary.failed, summary.published) == (3, 0, False)
    assert catalogue.rows() == before and catalogue.run().cropped == 3


def test_a_bug_costs_one_photo_and_its_traceback_is_logged(catalogue, caplog):
    catalogue.fill(2)
    catalogue.source.write("odd.jpg", jpeg(centre_model.HITS_A_BUG))
    summary = catalogue.run(renditions=SIZES)
    row = catalogue.rows()["odd.jpg", "a"]
    assert (summary.cropped, row["error_kind"]) == (2, "passing")
    assert row["error"].startswith("ZeroDivisionError")
    assert "centre_model.py" in caplog.text and "centre_model.py" in summary.tracebacks[0]
