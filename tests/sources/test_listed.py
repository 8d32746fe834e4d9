import pickle
from datetime import datetime
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.listing import list_source
from support.proxy import FaultyProxy
from wellframed.errors import WellframedError
from wellframed.settings import CropSettings
from wellframed.sources import ListingCounts, open_source
from wellframed.storage import NotFound, open_store


def open_list(folder, name, text, dest=None, **settings):
    store = open_store(folder)
    store.write(name, text.encode())
    return open_source(store.locate(name), CropSettings(**settings), dest)


def test_relative_paths_start_at_the_list_and_ids_stay_as_written(dest_address):
    store = open_store(dest_address)
    store.write("x/a, b.jpg", b"photo")
    text = 'ID,Path\n007,"./x/a, b.jpg"\n1e5 ,gone.jpg\nNA,null\n,none.jpg\n'
    source = open_list(dest_address, "list.CSV", text)
    rows, _ = list_source(source)
    ids = {key: row["id"] for key, row in rows.items()}
    assert ids == {"x/a, b.jpg": "007", "gone.jpg": "1e5 ", "null": "NA", "none.jpg": None}
    assert (rows["x/a, b.jpg"]["size"], rows["x/a, b.jpg"]["version"]) == store.stat("x/a, b.jpg")
    assert pickle.loads(pickle.dumps(source)).read("x/a, b.jpg") == b"photo"
    assert rows["gone.jpg"]["size"] is None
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


@pytest.mark.parametrize("value", [12345678901.0, UUID(int=7)])
def test_parquet_ids_are_spelled_as_their_owner_would(tmp_path, value):
    pq.write_table(pa.table({"path": ["a.jpg", "b.jpg"], "id": [value, None]}), tmp_path / "l.pq")
    rows, _ = list_source(open_source(tmp_path / "l.pq", CropSettings()))
    assert [row["id"] for row in rows.values()] == [str(value).removesuffix(".0"), None]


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
        ("l.csv", "path,id\nb,1\na,2\n\nb,3\n", {}, "line 5: 'b' is listed before with another id"),
        ("l.csv", "path,id\na,1\n", {"id": "sku"}, "no column is named 'sku'"),
        ("l.csv", "a.jpg\nb.jpg\n", {}, "no column is named 'path'; the header has 'a.jpg'"),
        ("l.txt", "a\nhttps://host/b?key=hunter2\n", {}, "line 2: expected a path or s3://"),
        ("l.txt", "s3://me:hunter2@bucket/b\n", {}, "line 1: expected a path or s3://"),
        ("l.xlsx", "PK", {}, "save the list as CSV"),
        ("l.parquet", "PAR1", {}, "not a whole Parquet file"),
    ],
)
def test_a_bad_list_is_refused_with_the_cause(tmp_path, name, text, columns, message):
    with pytest.raises(WellframedError, match=message) as caught:
        list_source(open_list(tmp_path, name, text, columns=columns))
    assert "hunter2" not in str(caught.value)
