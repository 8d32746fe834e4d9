"""What rollbacks turned away from. Each value is held off by itself, whatever else changes."""

from collections.abc import Iterable, Mapping
from typing import Any

from wellframed.config import load_settings
from wellframed.errors import WellframedError
from wellframed.manifest.snapshot import RunSettings
from wellframed.settings import CropSettings

_SIZE = "size "
_WHOLE_SETTINGS = ("stable_names", "model", "people")
# Weights and tables of people change under one name, so their identities are recorded too.
_IDENTITY = "identity"


def undone_by(target: RunSettings, skipped: list[RunSettings]) -> list[tuple[str, Any]]:
    """After going back to `target` over the `skipped` recipes, of which the first is current."""
    restored, parts = _values(target.settings), target.model.split("+")
    undone = [
        (name, value)
        for name, value in skipped[0].undone
        if (value not in parts if name == _IDENTITY else value != restored.get(name))
    ]
    for recipe in skipped:
        values = _values(recipe.settings)
        found = [(name, values.get(name)) for name in _differing(values, restored)]
        if recipe.model != target.model:
            new_parts = [part for part in recipe.model.split("+") if part not in parts]
        else:  # an upgrade, and later --decide-again
            new_parts = parts[:1]
        if recipe.decides_again(target):
            found += [(_IDENTITY, part) for part in new_parts]
        undone += [entry for entry in found if entry not in undone]
    return undone


def hold_settings(settings: CropSettings, before: RunSettings) -> tuple[CropSettings, list[str]]:
    """The settings with the remembered value in place of each undone one, and their names."""
    values, remembered = _values(settings.model_dump()), _values(before.settings)
    held = [
        name for name in _differing(values, remembered) if (name, values.get(name)) in before.undone
    ]
    values |= {name: remembered.get(name) for name in held}
    whole = {name: values.pop(name) for name in _WHOLE_SETTINGS}
    sizes = {name.removeprefix(_SIZE): size for name, size in values.items() if size}
    if not sizes:
        raise WellframedError("the only sizes left were rolled back: add --reapply to use them")
    overrides = settings.model_dump(exclude_unset=True) | whole | {"renditions": sizes}
    return load_settings(CropSettings, overrides=overrides), held


def is_undone(identity: str, before: RunSettings) -> bool:
    """Whether a rollback turned away from this model's weights, or from its people."""
    return any((_IDENTITY, part) in before.undone for part in identity.split("+"))


def _values(settings: Mapping[str, Any]) -> dict[str, Any]:
    sizes = {_SIZE + name: size for name, size in settings["renditions"].items()}
    return sizes | {name: settings[name] for name in _WHOLE_SETTINGS}


def _differing(first: dict[str, Any], second: dict[str, Any]) -> Iterable[str]:
    return (name for name in first | second if first.get(name) != second.get(name))
