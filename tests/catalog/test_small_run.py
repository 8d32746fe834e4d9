import os
from types import SimpleNamespace

import pytest

from support import centre_model
from support.catalogue import SIZES, Catalogue, jpeg
from support.processes import descendants
from wellframed.executors.local import MOST_PHOTOS, is_small, without_ray
from wellframed.settings import CropSettings


def decoders():
    return {pid for pid, line in descendants(os.getpid()).items() if "stages.isolation" in line}


@pytest.mark.parametrize(
    ("photos", "device", "address", "small"),
    [
        (MOST_PHOTOS, "auto", "", True),
        (MOST_PHOTOS + 1, "auto", "", False),
        (1, "gpu", "", False),
        (1, "cpu", "local", False),
        (1, "cpu", "127.0.0.1:6379", False),
    ],
)
def test_ray_is_left_out_only_where_nothing_asks_for_it(
    monkeypatch, photos, device, address, small
):
    monkeypatch.setenv("RAY_ADDRESS", address)
    settings, counts = CropSettings(device=device), SimpleNamespace(to_do=photos)
    assert is_small(SimpleNamespace(settings=settings, counts=counts)) == small


def test_a_crash_costs_one_photo_and_the_rows_are_the_usual_ones(models, tmp_path):
    small = Catalogue(tmp_path / "photos", tmp_path / "small", without_ray)
    usual = Catalogue(tmp_path / "photos", tmp_path / "usual")
    small.fill(9)
    usual.run(renditions=SIZES)
    small.source.write("bad.jpg", jpeg(centre_model.ABORTS))
    summary = small.run(renditions=SIZES, workers=2)
    assert (summary.workers, summary.cropped, summary.failed) == (2, 9, 1)
    rows = small.rows()
    assert "crashed (Abort" in rows["bad.jpg", "a"]["error"]
    assert usual.rows().items() <= rows.items()
    small.assert_whole()


def test_a_stopped_run_waits_for_no_photo_and_blames_none(models, tmp_path):
    catalogue = Catalogue(tmp_path / "photos", tmp_path / "dest", without_ray)
    catalogue.fill(2)
    catalogue.source.write("hangs.jpg", jpeg(centre_model.HANGS))
    before = decoders()
    catalogue.interrupt(renditions=SIZES, workers=2, limits={"max_seconds": 600})
    assert decoders() <= before
    catalogue.source.delete(["hangs.jpg"])
    summary = catalogue.run(renditions=SIZES)
    assert (summary.unchanged, summary.failed) == (2, 0)
