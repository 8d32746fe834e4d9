"""The slips that a run refuses before it does any work."""

from wellframed.catalog.journal import journal_paths, journals_from
from wellframed.catalog.plan import Plan
from wellframed.catalog.recipe import Choices
from wellframed.catalog.spans import list_paths
from wellframed.errors import WellframedError
from wellframed.layout import MANIFESTS, POINTER
from wellframed.manifest.snapshot import (
    ID_PATTERN,
    read_current,
)
from wellframed.overrides.stored import OVERRIDES
from wellframed.settings import CropSettings
from wellframed.storage import Store

_FEW_PHOTOS = 5  # removing this many is no mass deletion, if as many stay


def refuse_swapped(source: Store) -> None:
    try:
        record, _ = read_current(source)
    except WellframedError:  # someone else's file of that name, or one that may not be read
        return
    if record is not None:
        raise WellframedError(
            f"SOURCE {source.address} is the DEST of {record.recipe.source}: "
            "name the photos first, and DEST second"
        )


def refuse_lost_pointer(dest: Store) -> None:
    """Starting afresh would forget the sizes, and every thumbnail that a takedown has to find."""
    records = list_paths(dest, MANIFESTS, rf"{ID_PATTERN}/manifest\.json")
    # A first run that was killed just before it wrote the pointer has left its journal.
    if records and not any(path.startswith(journals_from(None)) for path in journal_paths(dest)):
        raise WellframedError(
            f"{dest.locate(POINTER)} is missing: copy {dest.locate(records[-1])} to it"
        )


def objection(plan: Plan, choices: Choices, changed: str) -> str | None:
    """Why this plan must not be carried out. `changed` names the settings that it changes."""
    return (
        _mass_removal(plan, choices)
        or _binding_trial(plan, changed)
        or _lost_overrides(plan)
        or _loss(plan)
    )


def _mass_removal(plan: Plan, choices: Choices) -> str | None:
    """Why the run must not go on, if the listing looks more like a slip than like takedowns."""
    removed, known = plan.counts.removed, plan.counts.known
    settings = plan.job.settings
    is_default = settings.max_removed_share == CropSettings().max_removed_share
    few = min(_FEW_PHOTOS, known // 2) if is_default else 0
    allowed = max(settings.max_removed_share * known, few) if len(plan.listing) else 0
    if removed <= min(allowed, settings.max_removed_photos) or choices.allow_removals:
        return None
    return (
        f"{removed:,} of the catalogue's {known:,} photos are missing from "
        f"{plan.job.source.address}, so nothing was changed; if they were deleted on purpose, "
        "add --allow-removals"
    )


def _binding_trial(plan: Plan, changed: str) -> str | None:
    if not changed or not plan.counts.unlisted:
        return None
    return (
        f"DEST would remember this trial ({changed}) for its {plan.counts.unlisted:,} other "
        "photos too: try it in another DEST, or leave out --limit"
    )


def _lost_overrides(plan: Plan) -> str | None:
    if plan.overrides.exist or not plan.counts.overridden:
        return None
    return (
        f"{plan.job.dest.locate(OVERRIDES)} is missing, though {plan.counts.overridden:,} photos "
        "have overrides: restore it, or import those that should hold with `wellframed overrides`"
    )


def _loss(plan: Plan) -> str | None:
    if not plan.may_lose_thumbnails():
        return None
    return (
        "photos that have thumbnails are to be cropped again, and would be left with none: "
        "leave out --no-render, or use another DEST"
    )
