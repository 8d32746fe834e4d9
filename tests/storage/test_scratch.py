"""What a writer that is killed leaves on disk."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support.listing import list_keys
from wellframed.storage import is_scratch, open_store

KEY = "thumbnails/s/a.jpg"
LEFTOVER = f".wellframed-{'0' * 32}"


@pytest.fixture(params=["unnamed files", "no unnamed files"])
def store(request, tmp_path, monkeypatch):
    if request.param == "no unnamed files":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    return open_store(tmp_path)


@pytest.fixture
def other_disk(tmp_path):
    memory = Path("/dev/shm")
    if not memory.is_dir() or memory.stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system")
    folder = Path(tempfile.mkdtemp(dir=memory))
    (tmp_path / "thumbnails").symlink_to(folder)
    yield folder
    shutil.rmtree(folder)


def write_and_die(store, data, flushes=1):
    """In a child that ends without any clean-up once it has flushed the bytes so many times."""
    if (child := os.fork()) == 0:
        try:
            turns = iter(range(1, 9))
            os.fsync = lambda _: next(turns) == flushes and os._exit(9)
            store.write(KEY, data, durable=True)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9


def test_a_kill_leaves_nothing_in_a_served_folder(store):
    write_and_die(store, b"first")
    assert list_keys(store, "thumbnails") == []
    store.write(KEY, b"old")
    write_and_die(store, b"new")
    assert (list_keys(store, "thumbnails"), store.read(KEY)) == ([KEY], b"old")
    leftovers = list(filter(is_scratch, list_keys(store)))
    assert store.sweep_scratch() == len(leftovers) > 0
    assert list_keys(store) == [KEY]


def test_a_folder_on_another_disk_is_written_and_swept(store, other_disk):
    store.write(KEY, b"older")
    store.write(KEY, b"old")
    assert list_keys(store) == [KEY]
    write_and_die(store, b"new", flushes=2)
    assert store.sweep_scratch() == 1
    assert (list_keys(store), (other_disk / "s/a.jpg").read_bytes()) == ([KEY], b"old")


def test_a_sweep_does_not_harm_a_writer_at_work(store, monkeypatch):
    store.write(KEY, b"old")
    sweeps = []
    monkeypatch.setattr(os, "fsync", lambda _: sweeps or sweeps.append(store.sweep_scratch()))
    store.write(KEY, b"new", durable=True)
    assert (sweeps, store.read(KEY)) == ([1], b"new")


def test_leftovers_beside_thumbnails_are_listed_and_swept_on_request(tmp_path):
    store, kept = open_store(tmp_path), [".wellframed-review", KEY]
    for key in [*kept, f"thumbnails/s/{LEFTOVER}"]:
        store.write(key, b"")
    assert store.sweep_scratch() == 0
    assert f"thumbnails/s/{LEFTOVER}" in list_keys(store, "thumbnails")
    assert store.sweep_scratch(["thumbnails", "maps"]) == 1
    assert list_keys(store) == kept


def test_a_file_gets_the_group_that_its_folder_hands_down(store, tmp_path):
    groups = [4321] if os.geteuid() == 0 else list(set(os.getgroups()) - {os.getegid()})
    if not groups:
        pytest.skip("needs a second group")
    (served := tmp_path / "thumbnails").mkdir()
    os.chown(served, -1, groups[0])
    served.chmod(0o2750)
    for data in (b"new", b"replaced"):
        store.write(KEY, data)
        assert (tmp_path / KEY).stat().st_gid == groups[0]
