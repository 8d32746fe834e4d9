"""What a photo needs, from the plan's comparison of its rows and from its checksum."""

from wellframed.manifest.schema import SUSPENDED, box_of
from wellframed.overrides.override import Override
from wellframed.overrides.stored import for_photo
from wellframed.settings import CropSettings
from wellframed.stages.base import Needs, WorkItem


def needs_of(item: WorkItem, settings: CropSettings) -> Needs:
    """If the photo could not be read, only `due` is filled in."""
    needs = Needs(sizes=[rendition.size for rendition in settings.renditions.values()])
    earlier = {row["rendition"]: row for row in item.earlier}
    for name, override in overrides_of(item, settings).items():
        row = earlier.get(name)
        is_replaced = row is not None and item.checksum not in (None, row["checksum"])
        if row is not None and row["is_current"] and (row["error"] or not is_replaced):
            continue
        needs.due.append(name)
        if item.checksum is None:
            continue
        if override not in (None, SUSPENDED):
            needs.overrides[name] = Override.parse(override)
        kept = row if row is not None and row["keeps_crop"] and not is_replaced else None
        if kept is not None:
            needs.kept_boxes[name] = box_of(kept)
        if kept is None or not kept["keeps_details"]:
            needs.infer = True
            needs.maps |= settings.maps or bool(kept and kept["saliency_map"])
        if settings.render and not (kept and kept["keeps_thumbnail"]):
            needs.render.append(name)
    return needs


def overrides_of(item: WorkItem, settings: CropSettings) -> dict[str, str | None]:
    """The manifest's `override` column for each rendition."""
    return for_photo(item.overrides, list(settings.renditions), item.checksum or "")
