"""Go back to an earlier manifest, by publishing a new one with its rows and settings."""

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.catalog.cleanup import clean_up, ledger_paths
from wellframed.catalog.lease import Lease
from wellframed.catalog.publish import Draft
from wellframed.catalog.rows import among, files_of, latest, look_up, replace, same, without
from wellframed.catalog.spans import PartReader, find_parts, spans_over
from wellframed.catalog.undone import undone_by
from wellframed.errors import WellframedError
from wellframed.manifest.schema import SCHEMA, STALE
from wellframed.manifest.snapshot import Snapshot, new_id, read_current, read_history
from wellframed.overrides.stored import pairs
from wellframed.stages.batches import FILES_SCHEMA
from wellframed.storage import Store

_FOR_EVER_DAYS = 36_500


def roll_back(dest: Store, identifier: str) -> Snapshot:
    """Photos added since keep their rows, those taken down stay down, and overrides hold."""
    _back_to(dest, read_current(dest)[0], identifier)  # before anything is written
    with Lease(dest, new_id()) as lease:
        current, tag = read_current(dest)
        assert current is not None
        *skipped, target = _back_to(dest, current, identifier)
        # A killed takedown must end first, or the ledger would name files that are gone.
        clean_up(dest, current, _FOR_EVER_DAYS, lease)
        ledger = find_parts(dest, ledger_paths(dest))
        retired = PartReader(dest, ledger, FILES_SCHEMA)
        then, now = (PartReader(dest, record.parts, SCHEMA) for record in (target, current))
        draft = Draft(dest)
        for span in spans_over([*current.parts, *target.parts, *ledger]):
            rows = now.within(span)
            restored = _restorable(then.within(span), rows, retired.within(span))
            staying = rows.filter(among(rows["rendition"], target.recipe.settings["renditions"]))
            merged = latest(pa.concat_tables([staying, _pinned(_obeying(restored, rows), rows)]))
            # A photo with none of the restored sizes keeps its rows until the next run makes them.
            draft.add(latest(pa.concat_tables([merged, without(rows, "key", merged)])), rows)
        undone = undone_by(target.recipe, [record.recipe for record in skipped])
        recipe = target.recipe.model_copy(
            update={"source": current.recipe.source, "undone": undone}
        )
        return draft.publish(recipe, current, tag, lease, restores=target.id)


def _back_to(dest: Store, current: Snapshot | None, identifier: str) -> list[Snapshot]:
    """The manifests from the current one back to that one."""
    history = read_history(dest, current)
    for position, record in enumerate(history[1:], 1):
        if record.id != identifier:
            continue
        if record.recipe.settings["stable_names"]:
            raise WellframedError(
                f"manifest {identifier} has stable names, so its thumbnails may have been "
                "overwritten: run crop with its settings instead"
            )
        return history[: position + 1]
    raise WellframedError(
        f"{dest.address} keeps no earlier manifest {identifier}: `wellframed manifests` lists them"
    )


def _restorable(then: pa.Table, now: pa.Table, retired: pa.Table) -> pa.Table:
    """The good rows of photos that are still in the catalogue and still have all their files."""
    rows = then.filter(pc.and_(among(then["key"], now["key"]), pc.equal(then["status"], "ok")))
    lost = without(files_of(rows), "path", pa.concat_tables([files_of(now), retired]))
    return without(rows, "key", lost)


def _obeying(then: pa.Table, now: pa.Table) -> pa.Table:
    """Less the rows that an editor has overruled since, or has given back to the model.

    Where the size itself is rolled back, today's row cannot stay, and the next run mends that.
    """
    at = pc.index_in(*(pairs(rows["key"], rows["rendition"]) for rows in (then, now)))
    same_override, same_size = (same(then[x], now[x].take(at)) for x in ("override", "target"))
    return then.filter(pc.or_(same_override, pc.invert(same_size)))


def _pinned(rows: pa.Table, now: pa.Table) -> pa.Table:
    """With today's versions, so that a photo is done again only when it next changes."""
    rows = replace(rows, "id", look_up(rows, now, "id"))
    rows = replace(rows, "version", look_up(rows, now, "version"))
    current = same(rows["checksum"], look_up(rows, now, "checksum"))
    stale = rows.filter(pc.invert(current))
    flags = [list(dict.fromkeys([*flags, STALE])) for flags in stale["flags"].to_pylist()]
    stale = replace(stale, "flags", pa.array(flags, SCHEMA.field("flags").type))
    return pa.concat_tables([rows.filter(current), stale])
