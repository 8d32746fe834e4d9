"""What DEST remembers of a config file that changes from night to night."""

import pytest

from support.catalogue import SIZES
from wellframed import WellframedError
from wellframed.config import keys_in, load_settings
from wellframed.manifest.rollback import roll_back
from wellframed.settings import CropSettings

A, B = "[renditions.a]\nwidth = 32\nheight = 32\n", '[renditions."b.2"]\nwidth = 48\nheight = 24\n'


@pytest.fixture
def night(catalogue, tmp_path):
    catalogue.fill(2)

    def run(text, **options):
        (file := tmp_path / "crop.toml").write_text(text)
        named = load_settings(CropSettings, file).model_dump(exclude_unset=True)
        return catalogue.run(**named | options, config_keys=keys_in(file))

    return run


def test_a_key_taken_out_goes_back_to_its_default(night, catalogue):
    night(f'keep_days = 3\nmodel = "gbvs"\n{A}format = "png"\n[limits]\nmax_seconds = 5')
    before = catalogue.remembered()
    assert not catalogue.run().published  # with no config, DEST's memory holds
    assert "size a changed, crops chosen again" in night(A).text()
    after = catalogue.remembered()
    for settings, expected in (
        (before, (3, "gbvs", "png", 5)),
        (after, (30, "default", "jpeg", 120)),
    ):
        size, limits = settings["renditions"]["a"], settings["limits"]
        found = settings["keep_days"], settings["model"], size["format"], limits["max_seconds"]
        assert found == expected


def test_a_size_taken_out_is_refused_until_dropped(night, catalogue):
    first = night(A + B).manifest
    with pytest.raises(WellframedError, match=r"--drop-size b\.2"):
        night(A)
    night(A, drop_sizes=("b.2",))
    assert not night(A).published and list(catalogue.remembered()["renditions"]) == ["a"]
    roll_back(catalogue.dest, first)
    assert not night(A).published and len(catalogue.remembered()["renditions"]) == 2


def test_what_never_came_from_the_file_stays(night, catalogue):
    """As in a DEST of version 0.1, which did not record where a setting came from."""
    catalogue.run(renditions={"c": SIZES["a"]}, keep_days=3)
    night(f"maps = true\n{A}")
    catalogue.run(maps=True)
    night(A)
    remembered = catalogue.remembered()
    assert (remembered["keep_days"], remembered["maps"]) == (3, True)
    assert set(remembered["renditions"]) == {"a", "c"}
