import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.listing import list_keys
from wellframed.storage import Denied, NotFound, StorageError, open_store


def fail(code):
    raise OSError(code, os.strerror(code))


def test_files_get_ordinary_permissions(tmp_path):
    before = os.umask(0o022)
    try:
        open_store(tmp_path).write("x/a.jpg", b"")
    finally:
        os.umask(before)
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("x", "x/a.jpg")] == [0o755, 0o644]


def test_an_unreadable_subfolder_fails_the_listing(tmp_path, monkeypatch):
    store = open_store(tmp_path)
    store.write("a.jpg", b"")
    store.write("locked/b.jpg", b"")
    scandir = os.scandir  # patched, because permissions do not stop root
    monkeypatch.setattr(
        os, "scandir", lambda path: fail(errno.EACCES) if "locked" in str(path) else scandir(path)
    )
    with pytest.raises(Denied, match="locked: Permission denied"):
        list_keys(store)


def test_a_missing_root_does_not_look_empty(tmp_path):
    with pytest.raises(NotFound):
        list_keys(open_store(tmp_path / "unmounted"))


def test_links_are_followed_but_not_in_circles(tmp_path):
    open_store(tmp_path).write("elsewhere/a.jpg", b"")
    root = tmp_path / "photos"
    root.mkdir()
    (root / "album").symlink_to(tmp_path / "elsewhere")
    (root / "album/back").symlink_to(root)
    (root / "up").symlink_to(tmp_path)
    (root / "broken.jpg").symlink_to("gone.jpg")
    os.mkfifo(root / "pipe")
    store = open_store(root)
    assert list_keys(store) == ["album/a.jpg", "broken.jpg"]
    for key in ("broken.jpg", "pipe"):
        with pytest.raises(NotFound):
            store.read(key)


def test_a_full_disk_keeps_the_old_file_and_leaves_no_scraps(tmp_path, monkeypatch):
    store = open_store(tmp_path)
    store.write("a", b"old")
    monkeypatch.setattr(os, "fsync", lambda _: fail(errno.ENOSPC))
    with pytest.raises(StorageError, match="No space left") as caught:
        store.write("a", b"new", durable=True)
    assert caught.type is StorageError
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_transient_fault_is_retried(tmp_path, monkeypatch):
    store = open_store(tmp_path)
    store.write("a", b"data")
    read, faults = Path.read_bytes, [errno.ESTALE, errno.EIO]
    monkeypatch.setattr(
        Path, "read_bytes", lambda path: fail(faults.pop()) if faults else read(path)
    )
    assert (store.read("a"), faults) == (b"data", [])


@pytest.mark.parametrize("dest", ["file", "file/below"])
def test_a_file_in_the_way_is_not_writable(tmp_path, dest):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match=f"^cannot write to .*{dest}: .*$"):
        open_store(tmp_path / dest).check_writable()


def test_writes_survive_deletes_that_remove_their_folder(tmp_path):
    store = open_store(tmp_path)

    def churn(name):
        for _ in range(100):
            store.write(f"x/y/{name}", b"data")
            assert store.read(f"x/y/{name}") == b"data"
            store.delete([f"x/y/{name}"])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(churn, "abc"))
    assert list_keys(store) == []


def test_a_file_replaced_by_one_of_the_same_size_and_date_gets_a_new_version(tmp_path):
    store, path = open_store(tmp_path), tmp_path / "a.jpg"
    path.write_bytes(b"one")
    before, times = store.stat("a.jpg"), path.stat()
    while path.stat().st_ctime_ns == times.st_ctime_ns:  # the kernel's clock ticks coarsely
        path.write_bytes(b"two")
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert store.stat("a.jpg").version != before.version


def test_a_link_in_a_loop_is_listed_and_named_when_read(tmp_path):
    for name in ("loop.jpg", "loop"):
        (tmp_path / name).symlink_to(name)
    store = open_store(tmp_path)
    assert list_keys(store) == ["loop", "loop.jpg"]
    assert store.stat("loop.jpg") is not None
    with pytest.raises(StorageError, match=r"loop\.jpg: Too many levels"):
        store.read("loop.jpg")
