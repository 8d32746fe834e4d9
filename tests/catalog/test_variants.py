"""Sizes that share a crop, sizes that only some photos get, and photos with several ids."""

import io

import pytest
from PIL import Image

from support.catalogue import SIZES, never
from support.centre_model import CentreSpec
from wellframed import WellframedError, read_manifest
from wellframed.manifest.rollback import roll_back
from wellframed.manifest.schema import box_of
from wellframed.settings import CropSettings, parse_sizes

A = SIZES["a"]


def sizes_of(catalogue, key):
    return {name for other, name in catalogue.rows() if other == key}


def test_scales_and_formats_make_a_row_each_with_one_crop(catalogue):
    catalogue.fill(1)
    catalogue.run(renditions={"a": A | {"scales": [1, 1.5, 4], "formats": ["webp", "JPG"]}})
    rows = {name: row for (_, name), row in catalogue.rows().items()}
    pictures = {
        name: Image.open(io.BytesIO(catalogue.dest.read(row["thumbnail"])))
        for name, row in rows.items()
    }
    assert {name: (one.format, one.width) for name, one in pictures.items()} == {
        f"a{scale}{ending}": (file_format, width)
        for scale, width in (("", 32), ("@1.5x", 48), ("@4x", 128))
        for ending, file_format in (("", "JPEG"), (".webp", "WEBP"))
    }
    assert len({box_of(row) for row in rows.values()}) == 1
    assert {name for name, row in rows.items() if row["flags"]} == {"a@4x", "a@4x.webp"}
    catalogue.run(never)


def test_a_new_variant_takes_the_stored_crop_and_follows_its_base(catalogue, models):
    catalogue.fill(1)
    catalogue.run(renditions=SIZES)
    models["default"] = CentreSpec("centre-2", corner=True)
    assert catalogue.run(renditions=parse_sizes(["a@2x=64x64"])).thumbnails_written == 1
    base, variant = (catalogue.rows()["0000.jpg", name] for name in ("a", "a@2x"))
    assert (box_of(variant), variant["model"]) == (box_of(base), "centre-1")

    assert catalogue.run(renditions=parse_sizes(["a=30x30"])).thumbnails_written == 2
    assert [row["x1"] for row in catalogue.rows().values()] == [0, 0, 0]
    assert catalogue.rows()["0000.jpg", "b"]["model"] == "centre-1"


def test_one_override_covers_a_size_and_its_variants(editor, catalogue):
    catalogue.run(renditions={"a": A | {"scales": [2]}})
    editor.imports("0001.jpg,a,box,70,40,110,80")
    assert catalogue.run().thumbnails_written == 2
    row = catalogue.rows()["0001.jpg", "a@2x"]
    assert (box_of(row), row["flags"]) == ((70, 40, 110, 80), ["low_resolution", "overridden"])
    catalogue.run(never)


def test_a_variant_has_its_bases_words_and_ratio():
    named = parse_sizes(["face=50x50:avatar:blur", "face@2x=100x100", "face@3x=150x90", "x@2x=9x9"])
    settings = CropSettings(renditions=named)
    assert settings.outputs["face@2x"].target_name == "100x100:avatar:pad"
    assert list(settings.bases.values()) == ["face", "face", "face@3x", "x@2x"]
    for clash in (
        {"a": A | {"scales": [2]}, "a@2x": A},
        {"a": {**A, "width": 9000, "scales": [2]}},
    ):
        with pytest.raises(ValueError, match=r"named 'a@2x'|longer than"):
            CropSettings(renditions=clash)


def test_sizes_by_folder_and_a_photo_that_stops_matching(catalogue):
    catalogue.add("news/a.jpg", "news/old/b.jpg", "shop/c.jpg", "other.jpg")
    sizes = {
        "hero": A | {"include": ["news"], "exclude": ["news/old"], "scales": [2]},
        "item": A | {"include": ["shop", "news/old"]},
    }
    summary = catalogue.run(renditions=sizes)
    assert (summary.cropped, summary.skipped) == (3, 1)
    assert sizes_of(catalogue, "news/a.jpg") == {"hero", "hero@2x"}
    assert sizes_of(catalogue, "news/old/b.jpg") == sizes_of(catalogue, "shop/c.jpg") == {"item"}
    assert not catalogue.run(never).published

    files = set(catalogue.files())
    moved = {"hero": A | {"exclude": []}, "item": A | {"include": ["shop"]}}
    assert catalogue.run(renditions=moved).thumbnails_written == 2
    assert sizes_of(catalogue, "news/old/b.jpg") == {"hero", "hero@2x"}
    assert files <= set(catalogue.files())  # as for a dropped size, they stay for keep_days


@pytest.fixture
def listed(catalogue):
    catalogue.add("a.jpg", "b.jpg")

    def run(*lines, start=None, **options):
        catalogue.source.write("list.csv", "\n".join(["path,id,version,Section", *lines]).encode())
        return catalogue.run(start, catalogue.source.locate("list.csv"), **options)

    return run


def test_sizes_by_a_lists_column(listed, catalogue):
    sizes = {"all": A, "hero": A | {"where": {"section": ["news", 7]}}}
    listed("a.jpg,1,1,News", "b.jpg,2,1,", renditions=sizes)
    assert (sizes_of(catalogue, "a.jpg"), sizes_of(catalogue, "b.jpg")) == (
        {"all", "hero"},
        {"all"},
    )
    assert listed("a.jpg,1,1,shop", "b.jpg,2,1,7").thumbnails_written == 1
    assert (sizes_of(catalogue, "a.jpg"), sizes_of(catalogue, "b.jpg")) == (
        {"all"},
        {"all", "hero"},
    )
    with pytest.raises(WellframedError, match="SOURCE has to be a list"):
        catalogue.run(new_source=True)
    with pytest.raises(WellframedError, match="no column is named 'kind'"):
        listed("a.jpg,1,1,", renditions={"c": A | {"where": {"kind": "x"}}})


def test_two_ids_share_one_files_crops(listed, catalogue):
    def ids():
        rows = read_manifest(catalogue.dest.address).to_pylist()
        return [(row["key"], row["rendition"], row["id"]) for row in rows if row["key"] == "a.jpg"]

    lines = "a.jpg,9,2,", "b.jpg,2,1,", "a.jpg,1,1,news", "a.jpg,9,2,", "a.jpg,,5,"
    summary = listed(*lines, renditions={"a": A | {"where": {"section": "news"}}, "b": A})
    assert (summary.cropped, summary.catalogue_photos, len(catalogue.files())) == (2, 2, 3)
    assert ids() == [("a.jpg", name, id) for name in "ab" for id in "19"]
    assert not listed(*lines, start=never).published
    listed(*lines, model="gbvs")
    roll_back(catalogue.dest, summary.manifest)
    assert len(ids()) == 4
    assert listed(*lines[1:3]).same_bytes == 1
    assert ids() == [("a.jpg", "a", "1"), ("a.jpg", "b", "1")]
