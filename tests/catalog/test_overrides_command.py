"""`wellframed overrides`: what it refuses, and the tables that it writes."""

import csv
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import REPOSITORY
from support.catalogue import SIZES, Catalogue, jpeg
from support.editor import Editor
from wellframed import read_manifest
from wellframed.labels import read_examples
from wellframed.overrides.changes import Changes
from wellframed.overrides.imports import import_now
from wellframed.overrides.override import Action, Override
from wellframed.overrides.stored import read_overrides, update_overrides
from wellframed.storage import open_store

WRONG_ROWS = {
    "0001.jpg,c,whole": "there is no size 'c'; use a, b, or none for all",
    "nowhere.jpg,,whole": "the catalogue has no photo with the key 'nowhere.jpg'",
    ",a,whole": "the key is empty",
    "0001.jpg,,crop it": "the action must be one of",
    "0001.jpg,,box,0,0,130,90": "not inside the 120x90 photo",
    "0001.jpg,,box,0,0,99999999999,90": "not inside the 120x90 photo",
    "0001.jpg,,box,50,0,40,90": "a box needs 0 <= x1 < x2",
    "0001.jpg,,box,0,0,50": "y2 is empty",
    "0001.jpg,,keep": "needs x1, y1, x2 and y2",
    "0001.jpg,,whole,0,0,9,9": "takes no box",
    "0001.jpg,,box,0.1,0.1,0.9,0.9": "whole number of pixels",
    "0001.jpg,,box,0,0,1,1": "fractions of the photo",
    "0001.jpg,,whole,,,,,1.2E+31": "is no checksum",
    "0000.jpg,a,keep,0,0,50,50": "line 2 has another override for '0000.jpg' in size 'a'",
}


def stored(catalogue):
    return [
        (row["key"], row["rendition"]) for row in read_overrides(catalogue.dest).table.to_pylist()
    ]


def test_a_wrong_row_is_refused_with_its_line_and_nothing_is_imported(editor, catalogue):
    for line, message in WRONG_ROWS.items():
        printed = editor.imports("0000.jpg,a,box,0,0,50,50", line, status=2)
        assert ".csv, line 3: " in printed and message in printed, line
    for typed, meant in {"Size": "rendition", "rendtion": "rendition", "actoin": "action"}.items():
        misnamed = editor.table("0001.jpg,a,0,0,9,9", header=f"key,{typed},x1,y1,x2,y2")
        assert f"{typed!r} to {meant!r}" in editor.command("--import", misnamed, status=2)
    assert stored(catalogue) == []


def test_notes_are_passed_over_and_a_box_that_is_no_crop_is_pointed_out(editor):
    lines = ["0001.jpg,a,0,0,50,50,a cat,good", "0002.jpg,a,0,0,50,40,,"]
    table = editor.table(*lines, header="key,rendition,x1,y1,x2,y2,caption,notes")
    printed = editor.command("--import", table)
    assert "2 added. Regions to keep, for not having the size's ratio: 1." in printed


def test_an_export_can_be_reconfirmed_after_a_takedown(editor, catalogue):
    editor.imports(*(f"000{number}.jpg,,whole" for number in range(3)))
    catalogue.add("0001.jpg")
    catalogue.source.delete(["0002.jpg"])
    catalogue.run()
    file = editor.folder / "all.csv"
    assert "1 active, 1 suspended, 1 dormant" in editor.command("--export", file)
    assert "2 as before, 1 changed" in editor.command("--import", file, "--reconfirm")
    assert "2 active, 0 suspended, 1 dormant" in editor.command()


def test_the_limit_holds_for_a_table_and_for_dest(editor, catalogue, monkeypatch):
    for module in ("table", "changes"):
        monkeypatch.setattr(f"wellframed.overrides.{module}.MOST_OVERRIDES", 2)
    lines = [f"000{number}.jpg,,whole" for number in range(3)]
    assert "csv is over the limit of 2" in editor.imports(*lines, status=2)
    editor.imports(*lines[:2])
    assert "DEST would be over the limit" in editor.imports(lines[2], status=2)


