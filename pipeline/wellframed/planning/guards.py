"""The slips that a run refuses before it does any work."""

import pyarrow as pa

from wellframed.errors import WellframedError
from wellframed.layout import POINTER
from wellframed.manifest.journal import journal_paths, journals_from
from wellframed.manifest.parquet import Damaged
from wellframed.manifest.snapshot import read_current
from wellframed.manifest.spans import snapshot_paths
from wellframed.overrides.stored import OVERRIDES
from wellframed.planning.plan import Plan
from wellframed.settings import CropSettings
from wellframed.sources import Source
from wellframed.storage import Store

_FEW_PHOTOS = 5  # removing this many is no mass deletion, if as many stay


def refuse_swapped(source: Store) -> None:
    try:
        snapshot, _ = read_current(source)
    except WellframedError:  # someone else's file of that name, or one that may not be read
        return
    if snapshot is not None:
        raise WellframedError(
            f"SOURCE {source.address} is the DEST of {snapshot.run_settings.source}: "
            "name the photos first, and DEST second"
        )


def refuse_lost_pointer(dest: Store) -> None:
    """Starting afresh would forget the sizes, and every thumbnail that a takedown has to find."""
    # A first run that was killed just before it wrote the pointer has left its journal.
    is_first_run = any(path.startswith(journals_from(None)) for path in journal_paths(dest))
    if not is_first_run and snapshot_paths(dest):
        raise Damaged.at(dest, POINTER, "missing")


def objection(plan: Plan, changed: str) -> str | None:
    """Why this plan must not be carried out. `changed` names the settings that it changes."""
    return (
        _removals(plan)
        or _binding_trial(plan, changed)
        or _lost_overrides(plan)
        or _lost_thumbnails(plan)
    )


def removal_objection(
    source: Source, keys: pa.ChunkedArray, known: int, settings: CropSettings
) -> str | None:
    """Why these of the `known` photos must not be taken down, if it looks more like a slip."""
    remedy = "so nothing was changed; if they were deleted on purpose, add --allow-removals"
    if len(keys) and (folder := source.unmounted_folder(keys)):
        return f"the photos in {folder} are missing, as if its disk were not mounted, {remedy}"
    is_default = settings.max_removed_share == CropSettings().max_removed_share
    few = min(_FEW_PHOTOS, known // 2) if is_default else 0
    allowed = min(max(settings.max_removed_share * known, few), settings.max_removed_photos)
    if len(keys) <= allowed:
        return None
    counts = f"{len(keys):,} of the catalogue's {known:,} photos"
    return f"{counts} are missing from {source.address}, {remedy}"


def _removals(plan: Plan) -> str | None:
    if plan.wanted.options.allow_removals:
        return None
    # An empty listing is never taken for takedowns, whatever the limits.
    limits = plan.settings if len(plan.listing) else CropSettings(max_removed_photos=0)
    return removal_objection(plan.source, plan.removed_keys, plan.counts.known, limits)


def _binding_trial(plan: Plan, changed: str) -> str | None:
    if not changed or not plan.counts.unlisted:
        return None
    return (
        f"DEST would remember this trial ({changed}) for its {plan.counts.unlisted:,} other "
        "photos too: try it in another DEST, or leave out --limit"
    )


def _lost_overrides(plan: Plan) -> str | None:
    if plan.wanted.overrides.exist or not plan.counts.overridden:
        return None
    return (
        f"{plan.dest.locate(OVERRIDES)} is missing, though {plan.counts.overridden:,} photos "
        "have overrides: restore it, or import those that should hold with `wellframed overrides`"
    )


def _lost_thumbnails(plan: Plan) -> str | None:
    if not plan.may_lose_thumbnails():
        return None
    return (
        "photos that have thumbnails are to be cropped again, and would be left with none: "
        "leave out --no-render, or use another DEST"
    )
