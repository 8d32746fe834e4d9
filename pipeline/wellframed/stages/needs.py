"""What a photo needs, from the plan's comparison of its rows and from its checksum."""

from wellframed.manifest.schema import SUSPENDED, Row, bars_of, box_of
from wellframed.overrides.override import Override
from wellframed.overrides.stored import for_photo
from wellframed.settings import CropSettings
from wellframed.stages.base import Needs, WorkItem


def needs_of(item: WorkItem, settings: CropSettings) -> Needs:
    """If the photo could not be read, only `due` counts."""
    names = settings.outputs_for(item.conditions)
    needs = Needs(sizes=[settings.outputs[name].decode_size for name in names])
    earlier = {row["rendition"]: row for row in item.earlier}
    overrides = overrides_of(item, settings)
    for name, text in overrides.items():
        if text not in (None, SUSPENDED):
            needs.overrides[name] = Override.parse(text)

    def has_same_bytes(row: Row) -> bool:
        return item.checksum in (None, row["checksum"])

    def kept_row(name: str) -> Row | None:
        row = earlier.get(name)
        return row if row is not None and row["keeps_crop"] and has_same_bytes(row) else None

    for name in names:
        # A variant shows its base's crop, unless it has an override of its own.
        base = settings.crop_of(name)
        base = base if needs.overrides.get(base) == needs.overrides.get(name) else name
        row, kept_base = earlier.get(name), kept_row(base)
        if (
            row is not None
            and row["is_current"]
            and (row["error"] or (kept_base and kept_row(name)))
        ):
            continue
        needs.due.append(name)
        kept = kept_row(name) if kept_base else None
        if kept is None:
            needs.crop_of[name] = base
        if kept_base is not None:
            needs.kept_boxes[name] = box_of(kept or kept_base)
            needs.kept_bars[name] = bars_of(kept or kept_base)
        elif base not in needs.decide:
            needs.decide.append(base)
        if not (source := kept or kept_base) or not source["keeps_details"]:
            needs.infer = True
            needs.maps |= settings.maps or bool(source and source["saliency_map"])
        if settings.render and not (kept and kept["keeps_thumbnail"]):
            needs.render.append(name)
    return needs


def overrides_of(item: WorkItem, settings: CropSettings) -> dict[str, str | None]:
    """The manifest's `override` column for each rendition."""
    return for_photo(item.overrides, settings.bases, item.checksum or "")
