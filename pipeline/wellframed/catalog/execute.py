"""Hand the plan to an executor, and take its results into the journal and the summary."""

import logging
import time
from contextlib import closing, suppress

import pyarrow.compute as pc

from wellframed.catalog.progress import Progress
from wellframed.catalog.summary import Summary
from wellframed.errors import WellframedError
from wellframed.executors.base import Start
from wellframed.manifest.journal import Journal
from wellframed.manifest.lease import Lease
from wellframed.planning.plan import Plan
from wellframed.stages.job import Job
from wellframed.storage import StorageError

UNREACHABLE_PHOTOS = 50  # after this many in a row, SOURCE counts as down
_MOST_TRACEBACKS = 3

logger = logging.getLogger(__name__)


def execute(
    job: Job, plan: Plan, start: Start, journal: Journal, lease: Lease, summary: Summary
) -> None:
    began, first, unreachable = time.monotonic(), None, 0
    with (
        start(job, plan) as executor,
        closing(Progress(job.run, plan.counts.to_do)) as progress,
        closing(executor.results()) as blocks,  # Ray aborts if it ends while Ray Data is at work
    ):
        summary.device, summary.workers = executor.device, executor.workers
        try:
            for results in blocks:
                photos = results.filter(results["outcome"].is_valid())
                if first is None:
                    # Bounded, since two nodes' clocks may have gone into it.
                    first = max(time.monotonic() - abs(photos["elapsed"][0].as_py()), began)
                lease.check()
                journal.add(results)
                summary.count(results, photos)
                for bug in photos.select(["key", "traceback"]).drop_null().to_pylist():
                    if len(summary.tracebacks) < _MOST_TRACEBACKS:
                        logger.error("A bug in wellframed cost %r:\n%s", *bug.values())
                        summary.tracebacks.append(bug["traceback"])
                summary.startup_seconds = first - began
                summary.work_seconds = time.monotonic() - first
                progress.update(len(photos), summary.work_seconds)
                is_down = pc.all(photos["unreachable"]).as_py()
                unreachable = unreachable + len(photos) if is_down else 0
                if unreachable >= UNREACHABLE_PHOTOS:
                    raise WellframedError(f"SOURCE stopped answering: {photos['failure'][0]}")
        except BaseException:
            with suppress(StorageError):  # what is finished need not be done again
                lease.check()
                journal.flush()
            raise
    journal.flush()
    summary.photos_per_second = plan.counts.to_do / summary.work_seconds
