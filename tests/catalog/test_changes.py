"""A database and a CDN that follow a catalogue from its changes alone."""

import csv
import io
import json
import random
import sqlite3

import pyarrow.parquet as pq
import pytest

from support.catalogue import SIZES, never
from wellframed import Catalog, WellframedError, read_changes, read_manifest
from wellframed.cli import main

COLUMNS = ("key", "rendition", "thumbnail", "status", "x1", "y1", "x2", "y2", "colour")


class Follower:
    def __init__(self, catalogue):
        self.catalogue, self.since, self.cached = catalogue, None, set()
        self.database = sqlite3.connect(":memory:")
        self.database.execute(f"CREATE TABLE crops ({', '.join(COLUMNS)}, UNIQUE (key, rendition))")

    def browse(self):
        self.cached |= set(self.catalogue.files())

    def follow(self):
        changes = read_changes(self.catalogue.dest.address, self.since)
        self.since = changes.schema.metadata[b"manifest"].decode()
        for row in changes.to_pylist():
            self.cached.discard(row["old_thumbnail"])
            if row["change"] != "added":
                statement = "DELETE FROM crops WHERE key = :key AND rendition = :rendition"
                assert self.database.execute(statement, row).rowcount == bool(row["rendition"])
            if row["change"] != "removed":
                self.database.execute(f"INSERT INTO crops VALUES (:{', :'.join(COLUMNS)})", row)

    def check(self):
        rows = self.database.execute("SELECT * FROM crops ORDER BY key, rendition").fetchall()
        assert rows == [tuple(row[x] for x in COLUMNS) for row in self.catalogue.rows().values()]
        assert self.cached <= set(self.catalogue.files())


@pytest.mark.parametrize("seed", range(6))
def test_a_table_kept_from_changes_equals_the_manifest(catalogue, wait, seed):
    chance, follower = random.Random(seed), Follower(catalogue)
    catalog = Catalog(catalogue.dest.address)
    catalogue.fill(12)
    manifests = [catalogue.run(renditions=SIZES, maps=seed % 2 == 0, keep_days=5).manifest]
    follower.follow()
    for night in range(12):
        key, other = chance.sample(sorted(catalogue.photos()), 2)
        options = {}
        match chance.choice(["new", "add", "replace", "spoil", "delete", "down", "size", "back"]):
            case "new":
                catalogue.add(f"{night}.jpg")
            case "add":
                catalogue.add(f"{night}.jpg", key)
                catalog.add(f"{night}.jpg"), catalog.add(key)
                follower.browse()
                catalogue.source.delete(chance.choice([[], [f"{night}.jpg"]]))
            case "replace":
                catalogue.add(key, other)
            case "spoil":
                catalogue.source.write(key, b"<html>")
            case "delete":
                catalogue.source.delete([key])
            case "down":
                catalog.take_down(key)
            case "size":
                options = {"renditions": {"c": {"width": 20 + night, "height": 20}}}
            case "back":
                words = ["manifests", catalogue.dest.address, "--roll-back", manifests[-2:][0]]
                assert main(words) == 0 or len(set(manifests[-2:])) == 1
        manifests.append(catalogue.run(**options).manifest)
        if night % 3 != 1:  # and the other nights are missed
            follower.follow()
            follower.check()
        follower.browse()
        wait(1)


def test_by_default_it_gives_the_last_manifests_changes(anywhere):
    anywhere.fill(3)
    anywhere.run(renditions={"a": SIZES["a"]})
    before = anywhere.rows()
    assert read_changes(anywhere.dest.address)["change"].to_pylist() == ["added"] * 3
    anywhere.add("0001.jpg", "new.jpg")
    anywhere.source.delete(["0002.jpg"])
    anywhere.source.write("0000.jpg", anywhere.source.read("0000.jpg"))
    anywhere.run()
    after = anywhere.rows()
    changes = read_changes(anywhere.dest.address)
    assert changes.column_names[:6] == [
        "key",
        "id",
        "rendition",
        "change",
        "thumbnail",
        "old_thumbnail",
    ]

    def path(rows, key):
        return rows[key, "a"]["thumbnail"]

    assert [tuple(row.values()) for row in changes.select([0, 3, 4, 5]).to_pylist()] == [
        ("0002.jpg", "removed", None, path(before, "0002.jpg")),
        ("0001.jpg", "changed", path(after, "0001.jpg"), path(before, "0001.jpg")),
        ("new.jpg", "added", path(after, "new.jpg"), None),
    ]


def test_it_reads_no_part_of_a_manifest(catalogue):
    catalogue.fill(3)
    catalogue.run(renditions=SIZES)
    catalogue.add("0001.jpg")
    catalogue.run()
    parts = [path for path in catalogue.files("manifests") if path.count("/") == 2]
    catalogue.dest.delete(path for path in parts if path.endswith(".parquet"))
    with pytest.raises(WellframedError):
        read_manifest(catalogue.dest.address)
    assert read_changes(catalogue.dest.address)["change"].to_pylist() == ["changed"] * 2


def test_an_expired_id_is_refused_with_the_remedy(catalogue, wait):
    catalogue.fill(2)
    first = catalogue.run(renditions=SIZES).manifest
    catalogue.add("0001.jpg")
    second = catalogue.run().manifest
    wait(31)
    assert catalogue.run(never).files_deleted == 2
    with pytest.raises(WellframedError, match="load the whole manifest afresh"):
        read_changes(catalogue.dest.address, first)
    deleted = read_changes(catalogue.dest.address, second).to_pylist()
    assert [(row["change"], row["rendition"]) for row in deleted] == [("removed", None)] * 2


def test_each_format_holds_the_same_rows_and_keys_stay_text(catalogue, tmp_path, capsysbinary):
    keys = ["=1+1.jpg", 'a,"é".jpg']
    catalogue.add(*keys)
    catalogue.run(renditions={"a": SIZES["a"]})

    def output(*words):
        assert main(["changes", catalogue.dest.address, *words]) == 0
        return capsysbinary.readouterr().out.decode()

    assert [json.loads(line)["key"] for line in output("--format", "jsonl").splitlines()] == keys
    assert [row["key"] for row in csv.DictReader(io.StringIO(output()))] == [f"'{keys[0]}", keys[1]]
    output("--out", str(tmp_path / "changes.parquet"))
    assert pq.read_table(tmp_path / "changes.parquet")["key"].to_pylist() == keys


def test_a_rollback_changes_each_id_of_a_shared_file(catalogue, tmp_path):
    catalogue.add("a.jpg")
    listed = tmp_path / "photos/list.csv"
    listed.write_text("path,id\na.jpg,A\na.jpg,B\n")
    first = catalogue.run(address=str(listed), renditions={"a": SIZES["a"]}).manifest
    catalogue.run(address=str(listed), renditions={"a": SIZES["b"]})
    assert main(["manifests", catalogue.dest.address, "--roll-back", first]) == 0
    changes = read_changes(catalogue.dest.address).select(["id", "change"]).to_pylist()
    assert changes == [{"id": name, "change": "changed"} for name in "AB"]


def test_a_file_that_was_made_again_is_not_reported_as_deleted(catalogue):
    catalogue.fill(3)
    first = catalogue.run(renditions=SIZES).manifest
    catalog = Catalog(catalogue.dest.address)
    for step in (catalog.take_down, catalog.add):
        step("0001.jpg")
        catalogue.run()
    assert len(read_changes(catalogue.dest.address, first)) == 0
