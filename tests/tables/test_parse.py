import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wellframed.errors import WellframedError
from wellframed.tables.parse import parse_table


def read(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return parse_table(
        str(tmp_path / "t.csv"),
        (tmp_path / "t.csv").read_bytes(),
        ["path", "x1"],
        ["note", "absent"],
    )


@pytest.mark.parametrize(
    "text",
    [
        'path,x1,note\né.jpg,007,"a,b;c"\nb.jpg,2,\n',
        '\ufeffpath,x1,note\r\né.jpg,007,"a,b;c"\r\nb.jpg,2,',
        'path,x1,note\ré.jpg,007,"a,b;c"\rb.jpg,2\r',
        'sep=;\nPath;X1;NOTE\né.jpg;007;"a,b;c"\n;;\nb.jpg;2;\n;;\n',
        "note\tx1\tpath\tmore\na,b;c\t007\té.jpg\t\n\t2\tb.jpg\t\n",
        'Our photos,,\n\n"path", "x1" , note,,\n é.jpg , 007, "a,b;c",,\n  \nb.jpg,2,,,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text).table.to_pydict() == {
        "path": ["é.jpg", "b.jpg"],
        "x1": ["007", "2"],
        "note": ["a,b;c", None],
    }


def test_a_row_knows_its_line(tmp_path):
    rows = read(tmp_path, 'title\npath,x1,note\n\na,1,"two\nlines"\nb,2\n')
    assert [rows.where(row) for row in (0, 1)] == [f"{tmp_path}/t.csv, line {n}" for n in (4, 6)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "no column is named 'path'"),
        ("path;y1\n", "line 1: no column is named 'x1'; the header has 'path', 'y1'"),
        ("path,x1,Path\n", "two columns are named 'path'"),
        ("path,x1\na,1\nb, c.jpg,2\n", "line 3: more cells than columns"),
        ('path,x1\na,1\n"b,2\nc,3\n', "line 3: a quote is never closed"),
        ("path,x1\né,1\n".encode("cp1252"), "not UTF-8"),
        ("path,x1\né,1\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_unclear_table_is_refused_with_file_and_cause(tmp_path, data, message):
    with pytest.raises(WellframedError, match=rf"t\.csv.*{message}"):
        read(tmp_path, data)


@pytest.mark.parametrize(
    "text",
    [
        'path,x1,note\na.jpg,1,"Big print\nb.jpg,2,\n\nc.jpg,3,Frame 12"\nd.jpg,4,\n',
        'path,x1,note\na,1,"Big print\nb,2,x\nc,3,y\nd,4,Frame 12"\n',
        'note;path;x1\r\n"Big print;a;1\r\n;b;2\r\n;c;3\r\nFrame 12";d;4\r\n',
        'path,x1,note\na.jpg,1,"Big print\nb.jpg,2\nc.jpg\nd.jpg, 4, Frame 12"\n',
        'path, x1, note\na, 1, "Big print\nb, 2, x\nc, 3, y\nd, 4, Frame 12"\n',
        'path,x1\n"a.jpg,1\nb.jpg,2\nc.jpg,3\nd.jpg",4\n',
    ],
)
def test_rows_swallowed_by_a_stray_quote_are_refused(tmp_path, text):
    with pytest.raises(WellframedError, match=r"line 2: a quote opens here and closes on line 5"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("path", "note"),
    [
        ("a.jpg", "Oak frame\nRed, green, or blue\n\nShips in 3,5 days"),
        ("a.jpg", "Replaces\nold.jpg"),
        ("line\nbreak.jpg", "x"),
    ],
)
def test_a_cell_may_still_have_line_breaks(tmp_path, path, note):
    rows = read(tmp_path, f'path,x1,note\n"{path}",1,"{note}"\nb.jpg,2,\n')
    assert rows.table.to_pylist()[0] == {"path": path, "x1": "1", "note": note}


@pytest.mark.parametrize(
    ("whole", "damaged", "checksums", "cause"),
    [
        (b"path", b"pa\xffh", False, "not a whole Parquet file"),
        (b"caf?.jpg", b"caf\xe9.jpg", False, "not UTF-8"),
        (b"caf?.jpg", b"cafe.jpg", True, "not a whole Parquet file"),
    ],
)
def test_a_damaged_parquet_file_is_refused(whole, damaged, checksums, cause):
    sink, table = pa.BufferOutputStream(), pa.table({"path": ["caf?.jpg"]})
    pq.write_table(
        table, sink, compression="none", store_schema=False, write_page_checksum=checksums
    )
    data = bytes(sink.getvalue())
    assert parse_table("t.parquet", data, ["path"]).table == table
    with pytest.raises(WellframedError, match=cause):
        parse_table("t.parquet", data.replace(whole, damaged), ["path"])
