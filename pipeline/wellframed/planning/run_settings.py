"""This run's settings: what the user named, over what DEST remembers."""

import copy
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from wellframed.config import keys_of, load_settings, merge
from wellframed.errors import WellframedError
from wellframed.framing import RULES_REVISION
from wellframed.manifest.rejected import is_rejected_model, is_rejected_revision, without_rejected
from wellframed.manifest.snapshot import RunSettings
from wellframed.models.base import ModelSpec
from wellframed.models.lookup import OWN_PEOPLE, find_model, find_people_source, is_packaged
from wellframed.planning.options import RunOptions
from wellframed.settings import CropSettings

# These say how one run goes, not what the catalogue is like.
_NOT_REMEMBERED = {
    *("limit", "device", "workers", "render", "source", "dest"),
    *("max_error_share", "max_removed_share", "max_removed_photos"),
}


class Resolved(NamedTuple):
    settings: CropSettings
    spec: ModelSpec
    run_settings: RunSettings
    note: str | None


def resolve(
    named: CropSettings, options: RunOptions, source: str, before: RunSettings | None
) -> Resolved:
    """`named` overrides what DEST remembers only in the fields that were set."""
    if before is not None and before.source != source and not options.new_source:
        raise WellframedError(
            f"DEST holds the crops of {before.source}, not of {source}: use another DEST, "
            "or add --new-source if the photos have moved"
        )
    given = named.model_dump(exclude_unset=True)
    settings = _over_remembered(given, options, before)
    if before is not None and options.reapply:
        before = before.model_copy(update={"rejected": []})
    settings, rejected = without_rejected(settings, before) if before else (settings, [])
    spec = _find_model(settings, named.model_fields_set.difference(rejected))

    accepted, oldest_rules = {spec.identity}, RULES_REVISION
    if before is not None:
        keeps_crops = not options.decide_again and _is_same_model(settings, spec, before)
        if not keeps_crops and is_rejected_model(spec.identity, before):
            keeps_crops = True
            rejected.append(f"the crops of {spec.identity}")
        if keeps_crops:
            accepted.update(before.accepted_models)
        if keeps_crops or is_rejected_revision(RULES_REVISION, before):
            oldest_rules = before.oldest_rules
            rejected += [] if keeps_crops else ["the new crop rules"]
    config_keys = options.config_keys
    if config_keys is None:  # what an option names no longer comes from the file
        config_keys = frozenset(before.config_keys if before else ()) - keys_of(given)
    run_settings = RunSettings(
        source=source,
        settings=_remembered(settings),
        model=spec.identity,
        accepted_models=sorted(accepted),
        oldest_rules=oldest_rules,
        generation=(before.generation if before else 0) + options.render_again,
        rejected=before.rejected if before else [],
        config_keys=sorted(key for key in config_keys if key.split("/")[0] not in _NOT_REMEMBERED),
    )
    note = f"Rolled back, so not applied: {', '.join(rejected)}. --reapply ends that."
    return Resolved(settings, spec, run_settings, note if rejected else None)


def remembered_settings(before: RunSettings, access: CropSettings) -> CropSettings:
    """For the commands that work with DEST's settings as they are."""
    stores = access.model_dump(include={"source", "dest"})
    return load_settings(CropSettings, overrides=before.settings | stores)


def with_absolute_paths(named: CropSettings) -> CropSettings:
    """So that DEST remembers a model or a table of people wherever the next run is started."""
    built_in = {"model": is_packaged(named.model), "people": named.people == OWN_PEOPLE}
    paths = {name: Path(getattr(named, name)).expanduser() for name in built_in}
    found = {
        name: str(path.absolute())
        for name, path in paths.items()
        if not built_in[name] and path.exists()
    }
    return named.model_copy(update=found)


