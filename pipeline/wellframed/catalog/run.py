"""One run, from the listing to the summary. Ray starts only if there are many photos to do."""

import logging
import time
from contextlib import nullcontext
from dataclasses import asdict

from wellframed.catalog.execute import execute
from wellframed.catalog.run_import import plan_run_import
from wellframed.catalog.summary import Status, Summary
from wellframed.errors import WellframedError
from wellframed.executors.base import Start, start_executor
from wellframed.executors.cluster import cluster_address, refuse_temporary_folder
from wellframed.manifest.cleanup import clean_up
from wellframed.manifest.journal import Journal
from wellframed.manifest.lease import Lease
from wellframed.manifest.snapshot import RunSettings, Snapshot, read_current
from wellframed.models.given_people import GivenPeople
from wellframed.overrides.imports import (
    Entry,
    finish_imports,
    forget_old_imports,
    import_with_manifest,
)
from wellframed.overrides.stored import Overrides, read_overrides
from wellframed.overrides.table import Edits, read_edits
from wellframed.planning.between_runs import BetweenRuns
from wellframed.planning.fingerprints import Wanted, fingerprint_of
from wellframed.planning.guards import objection, refuse_lost_pointer, refuse_swapped
from wellframed.planning.listing import Listing
from wellframed.planning.options import RunOptions
from wellframed.planning.plan import Plan
from wellframed.planning.run_settings import (
    describe_changes,
    must_be_stored,
    resolve,
    with_absolute_paths,
)
from wellframed.settings import CropSettings
from wellframed.sources import ListingCounts, open_source
from wellframed.stages.job import Job
from wellframed.storage import open_store

logger = logging.getLogger(__name__)


def crop_catalog(
    source_address: str,
    dest_address: str,
    named: CropSettings,
    options: RunOptions | None = None,
    start: Start = start_executor,
    summary: Summary | None = None,
) -> Summary:
    """`named` overrides what DEST remembers only in the fields that were set.

    A `summary` that is passed in is filled as the run goes, so it is of use after an error too.
    """
    began, options, summary = time.monotonic(), options or RunOptions(), summary or Summary()
    run, summary.dry_run = summary.run, options.dry_run
    # A submitted job's folder is another each night, so there a relative path stays relative.
    named = named if cluster_address() else with_absolute_paths(named)
    dest = open_store(dest_address, named.dest)
    summary.dest = dest.address
    refuse_temporary_folder(dest, "DEST")
    summary.source = address = open_source(source_address, named, dest).address
    refuse_swapped(open_store(source_address, named.source))
    edits = None if options.overrides is None else read_edits(options.overrides, named.dest)
    if options.dry_run:
        dest.check_reachable()
    else:
        dest.check_writable()

    with nullcontext() if options.dry_run else Lease(dest, run) as lease:
        before, tag = read_current(dest)
        if before is None:
            refuse_lost_pointer(dest)
        summary.describe_manifest(before)
        if lease is not None:
            finish_imports(dest, before, has_lease=True)
        remembered = before.run_settings if before else None
        settings, spec, run_settings, note = resolve(named, options, address, remembered)
        source = open_source(source_address, settings, dest)
        job = Job(run, source, dest, spec, settings, fingerprint_of(settings, run_settings))
        summary.notes += [note] if note else []
        logger.info(
            "Run %s starts on the photos in %s, into %s.",
            *(run, address, dest.address),
            extra={
                "fields": {"event": "start", "run": run, "source": address, "dest": dest.address}
            },
        )
        journal, between = Journal(dest, before, address), BetweenRuns(source, dest)
        plan, imported = _plan(job, before, run_settings, journal, between, options, edits, summary)
        changed = ", ".join(describe_changes(remembered, run_settings)) if remembered else ""
        summary.notes += [f"Changes: {changed}."] if changed else []
        refusal = objection(plan, changed)
        if lease is None:
            summary.notes += [f"A run would refuse: {refusal}."] if refusal else []
            summary.status = Status.DONE
            return summary
        if refusal:
            raise WellframedError(refusal)

        if plan.counts.to_do:
            execute(job, plan, start, journal, lease, summary)
        dest.sweep_scratch()
        current, taken_down = before, between.taken_down_meanwhile()
        has_news = journal.parts or plan.changes_rows or imported or taken_down
        if (
            current is None
            or has_news
            or current.is_of_version_0_1
            or must_be_stored(current.run_settings, run_settings)
        ):
            draft = plan.draft(taken_down)
            if imported:
                import_with_manifest(dest, imported, draft.id)
            current = draft.publish(run_settings, before, tag, lease)
            summary.published = True
            summary.describe_manifest(current)
            if imported:
                finish_imports(dest, current, has_lease=True)
            journal.discard()
        between.discard()
        summary.files_deleted = clean_up(dest, current, settings.keep_days, lease)
        forget_old_imports(dest, settings.keep_days)

        summary.check_errors(settings.max_error_share)
        summary.seconds = time.monotonic() - began
        summary.store_in(dest)
    return summary


def _plan(
    job: Job,
    before: Snapshot | None,
    run_settings: RunSettings,
    journal: Journal,
    between: BetweenRuns,
    options: RunOptions,
    edits: Edits | None,
    summary: Summary,
) -> tuple[Plan, Entry | None]:
    """The plan is for DEST's overrides with the `edits`, which are not yet written."""
    began, files = time.monotonic(), ListingCounts()
    listing = Listing(job.source.photos(files, job.settings.limit))
    summary.listing_seconds = time.monotonic() - began
    if not len(listing) and before is None and not journal.earlier_parts:
        raise WellframedError(
            f"no photos in {job.source.address} "
            f"({files.skipped:,} other files skipped, {files.unsupported:,} unsupported)"
        )
    between.settle(listing, is_complete=job.settings.limit is None)
    if between.still_in_source:
        count = len(between.still_in_source)
        summary.notes.append(f"Photos that stay taken down, though SOURCE has them: {count:,}.")
    overrides, imported = read_overrides(job.dest), None
    if edits is not None:
        changes = plan_run_import(edits, overrides.table, job, before, listing)
        imported = Entry.of(changes, overrides.table) if changes else None
        overrides = Overrides(changes.apply(overrides.table), overrides.exist)
        summary.notes.append(changes.text())
    wanted = Wanted(job.settings, run_settings, overrides, options)
    plan = Plan(job.source, job.dest, listing, before, journal, between, wanted)
    people = getattr(job.spec, "people", None)
    if isinstance(people, GivenPeople) and not listing.holding(people.keys):
        summary.notes.append(
            f"No key in {job.settings.people} is that of a listed photo, so it has no effect."
        )
    counts = summary.plan = plan.counts
    summary.photos, summary.archived = len(listing) - counts.archived, counts.archived
    summary.unchanged, summary.removed = counts.unchanged, counts.removed
    summary.skipped, summary.unsupported = files.skipped, files.unsupported
    logger.info(
        "%s photos listed, of which %s are to do. %s are to be removed.",
        *(f"{count:,}" for count in (len(listing), counts.to_do, counts.removed)),
        extra={"fields": {"event": "plan", "run": job.run, **asdict(counts)}},
    )
    return plan, imported
