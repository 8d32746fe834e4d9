import pytest

from wellframed.config import load_settings
from wellframed.errors import WellframedError
from wellframed.settings import CropSettings, Rendition, parse_sizes


def test_the_default_sizes():
    sizes = {name: rendition.size for name, rendition in CropSettings().renditions.items()}
    assert sizes == {"square": (320, 320), "wide": (640, 360), "tall": (480, 600)}


@pytest.mark.parametrize(
    "text", ["a=640x360", " a = 640 X 360 ", "a=640\N{MULTIPLICATION SIGN}360", "a=640px*360px"]
)
def test_a_size_as_people_type_it(text):
    assert parse_sizes([text]) == {"a": {"width": 640, "height": 360}}


def test_several_sizes_and_nameless_ones():
    assert list(parse_sizes(["a=1x2, b=3x4", "64X64", "a=1x2"])) == ["a", "b", "64x64"]


def test_words_after_a_size():
    [fields] = parse_sizes(["a=64x32: Tight :blur"]).values()
    assert fields == {"width": 64, "height": 32, "framing": "tight", "pad": "blur"}
    assert Rendition(**fields).target_name == "64x32:tight:pad"
    assert Rendition(**parse_sizes(["64x32:free"])["64x32"]).target.aspect is None
    assert [Rendition(width=1, height=1, pad=on).pad for on in (True, False)] == ["plain", "none"]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["a=640"], "NAME=WxH"),
        (["a=16:9"], "NAME=WxH"),
        (["a=1,200x600"], "NAME=WxH"),
        (["a=1x2:close"], "'close', which is none of auto, widest"),
        (["a=1x2:pad:blur"], "sets its pad twice"),
        (["a=100w:tight"], "never cropped"),
        (["a=1x2:margin=50%"], "a.margin: should be less"),
        (["a=1x2:enlarge=0.5"], "a.enlarge: should be greater"),
        (["a=1.5x2"], "NAME=WxH"),
        (["a=0x2"], "renditions.a.width: should be greater"),
        (["a=2x99999"], "renditions.a.height: should be less"),
        (["a=1x2", "a=2x1"], "two different sizes are named 'a'"),
        (["a=1x2", "A=2x1"], "differ only in case"),
        (["../a=1x2"], "becomes a folder"),
    ],
)
def test_a_bad_size_is_refused(texts, message):
    with pytest.raises(WellframedError, match=message):
        load_settings(CropSettings, None, {"renditions": parse_sizes(texts)})


def test_a_width_a_margin_and_a_limit_on_enlarging():
    sizes = parse_sizes("1200W, 1200w@2x=2400 w,a=9x9:whole:margin=8%:enlarge=never")
    assert parse_sizes("a=9x9:margin=8") == parse_sizes("a=9x9:margin=0.08")
    settings = CropSettings(renditions=sizes)
    assert [one.target_name for one in settings.outputs.values()] == [
        *("1200w", "2400w", "9x9:whole:autopad:margin=8%:enlarge=1.0")
    ]
    assert settings.crop_of("1200w@2x") == "1200w"
    typed = Rendition(width=9, height=9, framing="whole", margin="8%", enlarge="Never")
    assert typed == settings.outputs["a"]


def test_a_format_as_people_type_it():
    formats = [Rendition(width=1, height=1, format=name).format for name in ("JPG", "WebP")]
    assert formats == ["jpeg", "webp"]


def test_only_names_that_change_are_cached_for_ever():
    assert "immutable" in CropSettings().thumbnail_cache_control
    assert CropSettings(stable_names=True).thumbnail_cache_control == "max-age=3600"
    assert CropSettings(cache_control="no-cache").thumbnail_cache_control == "no-cache"
