import pickle
from datetime import datetime
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.listing import list_source
from support.proxy import FaultyProxy
from wellframed.errors import WellframedError
from wellframed.layout import MISSING_VERSION
from wellframed.settings import CropSettings
from wellframed.sources import ListingCounts, open_source
from wellframed.storage import BadCredentials, NotFound, open_store


def open_list(folder, name, text, dest=None, **settings):
    store = open_store(folder)
    store.write(name, text.encode())
    return open_source(store.locate(name), CropSettings(**settings), dest)


def test_relative_paths_start_at_the_list_and_ids_stay_as_written(any_address):
    store = open_store(any_address)
    store.write("x/a, b.jpg", b"photo")
    text = 'ID,Path\n007,"./x/a, b.jpg"\n1e5 ,gone.jpg\nNA,null\n,none.jpg\n'
    source = open_list(any_address, "list.CSV", text)
    rows, _ = list_source(source)
    ids = {key: row["id"] for key, row in rows.items()}
    assert ids == {"x/a, b.jpg": "007", "gone.jpg": "1e5 ", "null": "NA", "none.jpg": None}
    assert rows["x/a, b.jpg"].items() >= store.stat("x/a, b.jpg")._asdict().items()
    assert pickle.loads(pickle.dumps(source)).read("x/a, b.jpg") == b"photo"
    assert (rows["gone.jpg"]["size"], rows["gone.jpg"]["version"]) == (None, MISSING_VERSION)
    with pytest.raises(NotFound, match=r"gone\.jpg"):
        source.read("gone.jpg")


def test_a_text_list_mixes_disks_and_buckets(tmp_path, bucket):
    open_store(bucket).write("x/a #1?+%20.jpg", b"remote")
    open_store(tmp_path).write("b,c.jpg", b"local")
    keys = [f"{bucket}/x/a #1?+%20.jpg", f"{tmp_path}/b,c.jpg", "../b,c.jpg"]
    text = f'\ufeff{keys[0]}\r\n\r\n"{keys[1]}"\r\n {keys[2]} '
    source = open_list(tmp_path / "lists", "list.txt", text)
    rows, _ = list_source(source)
    assert {key: row["size"] for key, row in rows.items()} == dict(
        zip(keys, [6, 5, 5], strict=True)
    )
    assert list(map(source.read, keys)) == [b"remote", b"local", b"local"]


def test_a_version_column_or_a_limit_saves_requests(tmp_path, bucket, minio):
    lines = [f"{bucket}/{number}.jpg,{'v1' if number else ''}\n" for number in range(50)]
    for number in (0, 1, 10):
        open_store(bucket).write(f"{number}.jpg", b"")
    with FaultyProxy(minio.endpoint) as proxy:
        access = {"endpoint": proxy.endpoint}
        source = open_list(tmp_path, "a.csv", "".join(["path,version\n", *lines]), source=access)
        rows, _ = list_source(source)
        assert (rows[f"{bucket}/7.jpg"]["version"], len(proxy.requests)) == ("v1", 1)
        source = open_list(tmp_path, "b.csv", "".join(["path,other\n", *lines]), source=access)
        assert (len(list_source(source, limit=3)[0]), len(proxy.requests)) == (3, 4)


def test_parquet_with_its_own_column_names_and_types(tmp_path):
    columns = {
        "File": pa.array(["a.jpg", "b.jpg", None]).dictionary_encode(),
        "SKU": [2**60 + 1, None, 3],
        "Updated At": [datetime(2026, 1, day) for day in (1, 2, 3)],
    }
    pq.write_table(pa.table(columns), tmp_path / "list.parquet")
    settings = CropSettings(columns={"path": "file", "id": "sku", "version": "updated_at"})
    rows, counts = list_source(open_source(tmp_path / "list.parquet", settings))
    assert [row["id"] for row in rows.values()] == [str(2**60 + 1), None]
    assert rows["b.jpg"]["version"].startswith("2026-01-02")
    assert counts.skipped == 1


@pytest.mark.parametrize(
    ("ids", "spelled"),
    [
        (pa.array([12345678901.0, None]), "12345678901"),
        (pa.array([UUID(int=7).bytes, None], pa.uuid()), str(UUID(int=7))),
    ],
)
def test_parquet_ids_are_spelled_as_their_owner_would(tmp_path, ids, spelled):
    pq.write_table(pa.table({"path": ["a.jpg", "b.jpg"], "id": ids}), tmp_path / "l.pq")
    rows, _ = list_source(open_source(tmp_path / "l.pq", CropSettings()))
    assert [row["id"] for row in rows.values()] == [spelled, None]


def test_repeats_sidecars_raw_and_our_own_output_are_counted(tmp_path):
    text = f"a.jpg\n./a.jpg\na.xmp\nb.NEF\nout/thumbnails/a.jpg\n{tmp_path}/out/maps/a.png\n"
    rows, counts = list_source(open_list(tmp_path, "l.txt", text, open_store(tmp_path / "out")))
    assert (list(rows), counts) == (["a.jpg"], ListingCounts(skipped=4, unsupported=1))


