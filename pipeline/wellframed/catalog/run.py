"""One run, from the listing to the summary. Ray starts only if there are many photos to do."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import (
    AbstractContextManager,
    contextmanager,
    nullcontext,
    redirect_stdout,
    suppress,
)
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any, Never, Protocol

import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from wellframed.catalog.cleanup import SUMMARIES, clean_up
from wellframed.catalog.guards import objection, refuse_lost_pointer, refuse_swapped
from wellframed.catalog.journal import Journal
from wellframed.catalog.lease import Lease
from wellframed.catalog.overruling import plan_run_import
from wellframed.catalog.plan import Plan, PlanCounts, make_plan
from wellframed.catalog.publish import Draft
from wellframed.catalog.recipe import Choices, changes, resolve
from wellframed.catalog.rows import among, latest, look_up, replace
from wellframed.catalog.small_run import is_small, without_ray
from wellframed.catalog.spans import Listing, PartReader, spans_over
from wellframed.catalog.summary import Summary
from wellframed.errors import WellframedError
from wellframed.executors.cluster import cluster_address, ray_session, refuse_temporary_folder
from wellframed.manifest.schema import SCHEMA
from wellframed.manifest.snapshot import (
    RunSettings,
    Snapshot,
    new_id,
    read_current,
)
from wellframed.models.given_people import GivenPeople
from wellframed.overrides.changes import Changes
from wellframed.overrides.stored import Overrides, read_overrides, update_overrides
from wellframed.overrides.table import Edits, read_edits
from wellframed.settings import CropSettings
from wellframed.sources import ListingCounts, open_source
from wellframed.stages.job import Job
from wellframed.storage import StorageError, open_store

UNREACHABLE_PHOTOS = 50  # after this many in a row, SOURCE counts as down


class Executor(Protocol):
    device: str
    workers: int

    def results(self) -> Iterator[pa.Table]:
        """Blocks of RESULT_SCHEMA, in any order."""


Start = Callable[[Plan], AbstractContextManager[Executor]]


@contextmanager
def on_ray(plan: Plan) -> Iterator[Executor]:
    if cluster_address():  # nodes on one machine unpack the job's folder anew once it connects
        import_module("wellframed.catalog.execute")
    # Ray reports dead workers on stdout, which is the summary's.
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), ray_session():
        from wellframed.catalog.execute import RayExecutor

        yield RayExecutor(plan)


def where_it_suits(plan: Plan) -> AbstractContextManager[Executor]:
    return without_ray(plan) if is_small(plan) else on_ray(plan)


def crop_catalog(
    source_address: str,
    dest_address: str,
    named: CropSettings,
    choices: Choices | None = None,
    start: Start = where_it_suits,
) -> Summary:
    """`named` overrides what DEST remembers only in the fields that were set."""
    began, run, choices = time.monotonic(), new_id(), choices or Choices()
    dest = open_store(dest_address, named.dest)
    refuse_temporary_folder(dest, "DEST")
    address = open_source(source_address, named, dest).address
    refuse_swapped(open_store(source_address, named.source))
    edits = None if choices.overrides is None else read_edits(choices.overrides, named.dest)
    if choices.dry_run:
        dest.check_reachable()
    else:
        dest.check_writable()

    with nullcontext() if choices.dry_run else Lease(dest, run) as lease:
        before, tag = read_current(dest)
        if before is None:
            refuse_lost_pointer(dest)
        remembered = before.recipe if before else None
        settings, spec, recipe, note = resolve(named, choices, address, remembered)
        job = Job(run, open_source(source_address, settings, dest), dest, spec, settings, recipe)
        summary = Summary(run, address, dest.address, choices.dry_run, notes=[note] if note else [])
        journal = Journal(dest, before, recipe)
        plan, imported = _plan(job, before, journal, choices, edits, summary)
        changed = ", ".join(changes(remembered, recipe)) if remembered else ""
        summary.notes += [f"Changes: {changed}."] if changed else []
        refusal = objection(plan, choices, changed)
        if lease is None:
            summary.notes += [f"A run would refuse: {refusal}."] if refusal else []
            return summary
        if refusal:
            raise WellframedError(refusal)

        if imported is not None:
            update_overrides(dest, imported.apply)
        if plan.counts.to_do:
            _work(plan, start, journal, lease, summary)
        current = before
        if current is None or journal.parts or _differs(plan.counts, recipe, current.recipe):
            current = _draft(plan, before, journal).publish(recipe, before, tag, lease)
            journal.discard()
        summary.files_deleted = clean_up(dest, current, settings.keep_days, lease)

        summary.manifest, summary.published = current.id, current is not before
        summary.catalogue_photos, summary.catalogue_errors = current.photos, current.errors
        summary.judge(settings.max_error_share)
        summary.seconds = time.monotonic() - began
        dest.write(f"{SUMMARIES}/{run}.json", json.dumps(asdict(summary), indent=2).encode())
    return summary


def _plan(
    job: Job,
    before: Snapshot | None,
    journal: Journal,
    choices: Choices,
    edits: Edits | None,
    summary: Summary,
) -> tuple[Plan, Changes | None]:
    """The plan is for DEST's overrides with the `edits`, which are not yet written."""
    began, files = time.monotonic(), ListingCounts()
    listing = Listing(job.source.photos(files, job.settings.limit))
    summary.listing_seconds = time.monotonic() - began
    parts = [*(before.parts if before else []), *journal.parts]
    overrides, imported = read_overrides(job.dest), None
    if edits is not None:
        imported = plan_run_import(edits, overrides.table, job, before, listing)
        overrides = Overrides(imported.apply(overrides.table), overrides.exist)
        summary.notes.append(imported.text())
    # A photo that was over a limit may be within the new one.
    retry = before is not None and before.recipe.settings["limits"] != job.recipe.settings["limits"]
    plan = make_plan(job, listing, parts, overrides, retry_errors=retry or choices.retry_errors)
    if not len(listing) and not parts:
        raise WellframedError(
            f"no photos in {job.source.address} "
            f"({files.skipped:,} other files skipped, {files.unsupported:,} unsupported)"
        )
    people = getattr(job.spec, "people", None)
    if isinstance(people, GivenPeople) and not listing.holding(people.keys):
        summary.notes.append(
            f"No key in {job.settings.people} is that of a listed photo, so it has no effect."
        )
    summary.plan, summary.photos = plan.counts, len(listing)
    summary.unchanged, summary.removed = plan.counts.unchanged, plan.counts.removed
    summary.skipped, summary.unsupported = files.skipped, files.unsupported
    return plan, imported


