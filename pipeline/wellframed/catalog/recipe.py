"""This run's settings: what the user named, over what DEST remembers."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from wellframed.catalog.undone import hold_settings, is_undone
from wellframed.config import load_settings, merge
from wellframed.errors import WellframedError
from wellframed.executors.cluster import cluster_address
from wellframed.manifest.snapshot import RunSettings
from wellframed.models.base import ModelSpec
from wellframed.models.lookup import OWN_PEOPLE, find_model, find_people_source, is_packaged
from wellframed.settings import CropSettings
from wellframed.stages.job import digest

# These say how one run goes, not what the catalogue is like.
_NOT_REMEMBERED = {
    *("limit", "device", "workers", "render", "source", "dest"),
    *("max_error_share", "max_removed_share", "max_removed_photos"),
}


@dataclass(frozen=True)
class Choices:
    """What a run does only when told to. DEST remembers none of these options."""

    dry_run: bool = False
    drop_sizes: tuple[str, ...] = ()
    decide_again: bool = False
    render_again: bool = False
    retry_errors: bool = False
    allow_removals: bool = False
    new_source: bool = False
    reapply: bool = False
    overrides: str | None = None  # a table to merge into DEST's overrides first


class Resolved(NamedTuple):
    settings: CropSettings
    spec: ModelSpec
    recipe: RunSettings
    note: str | None


def look_of(recipe: RunSettings) -> str:
    """A digest of all in a recipe that decides how thumbnails look."""
    stored = recipe.settings
    return digest(stored["renditions"], stored["stable_names"], sorted(recipe.standing_models))


def changes(before: RunSettings, recipe: RunSettings) -> list[str]:
    """In words, what is new in `recipe` and bears on every photo. An upgrade alone does not."""
    old, new = before.settings, recipe.settings
    old_sizes, sizes = old["renditions"], new["renditions"]
    found = [f"size {name} dropped" for name in old_sizes if name not in sizes]
    for name, rendition in sizes.items():
        if rendition != old_sizes.get(name):
            found.append(f"size {name} {'changed' if name in old_sizes else 'added'}")
    if recipe.decides_again(before):
        found.append(f"crops chosen again by {recipe.model}")
    for name in ("stable_names", "maps"):
        if new[name] != old[name]:
            found.append(f"{name} turned {'on' if new[name] else 'off'}")
    if recipe.generation != before.generation:
        found.append("thumbnails rendered again")
    return found


def resolve(
    named: CropSettings, choices: Choices, source: str, before: RunSettings | None
) -> Resolved:
    if before is not None and before.source != source and not choices.new_source:
        raise WellframedError(
            f"DEST holds the crops of {before.source}, not of {source}: use another DEST, "
            "or add --new-source if the photos have moved"
        )
    settings = _over_remembered(named, choices.drop_sizes, before)
    if before is not None and choices.reapply:
        before = before.model_copy(update={"undone": []})
    settings, held = hold_settings(settings, before) if before else (settings, [])
    spec = _find_model(settings, named.model_fields_set.difference(held))
    standing = {spec.identity}
    if before is not None:
        if not choices.decide_again and _is_same_model(settings, spec, before):
            standing.update(before.standing_models)
        elif is_undone(spec.identity, before):
            standing.update(before.standing_models)
            held.append(f"the crops of {spec.identity}")
    remembered = settings.model_dump(mode="json", exclude=_NOT_REMEMBERED)
    # A list must have the columns that were named, but not those that are only defaults.
    remembered["columns"] = settings.columns.model_dump(exclude_unset=True)
    recipe = RunSettings(
        source=source,
        settings=remembered,
        model=spec.identity,
        standing_models=sorted(standing),
        generation=(before.generation if before else 0) + choices.render_again,
        undone=before.undone if before else [],
    )
    note = f"Rolled back, so not applied: {', '.join(held)}. --reapply ends that."
    return Resolved(settings, spec, recipe, note if held else None)


def _over_remembered(
    named: CropSettings, dropped: tuple[str, ...], before: RunSettings | None
) -> CropSettings:
    given = named.model_dump(exclude_unset=True)
    # A submitted job's folder is another each night, so there a relative path stays relative.
    if cluster_address() is None:
        built_in = {"model": is_packaged(named.model), "people": named.people == OWN_PEOPLE}
        for name, is_built_in in built_in.items():
            path = Path(getattr(named, name)).expanduser()
            if not is_built_in and path.exists():
                given[name] = str(path.absolute())
    if clash := set(dropped) & set(given.get("renditions", ())):
        raise WellframedError(f"the size {min(clash)!r} is both named and dropped")
    values = merge(before.settings if before else {}, given)
    if dropped:
        sizes = values.get("renditions") or CropSettings().model_dump()["renditions"]
        if unknown := set(dropped) - set(sizes):
            raise WellframedError(
                f"there is no size {min(unknown)!r} to drop; the sizes are {', '.join(sizes)}"
            )
        values["renditions"] = {name: sizes[name] for name in sizes if name not in dropped}
        if not values["renditions"]:
            raise WellframedError("that would drop every size")
    return load_settings(CropSettings, overrides=values)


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
