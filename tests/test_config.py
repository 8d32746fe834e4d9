import pytest

from wellframed.config import load_settings
from wellframed.errors import WellframedError
from wellframed.settings import CropSettings, Settings, SizeSettings

HERO = '[renditions.hero]\nwidth = 1200\nheight = 400\nformat = "webp"\n'


def load(tmp_path, text, overrides=None, kind=CropSettings):
    (tmp_path / "c.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(kind, tmp_path / "c.toml", overrides)


def test_options_win_over_the_file_key_by_key(tmp_path):
    overrides = {"limit": None, "render": False, "renditions": {"hero": {"width": 900}}}
    settings = load(tmp_path, "limit = 5\nrender = true\n" + HERO, overrides)
    assert (settings.limit, settings.render) == (5, False)
    assert settings.renditions == {"hero": SizeSettings(width=900, height=400, format="webp")}


def test_options_not_given_do_not_count_as_named():
    overrides = {"renditions": {}, "source": {"endpoint": None}, "maps": False}
    assert load_settings(CropSettings, None, overrides).model_fields_set == {"maps"}


def test_a_file_saved_on_windows(tmp_path):
    assert load(tmp_path, "\ufeff" + HERO.replace("\n", "\r\n")) == load(tmp_path, HERO)


def test_any_settings_class_loads(tmp_path):
    class Optimiser(Settings):
        learning_rate: float = 0.1

    class Training(Settings):
        optimiser: Optimiser | None = None

    text = "[optimiser]\nlearning_rate = 0.5"
    assert load(tmp_path, text, kind=Training).optimiser.learning_rate == 0.5
    with pytest.raises(WellframedError, match=r"nearest is 'optimiser\.learning_rate'"):
        load(tmp_path, text.replace("_", "-"), kind=Training)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modle = 'gbvs'", "unknown key 'modle'; the nearest is 'model'"),
        ("max_pixels = 5", "the nearest is 'limits.max_pixels'"),
        (HERO.replace("width", "Widht"), "the nearest is 'renditions.hero.width'"),
        (HERO + "maps = true", "unknown key 'renditions.hero.maps'; the nearest is 'maps'"),
        (HERO + "quality = 101", "renditions.hero.quality: should be less than or equal to 100"),
        ("renditions.hero = '1200x400'", "renditions.hero: should be a table"),
        ("device = 'tpu'", "device: should be 'auto', 'cpu' or 'gpu'"),
        ("\nmodel = gbvs", "line 2"),
        ("maps = true".encode("utf-16"), "not UTF-8"),
        ('cache_control = "a\\r\\nSet-Cookie: b"', "cache_control"),
        ("dest.secret_access_key = 'hunter2'", "unknown key 'dest.secret_access_key'"),
        ("dest.endpoint = 'https://me:hunter2@host'", "dest.endpoint: should be like"),
    ],
)
def test_an_error_is_one_line_with_the_file_and_the_field(tmp_path, text, message):
    with pytest.raises(WellframedError) as caught:
        load(tmp_path, text)
    (line,) = str(caught.value).splitlines()
    assert line.startswith(str(tmp_path / "c.toml"))
    assert message in line
    assert "hunter2" not in line


def test_a_bad_option_is_not_blamed_on_the_file(tmp_path):
    with pytest.raises(WellframedError, match=r"^limit: should be greater"):
        load(tmp_path, "limit = 5", {"limit": 0})


def test_a_missing_file(tmp_path):
    with pytest.raises(WellframedError, match=r"absent\.toml: No such file"):
        load_settings(CropSettings, tmp_path / "absent.toml")
