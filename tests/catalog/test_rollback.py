import pytest

from support.catalogue import SIZES
from wellframed import WellframedError
from wellframed.catalog.rollback import roll_back
from wellframed.cli import main


def test_next_night_with_the_same_command_does_not_undo_it(anywhere, capsys):
    anywhere.fill(5)
    first = anywhere.run(renditions=SIZES).manifest
    good = anywhere.rows()
    slip = {"model": "gbvs", "renditions": {"a": {**SIZES["a"], "quality": 5}}}
    second = anywhere.run(**slip).manifest
    assert main(["manifests", anywhere.dest.address, "--roll-back", first]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert f"restores {first}" in lines[0] and second in lines[1] and first in lines[2]
    assert anywhere.rows() == good

    assert not anywhere.run().published
    anywhere.add("new.jpg")
    summary = anywhere.run(**slip)
    assert summary.cropped == 1 and "--reapply" in summary.text()
    assert {row["model"] for row in anywhere.rows().values()} == {"centre-1"}
    assert not anywhere.run(**slip).published
    assert anywhere.run(**slip, reapply=True).cropped == 6


def test_photos_that_changed_since(catalogue):
    catalogue.fill(6)
    first = catalogue.run(renditions=SIZES).manifest
    good = catalogue.rows()
    catalogue.source.delete(["0001.jpg", "0002.jpg"])
    catalogue.run()
    catalogue.add("0000.jpg", "0002.jpg", "new.jpg")
    catalogue.run()
    later = catalogue.rows()

    roll_back(catalogue.dest, first)
    rows = catalogue.rows()
    catalogue.assert_whole()
    assert rows["0000.jpg", "a"]["thumbnail"] == good["0000.jpg", "a"]["thumbnail"]
    assert rows["0000.jpg", "a"]["flags"] == ["stale"]
    assert "0001.jpg" not in catalogue.photos()
    assert all(rows[key, "a"] == later[key, "a"] for key in ("0002.jpg", "new.jpg"))
    assert not catalogue.run().published
    catalogue.add("0000.jpg")
    assert catalogue.run().cropped == 1 and catalogue.rows()["0000.jpg", "a"]["flags"] == []


def test_dropped_size_comes_back(catalogue):
    catalogue.fill(3)
    first = catalogue.run(renditions=SIZES).manifest
    catalogue.run(drop_sizes=("b",))
    roll_back(catalogue.dest, first)
    assert not catalogue.run(drop_sizes=("b",)).published
    assert catalogue.rows() == catalogue.rows(first)


def test_refusals(catalogue):
    catalogue.fill(1)
    first = catalogue.run(renditions=SIZES, stable_names=True).manifest
    catalogue.fill(1)
    catalogue.run()
    for identifier, message in [(first, "stable names"), ("../x", "keeps no earlier manifest")]:
        with pytest.raises(WellframedError, match=message):
            roll_back(catalogue.dest, identifier)
