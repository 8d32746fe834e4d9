"""Damage to DEST is found, is never read as data, and is mended."""

import json
import random

import pytest

from support.catalogue import SIZES, never
from wellframed import WellframedError, read_manifest
from wellframed.cli import main
from wellframed.manifest.rollback import roll_back
from wellframed.manifest.snapshot import read_current


@pytest.fixture
def verify(capsys):
    def run(catalogue, *options, status):
        assert main(["verify", catalogue.dest.address, "--json", *options]) == status
        return json.loads(capsys.readouterr().out)["counts"]

    return run


def parts(catalogue):
    return [part.path for part in read_current(catalogue.dest)[0].parts]


def test_lost_and_stray_files_are_found_and_exactly_those_are_mended(anywhere, verify):
    anywhere.fill(6)
    anywhere.run(renditions=SIZES, maps=True)
    anywhere.add("0005.jpg")
    anywhere.run()
    anywhere.interrupt(renditions={"c": SIZES["a"]})
    assert verify(anywhere, status=0) == {}
    rows, whole = anywhere.rows(), anywhere.served()
    lost, cut = (rows[key, "a"]["thumbnail"] for key in ("0000.jpg", "0001.jpg"))
    anywhere.dest.delete([lost, rows["0002.jpg", "a"]["heatmap"]])
    anywhere.dest.write(cut, whole[cut][:99])
    strays = [lost[:-16] + "0123456789ab.jpg", "thumbnails/a/.wellframed-" + "0" * 32]
    for path in [*strays, "thumbnails/logo.png"]:
        anywhere.dest.write(path, b"x")
    before = anywhere.files("")
    found = {"thumbnails": 2, "maps": 1, "unaccounted": 2}
    assert verify(anywhere, status=1) == found and anywhere.files("") == before

    assert verify(anywhere, "--repair", status=0) == found
    assert verify(anywhere, status=0) == {}
    summary = anywhere.run()
    assert (summary.cropped, summary.thumbnails_written) == (3, 2)
    assert anywhere.rows() == rows
    assert anywhere.served() == whole | {"thumbnails/logo.png": b"x"}


@pytest.mark.parametrize("which", ["part", "pointer", "overrides"])
def test_no_flipped_bit_is_read_as_a_value(editor, catalogue, which):
    def read():
        if which == "overrides":
            return catalogue.run(dry_run=True).plan, editor.stored()
        return read_manifest(catalogue.dest.address), read_current(catalogue.dest)[0]

    catalogue.run(overrides=editor.table("0001.jpg,a,box,70,40,110,80"))
    path = {"part": parts(catalogue)[0], "pointer": "current.json"}.get(which, "overrides.parquet")
    data, right, choose = catalogue.dest.read(path), read(), random.Random(0)
    refused = 0
    for _ in range(150):
        flipped = bytearray(data)
        flipped[choose.randrange(len(data))] ^= 1 << choose.randrange(8)
        catalogue.dest.write(path, bytes(flipped))
        try:
            assert read() == right
        except WellframedError as error:
            refused += "damaged" in str(error)
    assert refused > 30


@pytest.mark.parametrize("damage", [b"PAR1", None])
def test_a_damaged_part_is_mended_without_moving_a_crop_or_breaking_a_page(
    catalogue, verify, models, damage
):
    catalogue.fill(12)
    first = catalogue.run(renditions=SIZES).manifest
    catalogue.add("0001.jpg", "0001b.jpg")
    catalogue.source.delete(["0002.jpg"])
    catalogue.run()
    rows, served, path = catalogue.rows(), catalogue.served(), parts(catalogue)[0]
    catalogue.dest.write(path, damage) if damage else catalogue.dest.delete([path])
    for attempt in (catalogue.run, catalogue.rows, lambda: roll_back(catalogue.dest, first)):
        with pytest.raises(WellframedError, match=r"wellframed verify .* --repair"):
            attempt()

    assert verify(catalogue, "--repair", status=0)["parts"] == 1
    assert catalogue.rows().items() <= rows.items() and catalogue.served() == served
    assert rows.keys() - catalogue.rows().keys() == {
        (key, name) for key in ("0001.jpg", "0001b.jpg") for name in SIZES
    }
    assert catalogue.run().cropped == 2 and catalogue.rows() == rows
    assert verify(catalogue, status=0) == {}


@pytest.mark.parametrize("damage", [b"{", None])
@pytest.mark.parametrize("copy", ["current.json", "manifests/{}/manifest.json"])
def test_a_lost_or_damaged_pointer_is_restored(anywhere, verify, copy, damage):
    for _ in range(2):
        anywhere.fill(2)
        manifest = anywhere.run(renditions=SIZES).manifest
    path = copy.format(manifest)
    anywhere.dest.write(path, damage) if damage else anywhere.dest.delete([path])
    assert verify(anywhere, status=1) == verify(anywhere, "--repair", status=0) == {"pointer": 1}
    assert anywhere.run(never).manifest == manifest and verify(anywhere, status=0) == {}


def test_a_damaged_journal_blocks_no_run_after_a_repair(catalogue, verify):
    catalogue.fill(6)
    catalogue.run(renditions=SIZES)
    catalogue.interrupt(model="gbvs")
    [journal] = catalogue.files("state/journal")
    catalogue.dest.write(journal, b"")
    with pytest.raises(WellframedError, match="--repair"):
        catalogue.run()
    assert verify(catalogue, "--repair", status=0) == {"state": 1, "unaccounted": 4}
    assert not catalogue.run(never).published and set(catalogue.files()) == catalogue.named_files()


def test_a_photo_that_a_list_with_versions_still_names_is_taken_down(catalogue, verify):
    catalogue.fill(12)
    lines = ["path,version", *(f"{number:04d}.jpg,1" for number in range(12))]
    catalogue.source.write("list.csv", "\n".join(lines).encode())
    catalogue.run(address=catalogue.source.locate("list.csv"), renditions=SIZES)
    catalogue.source.delete(["0000.jpg"])
    assert verify(catalogue, status=1) == verify(catalogue, "--repair", status=0) == {"sources": 1}
    assert len(catalogue.files()) == len(catalogue.rows()) == 22

    catalogue.source.delete(f"{number:04d}.jpg" for number in range(9))
    assert main(["verify", catalogue.dest.address, "--repair"]) == 2
    assert verify(catalogue, "--repair", "--allow-removals", status=0) == {"sources": 8}
    assert len(catalogue.files()) == 6


def test_a_folder_that_is_no_dest_is_left_alone(catalogue):
    catalogue.fill(1)
    before = list(catalogue.source.list())
    assert main(["verify", catalogue.source.address, "--repair"]) == 2
    assert list(catalogue.source.list()) == before
