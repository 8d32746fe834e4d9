"""Write the schemas in this folder from the code: `python schemas/generate.py`."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa

from wellframed.manifest import FORMAT_VERSION, SCHEMA
from wellframed.overrides import stored
from wellframed.overrides.override import Action
from wellframed.settings import CropSettings


def columns_of(schema: pa.Schema) -> list[dict[str, str]]:
    return [
        {
            "name": column.name,
            "arrow_type": str(column.type),
            "description": column.metadata[b"description"].decode(),
        }
        for column in schema
    ]


def schemas() -> dict[str, dict[str, Any]]:
    """Each file's name and content."""
    return {
        "config.schema.json": {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            **CropSettings.model_json_schema(),
        },
        "manifest.json": {"format_version": FORMAT_VERSION, "columns": columns_of(SCHEMA)},
        "overrides.json": {
            "format_version": stored.FORMAT_VERSION,
            "most_rows": stored.MOST_OVERRIDES,
            "actions_to_import": list(Action),
            "columns": columns_of(stored.SCHEMA),
        },
    }


if __name__ == "__main__":
    for name, schema in schemas().items():
        Path(__file__).with_name(name).write_text(json.dumps(schema, indent=2) + "\n")
