from urllib.parse import quote

from hypothesis import example, given, settings
from hypothesis import strategies as st

from wellframed.manifest.names import thumbnail_name


def test_names_are_readable_and_never_change():
    key = "2024/Été à Paris/Red Shoe #1.HEIC"
    name = "thumbnails/wide/2024/ete-a-paris/red-shoe-1-7wdkbi4a6pxj3bdc"
    assert thumbnail_name(key, "wide", "0a1b2c3d", "jpg") == f"{name}.0a1b2c3d.jpg"
    assert thumbnail_name(key, "wide", None, "webp") == f"{name}.webp"


def test_keys_that_look_alike_get_different_names():
    keys = ["a.jpg", "a.png", "A.jpg", "a", "../a.jpg", "/a.jpg", "a .jpg", "写.jpg", "真.jpg"]
    keys += ["\u00e9.jpg", "e\u0301.jpg", "n" * 900 + "1", "n" * 900 + "2"]
    names = {thumbnail_name(key, "wide", None, "jpg").casefold() for key in keys}
    assert len(names) == len(keys)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text() | st.sampled_from(["..", ".", "", "\\..\\"]), min_size=1).map("/".join))
@example("/".join(["n" * 300] * 40))
@example("\N{FULLWIDTH FULL STOP}\N{FULLWIDTH FULL STOP}\N{FULLWIDTH SOLIDUS}a/b")
def test_any_key_gives_a_short_plain_name_inside_thumbnails(key):
    name = thumbnail_name(key, "wide", "0a1b2c3d", "jpg")
    assert name.startswith("thumbnails/wide/")
    assert name == quote(name) == name.lower()
    assert len(name) < 512
    assert all(0 < len(part) < 255 and part[0] != "." for part in name.split("/"))
