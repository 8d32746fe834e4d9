"""Which of a source's files are photos: hidden names, patterns, and our own output."""

import errno
import os

import pytest

from support.listing import list_source
from support.proxy import FaultyProxy
from wellframed.errors import WellframedError
from wellframed.layout import LEASE, POINTER, REVIEW_LEDGER
from wellframed.settings import CropSettings
from wellframed.sources import open_source
from wellframed.storage import open_store

BINS = [".recycle", "@Recycle", ".Trash", ".stversions", "#snapshot", "~snapshot", "$Recycle.Bin"]
THUMBNAIL = "thumbnails/wide/2024/shoe-7wdkbi4a6pxj3bdc.0a1b2c3d4e5f.jpg"
PREVIEW = "pictures/0123456789abcdef.jpg"
RECORDS = {
    LEASE: b'{"run":null,"host":"","process":0,"renewals":0}',
    POINTER: b'{"format_version": 1}',
    "index.html": b"<title>wellframed review</title>",
}


def fill(address, keys):
    store = open_store(address)
    for key in keys:
        record = [data for name, data in RECORDS.items() if key.endswith(name)]
        store.write(key, record[0] if record else b"photo")
    return store


def photos_in(address, limit=None, **settings):
    rows, counts = list_source(open_source(address, CropSettings(**settings)), limit)
    return sorted(rows), counts.skipped


def test_hidden_names_and_bins_are_skipped_and_each_counted_once(dest_address):
    deleted = [f"x/{folder}/{name}" for folder in BINS for name in ("a.jpg", "y/.z/b.jpg")]
    kept = ["a.jpg", "recycle/a.jpg", "x.y/a..jpg"]
    fill(f"{dest_address}/.photos", [*kept, *deleted, ".a.jpg", ".cache/a.jpg", "x/.b.jpg"])
    assert photos_in(f"{dest_address}/.photos") == (kept, len(BINS) + 3)
    assert photos_in(f"{dest_address}/.photos/.a.jpg") == ([".a.jpg"], 0)