@pytest.mark.parametrize("name", ["l.txt", "l.csv"])
def test_a_list_of_nothing_has_no_photos(tmp_path, name):
    text = "path\n" if name == "l.csv" else ""
    assert list_source(open_list(tmp_path, name, text)) == ({}, ListingCounts())


@pytest.mark.parametrize(
    ("name", "text", "columns", "message"),
    [
        (
            "l.csv",
            "path,version\nb,1\na,2\n\nb,3\n",
            {},
            "line 5: 'b' is listed before with another",
        ),
        ("l.csv", "path,id\na,1\n", {"id": "sku"}, "no column is named 'sku'"),
        ("l.csv", "a.jpg\nb.jpg\n", {}, "no column is named 'path'; the header has 'a.jpg'"),
        (
            "l.txt",
            "a\nhttps://host/b?key=hunter2\n",
            {},
            "line 2: expected a path.* not fetched from the web",
        ),
        ("l.txt", "s3://me:hunter2@bucket/b\n", {}, "line 1: expected a path"),
        ("l.txt", "file\tid\na.jpg\t1\n", {}, "no column is named 'path'; the header has 'file'"),
        ("l.txt", "a.jpg\t1\nb.jpg\t2\n", {}, "no column is named 'path'"),
        ("l.xlsx", "PK", {}, "save the list as CSV"),
        ("l.parquet", "PAR1", {}, "not a whole Parquet file"),
    ],
)
def test_a_bad_list_is_refused_with_the_cause(tmp_path, name, text, columns, message):
    with pytest.raises(WellframedError, match=message) as caught:
        list_source(open_list(tmp_path, name, text, columns=columns))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "text", ["path\tid\na b.jpg\t7\n", "Export\n\nID;Path\n7;a b.jpg", "Path\na b.jpg", "a b.jpg\t"]
)
def test_a_text_list_with_a_header_is_a_table(tmp_path, text):
    rows, _ = list_source(open_list(tmp_path, "l.txt", text))
    assert {key: row["id"] for key, row in rows.items()} == {
        "a b.jpg": "7" if "7" in text else None
    }


def test_only_a_photo_that_the_store_says_is_gone_is_missing(tmp_path, bucket, minio):
    (tmp_path / "link.jpg").symlink_to("unmounted/a.jpg")
    (tmp_path / "loop.jpg").symlink_to("loop.jpg")
    gone = [f"{bucket}/gone.jpg", "gone.jpg"]
    others = [f"{bucket}/denied.jpg", "s3://no-such-bucket/a.jpg", "link.jpg", "loop.jpg/a.jpg"]
    with FaultyProxy(minio.endpoint, lambda _, path: "deny" if "denied" in path else None) as proxy:
        access = {"endpoint": proxy.endpoint, "retry_seconds": 0}
        source = open_list(tmp_path, "l.txt", "\n".join(gone + others), source=access)
        rows, _ = list_source(source)
        assert {key for key in gone + others if rows[key]["version"] == MISSING_VERSION} == {*gone}
        assert [source.store_version(key) for key in [*gone, others[0]]] == [None] * 3
        proxy.fault = lambda *_: "expired"
        with pytest.raises(BadCredentials):
            list_source(source)


def absent_in(source):
    photos = pa.Table.from_batches(source.photos(ListingCounts()))
    return sorted(source.absent(photos).to_pylist())


def test_a_list_with_versions_is_checked_against_the_store(any_address, tmp_path):
    store = open_store(any_address)
    for key in ["a.jpg", "x/b.jpg", "x/y/c.jpg"]:
        store.write(key, b"")
    (tmp_path / "local.jpg").touch()
    there = ["a.jpg", "x/y/c.jpg", store.locate("x/b.jpg"), f"{tmp_path}/local.jpg"]
    gone = ["x/a.jpg", "z/é.jpg", store.locate("x/c.jpg"), f"{tmp_path}/gone.jpg"]
    text = "path,version\nasked.jpg,\n" + "".join(f"{key},v1\n" for key in there + gone)
    source = open_list(any_address, "l.csv", text)
    assert absent_in(source) == sorted(gone)
    assert source.store_version("a.jpg") == store.stat("a.jpg").version
    assert absent_in(open_source(any_address, CropSettings())) == []


def test_absent_photos_are_found_by_one_listing(tmp_path, bucket, minio):
    keys = [f"{bucket}/p/{number:02}/a.jpg" for number in range(30)]
    for key in keys[1:]:
        open_store(key.removesuffix("/a.jpg")).write("a.jpg", b"")
    text = "path,version\n" + "".join(f"{key},v1\n" for key in keys)
    with FaultyProxy(minio.endpoint) as proxy:
        source = open_list(tmp_path, "l.csv", text, source={"endpoint": proxy.endpoint})
        assert absent_in(source) == keys[:1]
        [(_, request)] = proxy.requests
        assert "prefix=p%2F" in request
