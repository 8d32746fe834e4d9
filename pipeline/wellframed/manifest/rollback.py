"""Go back to an earlier manifest, by publishing a new one with its rows and settings."""

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.config import load_settings
from wellframed.errors import WellframedError
from wellframed.manifest.commit import Draft
from wellframed.manifest.inventory import Inventory
from wellframed.manifest.lease import Lease
from wellframed.manifest.rejected import rejected_by_rollback
from wellframed.manifest.rows import among, latest, look_up, pairs, replace, same, without
from wellframed.manifest.schema import FILE_COLUMNS, SCHEMA
from wellframed.manifest.shared_ids import one_row_for_all_ids
from wellframed.manifest.snapshot import Snapshot, new_id, read_current, read_history
from wellframed.manifest.spans import PartReader, spans_over
from wellframed.settings import CropSettings
from wellframed.storage import Store


def roll_back(dest: Store, identifier: str) -> Snapshot:
    """Photos added or replaced since keep their rows, takedowns stay down, and overrides hold."""
    _back_to(dest, read_current(dest)[0], identifier)  # before anything is written
    with Lease(dest, new_id()) as lease:
        current, tag = read_current(dest)
        assert current is not None
        *skipped, target = _back_to(dest, current, identifier)
        then, now = (PartReader(dest, snapshot.parts, SCHEMA) for snapshot in (target, current))
        files, draft = Inventory(dest), Draft(dest)
        sizes = load_settings(CropSettings, overrides=target.run_settings.settings).outputs
        for span in spans_over([*current.parts, *target.parts]):
            published = now.within(span)
            earlier, rows = map(one_row_for_all_ids, (then.within(span), published))
            restored = _with_same_overrides(_restorable(earlier, rows, files), rows)
            staying = rows.filter(among(rows["rendition"], sizes))
            merged = pa.concat_tables([staying, _with_todays_versions(restored, rows)])
            # A photo with none of the restored sizes keeps its rows until the next run makes them.
            merged = latest(pa.concat_tables([merged, without(rows, "key", merged)]))
            draft.add(files.without_lost_files(merged), published)
        later = [snapshot.run_settings for snapshot in skipped]
        todays = {
            "source": current.run_settings.source,
            "config_keys": current.run_settings.config_keys,
            "rejected": rejected_by_rollback(target.run_settings, later),
        }
        run_settings = target.run_settings.model_copy(update=todays)
        return draft.publish(run_settings, current, tag, lease, restores=target.id)


def _back_to(dest: Store, current: Snapshot | None, identifier: str) -> list[Snapshot]:
    """The manifests from the current one back to that one."""
    history = read_history(dest, current)
    for position, snapshot in enumerate(history[1:], 1):
        if snapshot.id != identifier:
            continue
        if snapshot.run_settings.settings["stable_names"]:
            raise WellframedError(
                f"manifest {identifier} has stable names, so its thumbnails may have been "
                "overwritten: run crop with its settings instead"
            )
        return history[: position + 1]
    raise WellframedError(
        f"{dest.address} keeps no earlier manifest {identifier}: `wellframed manifests` lists them"
    )


def _restorable(then: pa.Table, now: pa.Table, files: Inventory) -> pa.Table:
    """The crops of photos that still have the same bytes, if all their files are still there."""
    rows = then.filter(pc.equal(then["checksum"], look_up(then, now, "checksum")))
    for column in FILE_COLUMNS:
        rows = rows.filter(pc.invert(files.lost(rows, column)))
    return rows


def _with_same_overrides(then: pa.Table, now: pa.Table) -> pa.Table:
    """Leave out the rows whose override an editor has since added, changed or removed.

    Where the size itself is rolled back, today's row cannot stay, and the next run mends that.
    """
    at = pc.index_in(*(pairs(rows["key"], rows["rendition"]) for rows in (then, now)))
    same_override, same_size = (same(then[x], now[x].take(at)) for x in ("override", "target"))
    return then.filter(pc.or_(same_override, pc.invert(same_size)))


def _with_todays_versions(rows: pa.Table, now: pa.Table) -> pa.Table:
    """This saves reading the photos again. One that fails today keeps its old version, so it is."""
    is_good = look_up(rows, now, "error").is_null()
    versions = pc.if_else(is_good, look_up(rows, now, "version"), rows["version"])
    return replace(replace(rows, "version", versions), "id", look_up(rows, now, "id"))
