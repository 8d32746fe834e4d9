"""A run as operators see it: however it ends, it leaves a summary, a log line and its metrics."""

import logging
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from wellframed.catalog.run import crop_catalog
from wellframed.catalog.summary import Status, Summary
from wellframed.config import keys_in, load_settings, merge
from wellframed.errors import WellframedError
from wellframed.layout import LEASE
from wellframed.planning.options import RunOptions
from wellframed.settings import CropSettings, parse_sizes
from wellframed.storage import open_store

_COUNTED = ("unchanged", "cropped", "same_bytes", "failed", "removed", "archived", "skipped")

logger = logging.getLogger(__name__)


def run_monitored(
    summary: Summary,
    source: str,
    dest: str,
    config: str | os.PathLike[str] | None,
    named: Mapping[str, Any],
    options: RunOptions,
) -> None:
    """It fills in `summary`, also when it raises.

    `named` are settings that win over the file, with `sizes` as they follow `--size`.
    """
    began, settings = time.monotonic(), None
    summary.dry_run = options.dry_run
    try:
        given = dict(named)
        given = merge(given, {"renditions": parse_sizes(given.pop("sizes", ()))})
        settings = load_settings(CropSettings, config, given)
        options = replace(options, config_keys=keys_in(config))
        crop_catalog(source, dest, settings, options, summary=summary)
    except BaseException as error:
        summary.stopped_by(error)
        summary.seconds = time.monotonic() - began
        with suppress(WellframedError):  # DEST may be the very thing that failed
            access = (
                settings or load_settings(CropSettings, config, {"dest": named.get("dest")})
            ).dest
            store = open_store(dest, access.model_copy(update={"retry_seconds": 0}))
            if not options.dry_run and store.stat(LEASE):  # only a folder of ours has one
                summary.store_in(store)
        raise
    else:
        counts = {name: getattr(summary, name) for name in _COUNTED}
        words = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        logger.log(
            logging.WARNING if summary.too_many_errors else logging.INFO,
            "Run %s ended after %.1f s, %s. Photos: %s.",
            *(summary.run, time.monotonic() - began, summary.status, words or "none done"),
            extra={
                "fields": {"event": "end", "run": summary.run, "status": summary.status} | counts
            },
        )
    finally:
        if options.metrics_file is not None and not options.dry_run:
            _write_metrics(summary, options.metrics_file)


def _write_metrics(summary: Summary, path: str) -> None:
    """For the textfile collector of Prometheus's node exporter."""
    from prometheus_client import CollectorRegistry, Gauge, write_to_textfile

    registry = CollectorRegistry()
    by_label: dict[tuple[str, str, str], Mapping[str, float]] = {
        ("run_status", "status", "1 for the way that the last run ended"): {
            status: status == summary.status for status in Status
        },
        ("run_photos", "outcome", "Photos of the last run"): {
            name: getattr(summary, name) for name in _COUNTED
        },
        ("run_flags", "flag", "Flagged rows that the last run made"): summary.flags,
        ("run_stage_seconds", "stage", "Workers' time in each stage"): summary.stage_seconds,
        ("catalogue_flags", "flag", "Flagged rows in the manifest"): summary.catalogue_flags,
    }
    for (name, label, meaning), values in by_label.items():
        gauge = Gauge(f"wellframed_{name}", meaning, [label], registry=registry)
        for value, number in values.items():
            gauge.labels(value).set(number)
    totals = [
        ("run_end_timestamp_seconds", "When the last run ended", time.time()),
        ("run_seconds", "How long the last run took", summary.seconds),
        ("catalogue_photos", "Photos in the manifest", summary.catalogue_photos),
        ("catalogue_errors", "Photos in the manifest with an error", summary.catalogue_errors),
    ]
    for name, meaning, number in totals:
        if name.startswith("catalogue") and summary.manifest is None:
            continue  # the run ended before it had read the manifest
        Gauge(f"wellframed_{name}", meaning, registry=registry).set(number)
    try:
        write_to_textfile(os.fspath(path), registry)
    except OSError as error:  # the run's own outcome must not be lost to this
        logger.error("Cannot write the metrics to %s: %s.", path, error.strerror)
