import os
import pickle

import pytest

from support.listing import list_source
from support.proxy import FaultyProxy
from wellframed.errors import PhotoError, WellframedError
from wellframed.settings import CropSettings
from wellframed.sources import ListingCounts, open_source
from wellframed.storage import NotFound, open_store

SETTINGS = CropSettings()


def fill(address, keys):
    store = open_store(address)
    for key in keys:
        store.write(key, key.encode())
    return store


def test_everything_that_may_be_a_photo_is_listed_and_the_rest_counted(dest_address):
    photos = ["a.JPG", "no-extension", "b.jfif", "c.unknown", "raw/d.txt.jpg"]
    skipped = ["a.JPG.XMP", ".DS_Store", "x/._a.jpg", "x/._b.nef", "Thumbs.db", "@eaDir/a/s.jpg"]
    fill(dest_address, [*photos, *skipped, "e.CR2", "x/f.dng"])
    source = open_source(dest_address, SETTINGS)
    rows, counts = list_source(source)
    assert sorted(rows) == sorted(photos)
    assert counts == ListingCounts(skipped=6, unsupported=2)
    assert rows["a.JPG"]["size"] == 5
    assert rows["a.JPG"]["id"] is None
    assert pickle.loads(pickle.dumps(source)).read("raw/d.txt.jpg") == b"raw/d.txt.jpg"


def test_folder_markers_are_skipped(bucket, minio):
    for key in ["p/empty/", "p/old_$folder$", "p/a.jpg"]:
        minio.client.put_object(Bucket=bucket.removeprefix("s3://"), Key=key)
    rows, counts = list_source(open_source(f"{bucket}/p/", SETTINGS))
    assert (list(rows), counts.skipped) == (["a.jpg"], 2)


def test_one_photo_is_a_source(dest_address):
    fill(dest_address, ["x/a b.jpg", "x/a b.jpg.other.jpg"])
    source = open_source(f"{dest_address}/x/a b.jpg", SETTINGS)
    assert list(list_source(source)[0]) == ["a b.jpg"]
    assert source.read("a b.jpg") == b"x/a b.jpg"


@pytest.mark.parametrize("spelling", [".", "./", "../photos", "../photos/", "x/.."])
def test_a_folder_has_one_address_however_it_is_spelled(tmp_path, monkeypatch, spelling):
    store = fill(tmp_path / "photos", ["x/a.jpg"])
    monkeypatch.chdir(store.address)
    assert open_source(spelling, SETTINGS).address == store.address


def test_dest_inside_source_is_not_input(dest_address):
    fill(dest_address, ["a.jpg", "out/thumbnails/a.jpg", "out2/b.jpg", "z.jpg"])
    source = open_source(dest_address, SETTINGS, open_store(f"{dest_address}/out/"))
    rows, counts = list_source(source)
    assert (sorted(rows), counts.skipped) == (["a.jpg", "out2/b.jpg", "z.jpg"], 0)


def test_dest_reached_through_a_link_is_not_input(tmp_path):
    fill(tmp_path, ["photos/a.jpg", "out/thumbnails/a.jpg"])
    (tmp_path / "photos/latest").symlink_to(tmp_path / "out")
    (tmp_path / "photos/served").symlink_to(tmp_path / "out/thumbnails")
    source = open_source(tmp_path / "photos", SETTINGS, open_store(tmp_path / "out"))
    assert list(list_source(source)[0]) == ["a.jpg"]


def test_source_inside_dest_is_read(dest_address):
    fill(dest_address, ["photos/x/a.jpg"])
    source = open_source(f"{dest_address}/photos", SETTINGS, open_store(dest_address))
    assert list(list_source(source)[0]) == ["x/a.jpg"]


@pytest.mark.parametrize("below", ["", "/thumbnails/square"])
def test_output_as_source_is_refused(dest_address, below):
    dest = fill(dest_address, ["thumbnails/square/a.jpg"])
    with pytest.raises(WellframedError, match="folder of its own"):
        open_source(dest_address + below, SETTINGS, dest)


def test_one_address_on_two_servers_is_two_places(bucket, minio):
    fill(bucket, ["a.jpg"])
    with FaultyProxy(minio.endpoint) as other:
        dest = open_store(bucket, SETTINGS.dest.model_copy(update={"endpoint": other.endpoint}))
        assert list(list_source(open_source(bucket, SETTINGS, dest))[0]) == ["a.jpg"]


def test_a_missing_source_is_one_line(dest_address):
    with pytest.raises(NotFound, match=f"^.*{dest_address}.*$"):
        open_source(dest_address, SETTINGS)


def test_a_limit_stops_the_listing_early(tmp_path):
    for number in range(1500):
        (tmp_path / f"{number}.jpg").touch()
    (tmp_path / "late").mkdir()
    (tmp_path / "late/unmounted").symlink_to("/nowhere")  # a whole listing fails here
    source = open_source(tmp_path, SETTINGS)
    assert len(list_source(source, limit=7)[0]) == 7
    with pytest.raises(WellframedError, match="link to nothing"):
        list_source(source)


def test_a_photo_over_the_byte_limit_is_a_photo_error(dest_address):
    fill(dest_address, ["a.jpg", "ab.jpg"])
    source = open_source(dest_address, CropSettings(limits={"max_bytes": 5}))
    assert source.read("a.jpg") == b"a.jpg"
    with pytest.raises(PhotoError, match=r"6 bytes.*max_bytes"):
        source.read("ab.jpg")


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="only Linux allows such names")
def test_a_name_that_is_not_utf8_is_listed_and_read(tmp_path):
    (tmp_path / os.fsdecode(b"\xe9t\xe9.jpg")).write_bytes(b"one")
    (tmp_path / os.fsdecode(b"\xe8t\xe9.jpg")).write_bytes(b"two")
    source = open_source(tmp_path, SETTINGS)
    assert sorted(map(source.read, list_source(source)[0])) == [b"one", b"two"]
