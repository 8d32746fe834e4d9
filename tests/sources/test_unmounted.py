"""Photos whose disk is away, told from photos that were deleted."""

import pyarrow as pa
import pytest

from wellframed.settings import CropSettings
from wellframed.sources import open_source
from wellframed.storage import mounts


@pytest.fixture(params=["folder", "list"])
def suspect(request, tmp_path, monkeypatch):
    """Gives the folder that is named when these keys are missing, relative to the photos."""
    (root := tmp_path / "photos").mkdir()
    (root / "kept.jpg").touch()
    (tmp_path / "l.txt").touch()
    monkeypatch.setattr(mounts, "_FSTAB", tmp_path / "fstab")
    monkeypatch.setattr(mounts, "_MOUNTED", tmp_path / "mounts")
    is_list = request.param == "list"
    source = open_source(tmp_path / "l.txt" if is_list else root, CropSettings())

    def find(*keys):
        listed = [f"{root}/{key}" if is_list else key for key in keys]
        found = source.unmounted_folder(pa.chunked_array([listed], pa.string()))
        return found and found.removeprefix(f"{root}/")

    return find


def test_a_folder_that_is_left_empty_is_named(suspect, tmp_path):
    (tmp_path / "photos/x/nas").mkdir(parents=True)
    assert suspect("gone.jpg", "x/nas/2019/a.jpg", "x/nas/2020/b.jpg") == "x/nas"
    (tmp_path / "photos/x/nas/.keep").touch()
    assert suspect("x/nas/a.jpg", "x/nas/b.jpg") == "x/nas"


def test_deleting_is_a_plain_takedown(suspect, tmp_path):
    assert suspect() is None
    assert suspect("a.jpg", "b.jpg", "album/a.jpg", "album/x/b.jpg") is None
    (tmp_path / "photos/only").mkdir()
    assert suspect("only/a.jpg") is None
    for product in range(150):
        (tmp_path / f"photos/products/{product}").mkdir(parents=True)
    assert suspect("products/7/front.jpg", "products/7/back.jpg") is None
    assert suspect(*(f"products/7/{number}.jpg" for number in range(101))) == "products/7"


def test_a_mount_point_in_fstab_is_named_unless_it_is_mounted(suspect, tmp_path):
    line = f"nas:/photos {tmp_path}/photos/my\\040nas nfs defaults 0 0\n"
    (tmp_path / "fstab").write_text(f"# a comment\n{line}")
    assert suspect("my nas/2019/a.jpg") == "my nas"
    (tmp_path / "mounts").write_text(line)
    assert suspect("my nas/2019/a.jpg") is None


def test_a_folder_that_the_automounter_did_not_bring_is_named(suspect, tmp_path):
    (tmp_path / "photos/net/other").mkdir(parents=True)
    (tmp_path / "mounts").write_text(f"auto.nas {tmp_path}/photos/net autofs rw 0 0\n")
    assert suspect("net/nas/2019/a.jpg") == "net/nas"


def test_a_removable_disk_is_named_but_not_a_folder_beside_it(suspect, tmp_path, monkeypatch):
    monkeypatch.setattr(mounts, "_REMOVABLE", [f"{tmp_path}/photos/media"])
    for folder in ("root/other disk", "albums/kept"):
        (tmp_path / "photos/media" / folder).mkdir(parents=True)
    assert suspect("media/card/a.jpg") == "media/card"
    assert suspect("media/root/card/a.jpg") == "media/root/card"
    assert suspect("media/albums/gone/a.jpg") is None


def test_a_link_to_a_folder_that_is_gone_is_named(suspect, tmp_path):
    (tmp_path / "photos/nas").symlink_to(tmp_path / "away")
    assert suspect("nas/2019/a.jpg") == "nas"


def test_a_bucket_has_no_mount_points(bucket, minio):
    source = open_source(bucket, CropSettings(), check=False)
    assert source.unmounted_folder(pa.array(["x/a.jpg", "x/b.jpg"])) is None
