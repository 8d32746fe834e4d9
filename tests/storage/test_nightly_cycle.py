"""The commands of a catalogue's life, on each cloud and from one to another."""

import json

import pytest

from support.catalogue import jpeg
from support.listing import list_keys
from wellframed import Cropper, read_manifest
from wellframed.cli import main
from wellframed.models.folder import DEFAULT_FOLDER
from wellframed.storage import open_store

S3, GCS, AZURE = "bucket", "gcs_bucket", "azure_container"


@pytest.mark.parametrize(
    ("source_kind", "dest_kind"),
    [(S3, S3), (GCS, GCS), (AZURE, AZURE), (S3, GCS), (GCS, AZURE), (AZURE, S3)],
)
def test_nights_of_changes(request, capsys, source_kind, dest_kind):
    source = open_store(f"{request.getfixturevalue(source_kind)}/photos")
    dest = open_store(f"{request.getfixturevalue(dest_kind)}/crops")

    def night(*options):
        capsys.readouterr()
        assert main(["crop", source.address, dest.address, "--json", *options]) == 0
        summary = json.loads(capsys.readouterr().out)
        return summary["cropped"], summary["unchanged"], summary["removed"]

    def rows():
        return {row["key"]: row for row in read_manifest(dest.address).to_pylist()}

    for key in ["a.jpg", "été/b #1.jpg", "gone.jpg", ".Trash/c.jpg"]:
        source.write(key, jpeg())
    assert night("--size", "s=32x32") == (3, 0, 0)
    first, first_id = rows(), json.loads(dest.read("current.json"))["id"]
    assert night() == (0, 3, 0)

    source.write("new.jpg", jpeg())
    source.write("a.jpg", jpeg())
    source.delete(["gone.jpg"])
    source.write("edits.csv", "key,rendition,x1,y1,x2,y2\nété/b #1.jpg,s,0,0,40,40\n".encode())
    assert night("--overrides", source.locate("edits.csv")) == (3, 0, 1)
    second = rows()
    assert second["a.jpg"]["thumbnail"] != first["a.jpg"]["thumbnail"]
    assert second["été/b #1.jpg"]["x2"] == 40
    assert first["gone.jpg"]["thumbnail"] not in list_keys(dest, "thumbnails")

    assert main(["manifests", dest.address, "--roll-back", first_id]) == 0
    assert sorted(rows()) == ["a.jpg", "new.jpg", "été/b #1.jpg"]
    assert main(["verify", dest.address]) == 0
    dest.delete([rows()["new.jpg"]["thumbnail"]])
    assert main(["verify", dest.address]) != 0


@pytest.mark.parametrize("kind", [GCS, AZURE])
def test_a_model_folder_may_lie_in_a_bucket(request, kind):
    folder, shipped = (
        open_store(f"{request.getfixturevalue(kind)}/model"),
        open_store(DEFAULT_FOLDER),
    )
    for key in list_keys(shipped):
        folder.write(key, shipped.read(key))
    photo = jpeg()
    assert Cropper(folder.address).crop(photo, aspect=1).box == Cropper().crop(photo, aspect=1).box
