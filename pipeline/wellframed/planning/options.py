"""What one run is told to do. Unlike settings, DEST remembers none of these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RunOptions:
    dry_run: bool = False
    drop_sizes: tuple[str, ...] = ()
    decide_again: bool = False
    render_again: bool = False
    retry_errors: bool = False
    backfill: bool = False
    allow_removals: bool = False
    new_source: bool = False
    reapply: bool = False
    overrides: str | None = None  # a table to merge into DEST's overrides
    metrics_file: str | None = None  # for Prometheus
    config_keys: frozenset[str] | None = None  # those in the config file; None if there is none
