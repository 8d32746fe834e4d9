"""Settings that a rollback rejected, so that the next night's unchanged command cannot redo them.

Each rejected value is stored with its name. A run that names that value again keeps the remembered
one, and applies all its other settings.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from wellframed.config import load_settings
from wellframed.errors import WellframedError
from wellframed.manifest.snapshot import RunSettings
from wellframed.settings import FIRST_DEFAULTS, CropSettings, SizeSettings

_SIZE = "size "
_OTHER_SETTINGS = ("stable_names", "model", "people")
# Weights, tables of people and crop rules can change while every setting stays the same.
_IDENTITY, _RULES = "identity", "rules"


def rejected_by_rollback(target: RunSettings, skipped: list[RunSettings]) -> list[tuple[str, Any]]:
    """After going back to `target` over the `skipped` manifests, of which the first is current."""
    restored, parts = _values(target.settings), target.model.split("+")
    in_use = [*restored.items(), *((_IDENTITY, part) for part in parts)]
    in_use.append((_RULES, target.oldest_rules))
    rejected = [
        (name, value)
        for name, value in _stored(skipped[0])
        if (name, value) not in in_use and (value is not None or name in restored)
    ]
    for later in skipped:
        values = _values(later.settings)
        found = [(name, values.get(name)) for name in _differing(values, restored)]
        if not set(target.accepted_models) <= set(later.accepted_models):
            # With the same identity on both sides, an upgrade was followed by --decide-again.
            new_parts = [part for part in later.model.split("+") if part not in parts] or parts[:1]
            found += [(_IDENTITY, part) for part in new_parts]
        if later.oldest_rules > target.oldest_rules:
            found.append((_RULES, later.oldest_rules))
        rejected += [entry for entry in found if entry not in rejected]
    return rejected


def without_rejected(settings: CropSettings, before: RunSettings) -> tuple[CropSettings, list[str]]:
    """The settings with the remembered value in place of each rejected one, and their names."""
    values, remembered = _values(settings.model_dump(mode="json")), _values(before.settings)
    # The same words gave a size other defaults before an upgrade.
    at_first = {
        _SIZE + name: _whole(FIRST_DEFAULTS | size.model_dump(exclude_unset=True))
        for name, size in settings.renditions.items()
    }
    names = [
        name
        for name in _differing(values, remembered)
        if any((name, one.get(name)) in _stored(before) for one in (values, values | at_first))
    ]
    values |= {name: remembered.get(name) for name in names}
    others = {name: values.pop(name) for name in _OTHER_SETTINGS}
    sizes = {name.removeprefix(_SIZE): size for name, size in values.items() if size}
    if not sizes:
        raise WellframedError("the only sizes left were rolled back: add --reapply to use them")
    overrides = settings.model_dump(exclude_unset=True) | others | {"renditions": sizes}
    return load_settings(CropSettings, overrides=overrides), names


def is_rejected_model(identity: str, before: RunSettings) -> bool:
    """Whether a rollback rejected this model's weights, or its people."""
    return any((_IDENTITY, part) in before.rejected for part in identity.split("+"))


def is_rejected_revision(rules: int, before: RunSettings) -> bool:
    return (_RULES, rules) in before.rejected


def _values(settings: Mapping[str, Any]) -> dict[str, Any]:
    sizes = {_SIZE + name: _whole(size) for name, size in settings["renditions"].items()}
    return sizes | {name: settings[name] for name in _OTHER_SETTINGS}


def _whole(size: Any) -> Any:
    """An earlier release stored fewer of a size's settings."""
    return SizeSettings.model_validate(size).model_dump(mode="json") if size else None


def _stored(run_settings: RunSettings) -> list[tuple[str, Any]]:
    entries = run_settings.rejected
    return [(name, _whole(value) if name.startswith(_SIZE) else value) for name, value in entries]


def _differing(first: dict[str, Any], second: dict[str, Any]) -> Iterable[str]:
    return (name for name in first | second if first.get(name) != second.get(name))