def test_removing_by_table(editor, catalogue):
    editor.imports(*(f"000{number}.jpg,{size},whole" for number in (1, 2) for size in ("a", "")))
    wrong = editor.table("0001.jpg,a", "0001.jpg,b", header="key,rendition")
    assert "line 3: there is no override" in editor.command("--remove", wrong, status=2)
    assert "there is no override" in editor.command("--remove", "0003.jpg", status=2)
    editor.command("--remove", editor.table("0001.jpg,", header="key,rendition"))
    editor.command("--remove", editor.table("0002.jpg", header="key"))
    assert stored(catalogue) == [("0001.jpg", "a")]


def test_two_imports_at_once_both_count(dest_address):
    dest = open_store(dest_address)
    whole = Override(Action.WHOLE), "0" * 32
    others = [Changes({(key, None): whole}) for key in ("b.jpg", "c.jpg")]

    def overtaken(table):
        if others:
            update_overrides(dest, others.pop().apply)
        return Changes({("a.jpg", None): whole}).apply(table)

    update_overrides(dest, overtaken)
    assert read_overrides(dest).table["key"].to_pylist() == ["a.jpg", "b.jpg", "c.jpg"]


@pytest.mark.parametrize("name", ["all.csv", "all.parquet"])
def test_an_export_comes_back_as_it_was(editor, catalogue, name):
    keys = ["=1+1.jpg", "'=1+1.jpg", "'90s.jpg", "-é.jpg", "@a.jpg", ' a,"b";\n.jpg', "007"]
    catalogue.add(*keys)
    catalogue.run()
    file = editor.folder / name
    pq.write_table(pa.table({"key": keys, "action": ["whole"] * 7}), editor.folder / "in.parquet")
    editor.command("--import", editor.folder / "in.parquet")
    editor.imports("0001.jpg,a,keep,1,2,30,40")
    before = read_overrides(catalogue.dest).table
    assert "8 active" in editor.command("--export", file)
    if name.endswith("csv"):
        with file.open(encoding="utf-8-sig", newline="") as text:
            cells = [cell for row in csv.reader(text) for cell in row]
        assert "'007" in cells and not [cell for cell in cells if re.match(r"[=+\-@\s]", cell)]
    assert "8 removed" in editor.command("--remove", file)
    editor.command("--import", file)
    assert read_overrides(catalogue.dest).table == before
    assert "1 as before" in editor.imports("=1+1.jpg,,whole")  # Excel can eat the apostrophe
    own = catalogue.dest.locate("overrides.parquet")
    assert "name another file" in editor.command("--export", own, status=2)


@pytest.mark.parametrize("listed", [False, True])
def test_training_reads_the_editors_crops(quick, dest_address, tmp_path, capsys, listed):
    catalogue = Catalogue(dest_address, tmp_path / "out")
    catalogue.fill(5)
    catalogue.source.write("list.txt", "".join(f"000{n}.jpg\n" for n in range(5)).encode())
    address = catalogue.source.locate("list.txt" if listed else "")
    catalogue.run(address=address, renditions=SIZES)
    editor, file = Editor(catalogue, tmp_path, capsys), tmp_path / "labels" / "crops.csv"
    assert "no active override" in editor.command("--training-table", file, status=2)
    editor.imports(
        *("0000.jpg,a,box,0,0,50,50", "0000.jpg,b,box,0,0,100,50", "0001.jpg,,whole"),
        *("0002.jpg,,keep,0,0,50,50", "0003.jpg,a,box,0,0,20,80", "0004.jpg,a,box,0,0,50,50"),
    )
    catalogue.source.write("0004.jpg", jpeg(60, 60))
    catalogue.run(address=address)
    editor.command("--training-table", file)
    assert {example.photo: example.best_crops.tolist() for example in read_examples([file])} == {
        catalogue.source.locate("0000.jpg"): [[0, 0, 50, 50], [0, 0, 100, 50]],
        catalogue.source.locate("0001.jpg"): [[0, 0, 120, 90]],
    }


def test_the_manuals_table_suits_the_samples(quick, tmp_path, capsys):
    page = (REPOSITORY / "docs/overrides.md").read_text(encoding="utf-8")
    header, *lines = re.search(r"```csv\n(.*?)```", page, re.DOTALL)[1].splitlines()
    catalogue = Catalogue(REPOSITORY / "samples", tmp_path / "out")
    catalogue.run(overrides=Editor(catalogue, tmp_path, capsys).table(*lines, header=header))
    assert catalogue.rows()["astronaut.jpg", "square"]["score"] is None
    assert len(stored(catalogue)) == len(lines)


