import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from wellframed import WellframedError
from wellframed.labels import read_examples, read_unlabelled


@pytest.fixture
def table(tmp_path):
    (tmp_path / "pets/images").mkdir(parents=True)
    for name in ("a.png", "b.png"):
        Image.new("RGB", (2000, 100)).save(tmp_path / "pets/images" / name)
    return tmp_path / "pets/boxes.csv"


def boxes_in(address):
    return [
        {kind: labels.boxes.tolist() for kind, labels in example.regions.items()}
        for example in read_examples([address])
    ]


def test_the_folder_names_the_kind_and_an_empty_row_says_there_is_none(table):
    table.write_text("image,x1,y1,x2,y2\na.png,1.5,2,30,40\nb.png,,,,\n")
    expected = [{"animal_head": [[1.5, 2, 30, 40]]}, {"animal_head": []}]
    assert boxes_in(table) == boxes_in(table.parent) == boxes_in(table.parent.parent) == expected
    assert {example.dataset for example in read_examples([table])} == {"pets"}


def test_each_kind_of_a_table_is_labelled_in_each_of_its_photos(table):
    rows = [{"image": "a.png", "kind": "Our logo"}, {"image": "b.png", "kind": "text"}]
    box = {"x1": 1, "y1": 2, "x2": 30, "y2": 40, "ignore": False}
    pq.write_table(
        pa.Table.from_pylist([row | box for row in rows]), table.with_name("own.parquet")
    )
    assert boxes_in(table.with_name("own.parquet")) == [
        {"our_logo": [[1, 2, 30, 40]], "text": []},
        {"our_logo": [], "text": [[1, 2, 30, 40]]},
    ]


def test_outlines_and_ignored_boxes(table):
    header = "image,x1,y1,x2,y2,ignore,outline"
    table.write_text(f"{header}\na.png,1,2,30,40,0,1 2 30 2 9 40\na.png,5,6,7,8,1,\n")
    labels = read_examples([table])[0].regions["animal_head"]
    assert labels.ignored.tolist() == [False, True]
    assert [outline.tolist() for outline in labels.outlines] == [
        [[1, 2], [30, 2], [9, 40]],
        [[5, 6], [7, 6], [7, 8], [5, 8]],
    ]


def test_a_table_of_crops_may_still_be_named_boxes(table):
    table.write_text("photo,x1,y1,x2,y2,kind\nimages/a.png,1,2,30,40,hero\n")
    (example,) = read_examples([table])
    assert (example.best_crops.tolist(), example.regions) == ([[1, 2, 30, 40]], {})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.png,0,0,50,500,logo,,", "not inside the 2000x100 photo"),
        ("a.png,0,0,,50,logo,,", "is empty or not inside"),
        ("a.png,0.1,0.1,0.5,0.5,logo,,", "give pixels"),
        ("a.png,1.024,0,1.500,50,logo,,", "no thousands separator"),
        ("a.png,0,0,50,50,,,", "the kind is empty"),
        ("a.png,0,0,50,50,logo,maybe,", "ignore must be 0 or 1"),
        ("a.png,0,0,50,50,logo,,1 2 3", "outline must be x y pairs"),
        ("missing.png,0,0,50,50,logo,,", "missing.png"),
    ],
)
def test_a_wrong_row_is_refused_with_its_line(table, row, message):
    table.write_text(f"image,x1,y1,x2,y2,kind,ignore,outline\na.png,0,0,50,50,logo,,\n{row}\n")
    with pytest.raises(WellframedError, match=rf"boxes\.csv, line 3: .*{message}"):
        read_examples([table])


def test_kinds_under_another_name_are_not_merged(table):
    table.write_text("image,x1,y1,x2,y2,class\na.png,0,0,50,50,logo\n")
    with pytest.raises(WellframedError, match="rename the column 'class' to 'kind'"):
        read_examples([table])


def test_unlabelled_photos_are_found_below_their_folder(table):
    table.write_text("not a photo")
    examples = read_unlabelled([table.parent])
    assert [(one.dataset, one.size, one.regions) for one in examples] == [
        ("pets", (2000, 100), {})
    ] * 2


def test_spellings_of_one_kind_and_numbers_with_exponents_are_read_alike(table):
    rows = "a.png,1,2,3.05E+01,40,Cafe\u0301", "a.png,1,2,30.5,4e1,caf\u00e9"
    table.write_text("\n".join(["image,x1,y1,x2,y2,kind", *rows]), encoding="utf-8")
    assert boxes_in(table) == [{"caf\u00e9": [[1, 2, 30.5, 40]] * 2}]
