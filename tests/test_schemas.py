import json
import re
import runpy
import tomllib

import jsonschema
import pytest

from support import REPOSITORY
from wellframed.settings import CropSettings

SCHEMAS = runpy.run_path(str(REPOSITORY / "schemas/generate.py"))["schemas"]()
CONFIG = SCHEMAS["config.schema.json"]
MANUAL = (REPOSITORY / "docs/settings.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_published_schema_is_that_of_the_code(name):
    published = json.loads((REPOSITORY / "schemas" / name).read_text())
    assert published == SCHEMAS[name], "run `python schemas/generate.py`"


def test_the_manuals_example_suits_both_the_schema_and_the_code():
    example = tomllib.loads(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    jsonschema.validate(example, CONFIG)
    assert list(CropSettings.model_validate(example).renditions) == ["card", "hero"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**example, "modle": "gbvs"}, CONFIG)


def test_the_manual_names_every_key():
    keys = {key for table in [CONFIG, *CONFIG["$defs"].values()] for key in table["properties"]}
    assert {key for key in keys if not re.search(rf"`\[?{key}\b", MANUAL)} == set()
