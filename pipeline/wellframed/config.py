"""From a TOML file and command-line options to checked settings."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from wellframed.errors import WellframedError
from wellframed.settings import Settings

AnySettings = TypeVar("AnySettings", bound=Settings)

_MEMBER = re.compile(r"constrained-|literal\[")


def load_settings(
    kind: type[AnySettings],
    file: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    preset: Mapping[str, Any] | None = None,
) -> AnySettings:
    """Overrides win over the file, and that over the preset, key by key at any depth.

    None or {} means "not given".
    """
    written = {} if file is None else _read_toml(Path(file))
    given = merge({}, overrides or {})
    try:
        return kind.model_validate(merge(merge(preset or {}, written), given))
    except ValidationError as invalid:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        # pydantic names the member of a union that it tried, which is no key of the user's.
        error["loc"] = tuple(step for step in error["loc"] if not _MEMBER.match(str(step)))
        in_file = error["loc"] and file is not None and not _holds(given, error["loc"])
        raise WellframedError((f"{file}: " if in_file else "") + _explain(kind, error)) from None


def keys_in(file: str | os.PathLike[str] | None) -> frozenset[str] | None:
    return None if file is None else keys_of(_read_toml(Path(file)))


def keys_of(values: Mapping[str, Any]) -> frozenset[str]:
    """The path of each value, like `renditions/card/width`."""
    return frozenset(
        f"{name}{below}"
        for name, value in values.items()
        for below in ([f"/{key}" for key in keys_of(value)] if isinstance(value, Mapping) else [""])
    )


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise WellframedError(f"cannot read the config file {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise WellframedError(f"{file} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise WellframedError(f"{file} is not valid TOML: {error}") from None


def merge(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        if isinstance(value, Mapping):
            below = merged.get(key)
            value = merge(below if isinstance(below, Mapping) else {}, value) or None
        if value is not None:
            merged[key] = value
    return merged


def _holds(values: Any, location: tuple[int | str, ...]) -> bool:
    for step in location:
        if not isinstance(values, Mapping):
            break
        if step not in values:
            return False
        values = values[step]
    return True


def _explain(kind: type[BaseModel], error: ErrorDetails) -> str:
    """Never shows the value, which may be a secret put in the wrong place."""
    field = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"unknown key {field!r}; the nearest is {_nearest_key(kind, error['loc'])!r}"
    if error["type"] in ("model_type", "dict_type"):
        return f"{field}: should be a table, like [{field}] with its keys below"
    reason = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{field}: {reason}" if field else reason


def _nearest_key(kind: type[BaseModel], location: tuple[int | str, ...]) -> str:
    """The key most like the unknown one: in its own table if one is close, else in any."""
    *table, unknown = map(str, location)
    keys = _known_keys(kind, [], table)

    def likeness(key: list[str]) -> float:
        ratio = difflib.SequenceMatcher(None, unknown.lower(), key[-1]).ratio()
        return ratio + 0.2 * (key[:-1] == table)

    return ".".join(max(keys, key=likeness))


def _known_keys(annotation: Any, above: list[str], table: list[str]) -> list[list[str]]:
    """Every key's path. Where users name the tables, the name is taken from `table`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [
            key
            for name, field in annotation.model_fields.items()
            for key in ([*above, name], *_known_keys(field.annotation, [*above, name], table))
        ]
    if getattr(annotation, "__origin__", None) in (dict, list, tuple):
        inside = table[: len(above)] == above and len(table) > len(above)
        above = [*above, table[len(above)] if inside else "NAME"]
    return [key for inner in get_args(annotation) for key in _known_keys(inner, above, table)]