def test_an_edit_made_on_an_override_that_has_changed_is_skipped(editor, catalogue):
    editor.imports("0001.jpg,a,whole", "0002.jpg,a,box,0,0,50,50", "0003.jpg,a,whole")
    table = editor.table(
        "0001.jpg,a,box,0,0,9,9,none",
        '0002.jpg,a,box,0,0,9,9,"none or box 0,0,50,50"',
        "0003.jpg,a,remove,,,,,none",
        header="key,rendition,action,x1,y1,x2,y2,replaces",
    )
    [note] = [one for one in catalogue.run(overrides=table).notes if "Overrides" in one]
    assert "2 skipped, 1 changed" in note and "Skipped line 4: " in note
    assert "line 2: the override of '0001.jpg' in size 'a' has changed" in note
    assert [row["x2"] for row in editor.stored()] == [None, 9, None]
    assert "1 changed, 1 as before, 1 removed" in editor.command("--import", table, "--overwrite")
    assert [row["x2"] for row in editor.stored()] == [9, 9]
    for cells, message in {"yes,": "replaces must be like", "none,1.2E+31": "as_of must"}.items():
        wrong = editor.table(f"0001.jpg,whole,{cells}", header="key,action,replaces,as_of")
        assert message in editor.command("--import", wrong, status=2)


def test_an_import_between_the_check_and_the_write_is_noticed(editor, catalogue, monkeypatch):
    def overtaken(dest, changes):
        import_now(dest, Changes({("0001.jpg", None): (Override(Action.WHOLE), "0" * 32)}))
        return import_now(dest, changes)

    monkeypatch.setattr("wellframed.cli.overrides.import_now", overtaken)
    table = editor.table("0001.jpg,0,0,9,9,none", header="key,x1,y1,x2,y2,replaces")
    assert "has just changed '0001.jpg'" in editor.command("--import", table, status=2)
    assert [row["action"] for row in editor.stored()] == ["whole"]


def test_a_table_from_the_page_of_version_01_outlives_a_takedown_and_a_size(editor, catalogue):
    rows = catalogue.rows()
    lines = [
        f'"{key}","{size}",box,0,0,50,50,"{rows[key, size]["checksum"]}"'
        for key, size in [("0001.jpg", "a"), ("0002.jpg", "a"), ("0003.jpg", "b")]
    ]
    catalogue.source.delete(["0002.jpg"])
    catalogue.run(drop_sizes=("b",))
    printed = editor.imports(*lines)
    assert "Skipped line 3: the catalogue has no photo with the key '0002.jpg'." in printed
    assert "Skipped line 4: for '0003.jpg', there is no size 'b'" in printed
    assert stored(catalogue) == [("0001.jpg", "a")]


def test_photos_can_be_named_by_id(catalogue, tmp_path, capsys):
    catalogue.fill(3)
    lines = "path,id\n0000.jpg,007\n0000.jpg,x\n0001.jpg,y\n0002.jpg,z\n"
    catalogue.source.write("list.csv", lines.encode())
    editor, listed = Editor(catalogue, tmp_path, capsys), catalogue.source.locate("list.csv")

    def by_id(*lines):
        return editor.table(*lines, header="id,rendition,action")

    catalogue.run(address=listed, renditions=SIZES, overrides=by_id("x,a,whole", "007,a,whole"))
    rows = read_manifest(catalogue.dest.address, filter=[("override", "=", "whole")])
    assert rows["id"].to_pylist() == ["007", "x"]
    printed = editor.command("--import", by_id("y,,whole", "gone,,whole"))
    assert "1 added" in printed and "Skipped line 3: no photo has the id 'gone'" in printed
    printed = editor.command("--import", by_id("x,b,whole", "007,b,remove"), status=2)
    assert "line 2 has another override for '0000.jpg'" in printed
    editor.command("--import", editor.table("0002.jpg,y,whole", header="key,id,action"))
    editor.command("--remove", editor.table("007", header="id"))
    assert stored(catalogue) == [("0001.jpg", None), ("0002.jpg", None)]
    assert "2 active" in editor.command()
    nameless = editor.table("0001.jpg", header="photo")
    assert "no column is named 'key' or 'id'" in editor.command("--import", nameless, status=2)
