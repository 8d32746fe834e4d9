import json
import re
import shutil
from pathlib import Path

import duckdb
import pyarrow.compute as pc
import pytest

from support import REPOSITORY
from wellframed import WellframedError, read_manifest
from wellframed.manifest import SCHEMA

# Written by the first release. Never make it again: later formats get folders of their own.
FORMAT_1 = Path(__file__).parent / "format-1"
PAGE = (REPOSITORY / "docs" / "manifest.md").read_text()


def test_format_1_opens():
    table = read_manifest(FORMAT_1)
    assert table.schema == SCHEMA
    bad, good, stale = table.filter(pc.field("rendition") == "a").to_pylist()
    assert (bad["key"], bad["status"], bad["x1"]) == ("bad.jpg", "error", None)
    assert [good[edge] for edge in ("x1", "y1", "x2", "y2")] == [15, 0, 105, 90]
    assert good["people"][0]["head"] == [1, 2, 3, 4]
    assert (stale["key"], stale["status"], stale["flags"]) == ("été/stale.jpg", "ok", ["stale"])


@pytest.mark.parametrize("failed", [pc.field("status") == "error", [("status", "=", "error")]])
def test_filter_may_use_columns_that_are_left_out(failed):
    table = read_manifest(FORMAT_1, columns=["rendition", "key"], filter=failed)
    assert table.to_pydict() == {"rendition": ["a", "b"], "key": ["bad.jpg", "bad.jpg"]}


def test_documented_query_sees_only_the_current_manifest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [current] = (shutil.copytree(FORMAT_1, tmp_path / "out") / "manifests").iterdir()
    for other in ("20000101T000000000Z-000000", "29990101T000000000Z-000000"):
        shutil.copytree(current, current.with_name(other))
    [query] = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)
    rows = duckdb.connect().execute(query).fetchall()
    assert [row[:2] for row in rows] == [
        (key, name) for key in ("good.jpg", "été/stale.jpg") for name in "ab"
    ]


def test_every_column_is_documented():
    assert [name for name in SCHEMA.names if f"`{name}`" not in PAGE] == []


def test_what_cannot_be_read_is_explained(tmp_path):
    with pytest.raises(WellframedError, match="no column 'box'"):
        read_manifest(FORMAT_1, columns=["box"])
    with pytest.raises(WellframedError, match="holds no manifest"):
        read_manifest(tmp_path)
    for text, message in [("{", "damaged"), (json.dumps({"format_version": 99}), "upgrade")]:
        (tmp_path / "current.json").write_text(text)
        with pytest.raises(WellframedError, match=message):
            read_manifest(tmp_path)