def _work(plan: Plan, start: Start, journal: Journal, lease: Lease, summary: Summary) -> None:
    began, first, unreachable = time.monotonic(), None, 0
    rows_per_photo = len(plan.job.settings.renditions)
    with start(plan) as executor, _progress_bar(plan.counts.to_do) as bar:
        summary.device, summary.workers = executor.device, executor.workers
        try:
            for results in executor.results():
                if first is None:
                    # Bounded, since two nodes' clocks may have gone into it.
                    first = max(time.monotonic() - abs(results["seconds"][0].as_py()), began)
                lease.check()
                journal.add(results)
                summary.count(results, rows_per_photo)
                bar.update(len(results) // rows_per_photo)
                summary.startup_seconds = first - began
                summary.work_seconds = time.monotonic() - first
                is_down = pc.all(results["unreachable"]).as_py()
                unreachable = unreachable + len(results) if is_down else 0
                if unreachable >= UNREACHABLE_PHOTOS * rows_per_photo:
                    raise WellframedError(f"SOURCE stopped answering: {results['error'][0]}")
        except BaseException:
            with suppress(StorageError):  # what is finished need not be done again
                lease.check()
                journal.flush()
            raise
    journal.flush()
    summary.photos_per_second = plan.counts.to_do / summary.work_seconds


def _progress_bar(total: int) -> "tqdm[Never]":
    """In a job's log it is redrawn seldom, and a short run shows none."""
    seldom: dict[str, Any] = {"delay": 30, "mininterval": 30, "maxinterval": 60}
    return tqdm(total=total, unit="photo", leave=False, **({} if sys.stderr.isatty() else seldom))


def _differs(counts: PlanCounts, recipe: RunSettings, before: RunSettings) -> bool:
    """Whether to publish although no photo got new rows. An upgrade alone is no reason."""
    upgrade = {"model", "standing_models", "settings"}
    return (
        bool(counts.removed or counts.relabelled)
        or recipe.model_dump(exclude=upgrade) != before.model_dump(exclude=upgrade)
        or any(recipe.settings.get(name) != value for name, value in before.settings.items())
        or recipe.decides_again(before)
    )


def _draft(plan: Plan, before: Snapshot | None, journal: Journal) -> Draft:
    """The last manifest with the journal's rows over it, less what has gone."""
    job, draft = plan.job, Draft(plan.job.dest)
    parts = [*(before.parts if before else []), *journal.parts]
    reader = PartReader(job.dest, parts, SCHEMA)
    for span in spans_over(parts, plan.listing.marks(len(job.settings.renditions))):
        earlier, photos = reader.within(span), plan.listing.within(span)
        rows = latest(earlier)
        listed = among(rows["key"], photos["key"])
        rows = replace(rows, "id", pc.if_else(listed, look_up(rows, photos, "id"), rows["id"]))
        stays = among(rows["rendition"], job.settings.renditions.keys())
        if job.settings.limit is None:
            stays = pc.and_(stays, listed)
        else:  # a photo that was not looked at must not lose its last row
            stays = pc.or_(stays, pc.invert(among(rows["key"], rows["key"].filter(stays))))
        draft.add(rows if pc.all(stays).as_py() else rows.filter(stays), earlier)
    return draft
