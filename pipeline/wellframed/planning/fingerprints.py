"""The one place that decides whether a stored row is still current.

A row's crop fingerprint is its columns `checksum`, `model`, `rules`, `target` and `override`. Its
render fingerprint is those and `settings`. They are columns and not one hash, so that a night's
comparison runs in Arrow, and so that the crops of several models can be accepted at once.

Only reading a photo gives its checksum. So `compare` says what holds if the bytes are the same,
and the read stage discards that if they are not.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import ErrorKind
from wellframed.framing import RULES_REVISION
from wellframed.manifest.rows import among, columns, same
from wellframed.manifest.schema import DETAIL_COLUMNS, SUSPENDED, RunFingerprint
from wellframed.manifest.snapshot import RunSettings, digest
from wellframed.overrides.stored import Overrides
from wellframed.photos import DECODER_REVISION
from wellframed.planning.options import RunOptions
from wellframed.settings import CropSettings


def fingerprint_of(settings: CropSettings, run_settings: RunSettings) -> RunFingerprint:
    targets = {name: rendition.target_name for name, rendition in settings.outputs.items()}
    encodings = {
        name: digest(name, rendition.digested(), settings.stable_names, run_settings.generation)
        for name, rendition in settings.outputs.items()
    }
    # One size can make the decoding of all too slow, so an error depends on every size.
    limits = settings.limits.model_dump()
    attempt = digest(run_settings.model, RULES_REVISION, DECODER_REVISION, encodings, limits)
    return RunFingerprint(run_settings.model, RULES_REVISION, targets, encodings, attempt)


@dataclass(frozen=True)
class Wanted:
    """What a run wants of every row."""

    settings: CropSettings
    run_settings: RunSettings
    overrides: Overrides
    options: RunOptions

    @property
    def compared_columns(self) -> pa.Schema:
        return columns(
            *("key", "id", "rendition", "status", "version", "error_kind", "attempt"),
            *("checksum", "model", "rules", "target", "override", "settings"),
            *("thumbnail", "saliency_map"),
            *self._required_details,
        )

    @property
    def _required_details(self) -> list[str]:
        placeholder = ["placeholder"] if self.settings.placeholder else []
        return [*(DETAIL_COLUMNS if self.options.backfill else ()), *placeholder]

    def compare(self, rows: pa.Table, store_versions: pa.ChunkedArray | None = None) -> pa.Table:
        """The rows with four more columns, which hold if each photo's bytes are the same.

        `keeps_crop` and `keeps_thumbnail` say that the two fingerprints match, and `keeps_details`
        that the model need not run for maps or empty columns. `is_current` says that no work is
        due. `store_versions` are for failed photos whose own `version` comes from a list.
        """
        run, options = fingerprint_of(self.settings, self.run_settings), self.options
        size = pc.index_in(rows["rendition"], pa.array(list(run.targets)))
        overrides = self.overrides.for_rows(rows, self.settings.bases)
        crop = _all(
            among(rows["model"], self.run_settings.accepted_models),
            pc.greater_equal(rows["rules"].fill_null(1), self.run_settings.oldest_rules),
            pc.equal(rows["target"], _each(run.targets.values(), size)),
            same(_in_force(rows["override"]), _in_force(overrides)),
        )
        same_encoding = pc.equal(rows["settings"], _each(run.encodings.values(), size))
        thumbnail = _all(crop, same_encoding, rows["thumbnail"].is_valid())

        has_maps = rows["saliency_map"].is_valid()
        maps = _all(
            pc.or_(has_maps, not self.settings.maps),
            pc.invert(_all(has_maps, pc.invert(thumbnail), options.render_again)),
        )
        details = _all(maps, *(rows[name].is_valid() for name in self._required_details))
        is_done = _all(
            thumbnail if self.settings.render else crop,
            details,
            same(rows["override"], overrides),  # its flag tells a suspended one from none
            rows["error_kind"].is_null(),
        )
        attempt = run.attempt
        if store_versions is not None:
            attempt = pc.binary_join_element_wise(
                attempt, store_versions, ":", null_handling="skip"
            )
        error_stands = _all(
            pc.equal(rows["error_kind"], str(ErrorKind.PHOTO)),
            pc.equal(rows["attempt"], attempt),
            size.is_valid(),
            not options.retry_errors,
        )
        matches = {"keeps_crop": crop, "keeps_thumbnail": thumbnail, "keeps_details": details}
        for name, column in (matches | {"is_current": pc.or_(is_done, error_stands)}).items():
            rows = rows.append_column(name, column)
        return rows


def _each(values: Iterable[str], size: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.take(pa.array(list(values)), size)


def _all(*conditions: pa.ChunkedArray | bool) -> pa.ChunkedArray:
    """Null counts as false."""
    return pc.fill_null(reduce(pc.and_, conditions), False)


def _in_force(overrides: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(overrides, SUSPENDED), None, overrides)