def describe_changes(before: RunSettings, now: RunSettings) -> list[str]:
    """In words, what is new in `now` and bears on every photo. An upgrade alone does not."""
    old, new = _with_new_defaults(before), now.settings
    old_sizes, sizes = old["renditions"], new["renditions"]
    found = [f"size {name} dropped" for name in old_sizes if name not in sizes]
    for name, rendition in sizes.items():
        if rendition != old_sizes.get(name):
            found.append(f"size {name} {'changed' if name in old_sizes else 'added'}")
    if now.decides_again(before):
        found.append(f"crops chosen again by {now.model}")
    for name in ("stable_names", "maps", "placeholder"):
        if new[name] != old[name]:
            found.append(f"{name} turned {'on' if new[name] else 'off'}")
    found += [
        f"{name} changed" for name in ("include", "exclude", "columns") if new[name] != old[name]
    ]
    if now.generation != before.generation:
        found.append("thumbnails rendered again")
    if now.source != before.source:
        found.append(f"SOURCE moved to {now.source}")
    return found


def must_be_stored(before: RunSettings, now: RunSettings) -> bool:
    """Whether the settings alone call for a new manifest. An upgrade alone does not."""
    by_upgrade = {"model", "accepted_models", "settings"}
    return (
        now.model_dump(exclude=by_upgrade) != before.model_dump(exclude=by_upgrade)
        or now.settings != _with_new_defaults(before)
        or now.decides_again(before)
    )


def _remembered(settings: CropSettings) -> dict[str, Any]:
    values = settings.model_dump(mode="json", exclude=_NOT_REMEMBERED)
    # A list must have the columns that were named, but not those that are only defaults.
    return values | {"columns": settings.columns.model_dump(exclude_unset=True)}


def _with_new_defaults(before: RunSettings) -> dict[str, Any]:
    """An earlier release stored fewer settings."""
    return _remembered(load_settings(CropSettings, overrides=before.settings))


def _over_remembered(
    given: dict[str, Any], options: RunOptions, before: RunSettings | None
) -> CropSettings:
    dropped, named_sizes = set(options.drop_sizes), set(given.get("renditions", ()))
    if clash := dropped & named_sizes:
        raise WellframedError(f"the size {min(clash)!r} is both named and dropped")
    remembered = copy.deepcopy(before.settings) if before else {}
    if before is not None and options.config_keys is not None:
        taken_out = set(before.config_keys) - options.config_keys
        for name in remembered["renditions"].keys() - named_sizes - dropped:
            if f"renditions/{name}/width" in taken_out:
                raise WellframedError(
                    f"the size {name!r} is no longer in the config file: put it back, or add "
                    f"--drop-size {name} to stop making it"
                )
        for key in taken_out:
            _forget(remembered, key.split("/"))
    values = merge(remembered, given)
    if dropped:
        sizes = values.get("renditions") or CropSettings().model_dump()["renditions"]
        if unknown := dropped - set(sizes):
            raise WellframedError(
                f"there is no size {min(unknown)!r} to drop; the sizes are {', '.join(sizes)}"
            )
        values["renditions"] = {name: sizes[name] for name in sizes if name not in dropped}
        if not values["renditions"]:
            raise WellframedError("that would drop every size")
    return load_settings(CropSettings, overrides=values)


def _forget(values: dict[str, Any], path: list[str]) -> None:
    for table in path[:-1]:
        values = values.get(table, {})
    values.pop(path[-1], None)


def _find_model(settings: CropSettings, named: Collection[str]) -> ModelSpec:
    setting = "people"
    try:
        people = find_people_source(settings.people)
        setting = "model"
        return find_model(settings.model, people)
    except WellframedError as error:
        if setting in named:
            raise
        raise WellframedError(f"{error}; DEST remembers it, so name it with --{setting}") from error


def _is_same_model(settings: CropSettings, spec: ModelSpec, before: RunSettings) -> bool:
    """An upgrade changes a packaged model unasked, and that must move no live crop."""
    packaged = is_packaged(settings.model) and settings.model == before.settings["model"]
    same_people = spec.identity.partition("+")[2] == before.model.partition("+")[2]
    return (packaged and same_people) or spec.identity == before.model