def test_a_skipped_folder_is_never_opened(tmp_path, monkeypatch):
    fill(tmp_path, ["a.jpg", "x/.snapshot/a.jpg", "x/lost+found/a.jpg", "private/a.jpg"])
    (tmp_path / ".unmounted").symlink_to("nowhere")
    scandir = os.scandir

    def locked(path):  # patched, because permissions do not stop root
        if str(path) not in (str(tmp_path), str(tmp_path / "x")):
            raise OSError(errno.EACCES, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", locked)
    assert photos_in(tmp_path, exclude=["private"]) == (["a.jpg"], 4)


TREE = {
    "a": "a.JPG",
    "b": "x/b.png",
    "c": "x/drafts/c.jpg",
    "d": "drafts/y/d.jpg",
    "e": "[2019] Cafe\u0301/e.jpg",
    "h": ".originals/h.jpg",
    "i": "x/.originals/.i.jpg",
    "t": ".Trash/t.jpg",
}


@pytest.mark.parametrize(
    ("include", "exclude", "expected"),
    [
        ([], ["drafts"], "abe"),
        ([], ["/drafts/"], "abce"),
        ([], ["drafts/*"], "abce"),
        ([], ["x/**/*.jpg"], "abde"),
        ([], ["ROOT/x"], "ade"),
        ([], ["[2019] caf\u00e9", "[a-b].*"], "cd"),
        (["*.jpg"], [], "acde"),
        (["*.{png,webp}", "[!b-z].jp?"], [], "ab"),
        (["./x"], ["*.png"], "c"),
        (["*", ".*"], [], "abcdehi"),
        (["*", ".originals"], [], "abcdeh"),
        (["*", "x/.originals/.*"], [], "abcdei"),
        ([".trash/*.jpg"], [], "t"),
    ],
)
def test_patterns(tmp_path, include, exclude, expected):
    fill(tmp_path, TREE.values())
    exclude = [pattern.replace("ROOT", str(tmp_path)) for pattern in exclude]
    found, _ = photos_in(tmp_path, include=include, exclude=exclude)
    assert found == sorted(TREE[letter] for letter in expected)


def test_an_empty_pattern_is_refused(tmp_path):
    with pytest.raises(WellframedError, match="not a pattern"):
        photos_in(tmp_path, exclude=["/"])


def test_a_list_may_name_hidden_photos_but_not_those_in_bins(tmp_path):
    kept = ["../a.jpg", ".b.jpg", "/home/me/.local/c.jpg"]
    lines = [*kept, "x/.stversions/a.jpg", "/nas/@Recycle/a.jpg", "/nas/private/a.jpg"]
    (tmp_path / "l.txt").write_text("\n".join(lines))
    assert photos_in(tmp_path / "l.txt", exclude=["/nas/private"]) == (kept, 3)


@pytest.mark.parametrize(
    "output",
    [
        [THUMBNAIL, THUMBNAIL.replace("thumbnails", "maps"), "state/takedown-due", POINTER],
        [THUMBNAIL.replace(".0a1b2c3d4e5f", ""), LEASE],
        [PREVIEW, "assets/main-0123456789abcdef.js", REVIEW_LEDGER],
        [PREVIEW, "index.html"],
    ],
    ids=["published", "first run killed", "review", "review copied without hidden files"],
)
def test_our_output_is_recognised_by_what_it_holds(dest_address, output):
    photos = ["Out/photos/a.jpg", f"theirs/{PREVIEW}", f"theirs/{THUMBNAIL}"]
    keys = [*photos, *(f"Out/{key}" for key in output)]
    store = fill(dest_address, keys)
    assert photos_in(dest_address) == (photos, len(output))
    assert photos_in(dest_address, limit=3)[0] == photos
    store.write("l.txt", "\n".join([*keys, store.locate(f"Out/{output[0]}")]).encode())
    assert photos_in(store.locate("l.txt"))[0] == photos


def test_another_dest_is_recognised_through_links(tmp_path):
    fill(tmp_path, ["photos/a.jpg", f"one/{LEASE}", f"one/{THUMBNAIL}", f"photos/two/{LEASE}"])
    fill(tmp_path / "disk", [THUMBNAIL.removeprefix("thumbnails/")])
    (tmp_path / "photos/served").symlink_to(tmp_path / "one/thumbnails/wide")
    (tmp_path / "photos/two/thumbnails").symlink_to(tmp_path / "disk")
    assert photos_in(tmp_path / "photos")[0] == ["a.jpg"]


def test_thumbnails_that_are_named_as_source_are_photos(tmp_path):
    fill(tmp_path, [LEASE, THUMBNAIL])
    assert photos_in(tmp_path / "thumbnails")[0] == [THUMBNAIL.removeprefix("thumbnails/")]


def test_a_users_own_thumbnail_folders_cost_no_request(bucket, minio):
    fill(bucket, [f"{product}/thumbnails/a.jpg" for product in range(20)])
    with FaultyProxy(minio.endpoint) as proxy:
        source = open_source(bucket, CropSettings(source={"endpoint": proxy.endpoint}))
        proxy.requests.clear()
        assert (len(list_source(source)[0]), len(proxy.requests)) == (20, 1)


def test_one_key_is_judged_as_a_listing_would_judge_it(dest_address):
    store = fill(dest_address, ["a.jpg", ".Trash/a.jpg", f"out/{LEASE}", f"out/{THUMBNAIL}"])
    source = open_source(dest_address, CropSettings(exclude=["*.png"]), check=False)
    assert (source.stat("a.jpg"), source.stat("gone.jpg")) == (store.stat("a.jpg"), None)
    for key in (".Trash/a.jpg", f"out/{THUMBNAIL}", "b.png", "a.xmp"):
        with pytest.raises(WellframedError, match="not a photo that a run would take"):
            source.stat(key)
