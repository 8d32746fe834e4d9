import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from wellframed import WellframedError
from wellframed.labels import read_examples
from wellframed.storage import open_store

HEADER = "photo,x1,y1,x2,y2,score,split"


@pytest.fixture
def table(tmp_path):
    for name in ("a.png", "b.png"):
        Image.new("RGB", (2000, 100)).save(tmp_path / name)
    return tmp_path / "crops.csv"


def labels_in(address):
    return [
        (one.rated_crops.tolist(), one.ratings.tolist(), one.best_crops.tolist(), one.split)
        for one in read_examples([address])
    ]


EXPECTED = [
    ([[0, 0, 50, 50], [9, 9, 1500, 100]], [2, 4.5], [], "train"),
    ([], [], [[1, 2, 30, 40]], "test"),
]
CLEAN = f"{HEADER}\na.png,0,0,50,50,2,train\nb.png,1,2,30,40,,test\n./a.png,9,9,1500,100,4.5,\n"


def test_a_spreadsheets_table_reads_as_a_clean_one(table):
    table.write_text(CLEAN)
    assert labels_in(table) == EXPECTED
    saved = CLEAN.replace(",", ";").replace("4.5", "4,5").replace("\n", "\r\n\r\n")
    table.write_bytes(saved.replace("photo", "Photo").replace("test", "Test").encode("utf-8-sig"))
    assert labels_in(table) == EXPECTED


def test_photos_are_found_beside_a_table_on_s3(table, bucket):
    store = open_store(f"{bucket}/labels")
    store.write("crops.csv", CLEAN.encode())
    for name in ("a.png", "b.png"):
        store.write(name, (table.parent / name).read_bytes())
    assert labels_in(store.locate("crops.csv")) == EXPECTED


def test_parquet_may_hold_fractions_and_a_person(table):
    row = {"photo": "a.png", "x1": 0.5, "y1": 0, "x2": 50, "y2": 50}
    person = {"person_x1": 5, "person_y1": 6, "person_x2": 20, "person_y2": 90}
    pq.write_table(pa.Table.from_pylist([row | person]), table.with_suffix(".parquet"))
    (example,) = read_examples([table.with_suffix(".parquet")])
    assert example.best_crops.tolist() == [[0.5, 0, 50, 50]]
    assert example.main_person.tolist() == [5, 6, 20, 90]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.png,0,0,50,500,3,", "not inside the 2000x100 photo"),
        ("a.png,50,0,10,50,3,", "a box needs"),
        ("a.png,0,0,,50,3,", "x2 is empty"),
        ("a.png,0,0,1.500,50,3,", "x2 must be a whole number"),
        ("a.png,0,0,50,50,80,", "the score 80 is not from 0 to 5"),
        ("a.png,0,0,50,50,good,", "score must be a number"),
        ("a.png,0,0,50,50,,", "no score"),
        ("a.png,0,0,50,50,3,test", "in the train split above"),
        ("b.png,0,0,50,50,3,dev", "split must be"),
        ("missing.png,0,0,50,50,3,", "missing.png"),
        (",0,0,50,50,3,", "the photo is empty"),
    ],
)
def test_a_wrong_row_is_refused_with_its_line(table, row, message):
    table.write_text(f"{HEADER}\na.png,0,0,50,50,2,train\n\n{row}\n")
    with pytest.raises(WellframedError, match=rf"crops\.csv, line 4: .*{message}"):
        read_examples([table])


def test_ratings_under_another_name_are_not_taken_for_best_crops(table):
    table.write_text(CLEAN.replace("score", "Rating"))
    with pytest.raises(WellframedError, match="rename the column 'rating' to 'score'"):
        read_examples([table])
