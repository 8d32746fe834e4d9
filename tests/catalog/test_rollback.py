import pytest

from support.catalogue import SIZES
from support.centre_model import CentreSpec
from wellframed import WellframedError
from wellframed.cli import main
from wellframed.manifest.rollback import roll_back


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


@pytest.mark.parametrize(
    "slip",
    [
        {"renditions": {"a": {**SIZES["a"], "quality": 5}}},
        {"renditions": {"extra": SIZES["a"]}},
        {"model": "gbvs"},
        {"stable_names": True},
    ],
)
def test_it_holds_over_two_manifests_an_upgrade_and_a_new_size(catalogue, models, slip):
    catalogue.fill(2)
    first = catalogue.run(renditions=SIZES).manifest
    catalogue.run(**slip)
    catalogue.run(renditions={"c": SIZES["a"]})
    roll_back(catalogue.dest, first)
    assert not catalogue.run(**slip).published
    models["default"] = CentreSpec("centre-2")
    assert not catalogue.run(**slip).published
    sizes = slip.get("renditions", {}) | {"d": SIZES["b"]}
    summary = catalogue.run(**slip | {"renditions": sizes})
    assert summary.thumbnails_written == 2 and "--reapply" in summary.text()
    assert not catalogue.run(**slip).published
    assert catalogue.rows(first).items() <= catalogue.rows().items()


@pytest.mark.parametrize(
    ("good", "bad", "later", "options"),
    [
        ("centre-1+table-1", "centre-1+table-2", "centre-2+table-2", {}),
        ("centre-1", "centre-2", "centre-2", {"decide_again": True}),
    ],
)
def test_it_holds_against_what_changed_under_one_name(catalogue, models, good, bad, later, options):
    catalogue.fill(2)
    models["default"] = CentreSpec(good)
    first = catalogue.run(renditions=SIZES).manifest
    models["default"] = CentreSpec(bad, corner=True)
    assert catalogue.run(**options).cropped == 2
    roll_back(catalogue.dest, first)
    models["default"] = CentreSpec(later, corner=True)
    assert not catalogue.run(**options).published
    models["default"] = CentreSpec("centre-3+table-3")
    assert catalogue.run(**options).cropped == 2


def test_rolling_a_rollback_back_frees_its_settings(catalogue):
    catalogue.fill(2)
    first = catalogue.run(renditions=SIZES).manifest
    second = catalogue.run(model="gbvs").manifest
    roll_back(catalogue.dest, first)
    roll_back(catalogue.dest, second)
    assert not catalogue.run(model="gbvs").notes
    assert not catalogue.run(model="default").published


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
    assert "0001.jpg" not in catalogue.photos() and rows["0003.jpg", "a"] == good["0003.jpg", "a"]
    assert all(rows[key, "a"] == later[key, "a"] for key in ("0000.jpg", "0002.jpg", "new.jpg"))
    assert not catalogue.run().published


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


def test_no_row_is_published_whose_file_is_gone(anywhere):
    anywhere.fill(3)
    first = anywhere.run(renditions=SIZES).manifest
    good = anywhere.rows()
    anywhere.add("new.jpg")
    anywhere.run(model="gbvs")
    later = anywhere.rows()
    anywhere.dest.delete([good["0000.jpg", "a"]["thumbnail"], later["new.jpg", "a"]["thumbnail"]])
    roll_back(anywhere.dest, first)
    anywhere.assert_whole()
    assert anywhere.rows()["0000.jpg", "a"] == later["0000.jpg", "a"]
    assert anywhere.run().cropped == 2 and good.items() <= anywhere.rows().items()
    anywhere.assert_whole()
