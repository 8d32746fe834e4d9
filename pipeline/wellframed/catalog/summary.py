"""What a run did, for people and as JSON."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from enum import StrEnum

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.errors import WellframedError
from wellframed.manifest.cleanup import SUMMARIES
from wellframed.manifest.rows import count_flags
from wellframed.manifest.schema import SUSPENDED
from wellframed.manifest.snapshot import Snapshot, new_id
from wellframed.planning.plan import PlanCounts
from wellframed.stages.tables import Outcome
from wellframed.storage import Store, printable

_EXAMPLES = 3
_FEW_FAILURES = 10  # on a slow night, a bad upload or two is a large fraction, but no alarm


class Status(StrEnum):
    DONE = "done"
    TOO_MANY_ERRORS = "too_many_errors"  # done and published all the same
    REFUSED = "refused"  # before any work
    FAILED = "failed"
    INTERRUPTED = "interrupted"


@dataclass
class Summary:
    """`photos` = `unchanged` + `cropped` + `same_bytes` + `failed`, except in a dry run."""

    run: str = field(default_factory=new_id)
    source: str | None = None  # None until it is opened, since as typed it may hold a password
    dest: str | None = None
    status: Status | None = None
    error: str | None = None  # why it was refused or failed
    dry_run: bool = False
    manifest: str | None = None  # the current one's id
    published: bool = False  # whether this run wrote it
    device: str | None = None  # None if there was nothing to do
    workers: int = 0
    photos: int = 0
    unchanged: int = 0
    cropped: int = 0
    same_bytes: int = 0
    failed: int = 0
    newly_failed: int = 0  # of `failed`, those that did not fail last time
    suspended: int = 0  # of this run's photos, those with an override that is for other bytes
    removed: int = 0
    archived: int = 0  # in cold storage, so neither read nor counted in `photos`
    skipped: int = 0
    unsupported: int = 0
    thumbnails_written: int = 0
    files_deleted: int = 0
    catalogue_photos: int = 0
    catalogue_errors: int = 0  # photos whose last try failed, in this run or an earlier one
    flags: dict[str, int] = field(default_factory=dict)  # of the rows that this run made
    catalogue_flags: dict[str, int] = field(default_factory=dict)
    too_many_errors: bool = False
    plan: PlanCounts = field(default_factory=PlanCounts)
    seconds: float = 0.0
    listing_seconds: float = 0.0
    startup_seconds: float = 0.0  # of Ray and the first worker
    work_seconds: float = 0.0
    photos_per_second: float = 0.0  # over `work_seconds`
    stage_seconds: dict[str, float] = field(default_factory=dict)  # summed over all photos
    first_errors: dict[str, str] = field(default_factory=dict)  # by key
    tracebacks: list[str] = field(default_factory=list)  # of the first bugs that cost a photo
    notes: list[str] = field(default_factory=list)

    def count(self, results: pa.Table, photos: pa.Table) -> None:
        """A block of results, and the first row of each of its photos."""
        outcomes = {name: photos.filter(pc.equal(photos["outcome"], str(name))) for name in Outcome}
        self.cropped += len(outcomes[Outcome.CROPPED])
        self.same_bytes += len(outcomes[Outcome.SAME_BYTES])
        self.failed += len(outcomes[Outcome.FAILED])
        self.archived += len(outcomes[Outcome.ARCHIVED])  # the listing cannot tell them all
        self.photos -= len(outcomes[Outcome.ARCHIVED])
        self.newly_failed += pc.sum(photos["newly_failed"]).as_py()
        self.flags = dict(count_flags(results.filter(results["changed"])) + Counter(self.flags))
        for seconds in photos["seconds"].to_pylist():
            for stage, spent in seconds:
                self.stage_seconds[stage] = self.stage_seconds.get(stage, 0) + spent
        suspended = results["key"].filter(pc.equal(results["override"], SUSPENDED))
        self.suspended += len(pc.unique(suspended))
        self.thumbnails_written += pc.sum(results["rendered"]).as_py()
        for row in (
            outcomes[Outcome.FAILED].slice(0, _EXAMPLES - len(self.first_errors)).to_pylist()
        ):
            self.first_errors[row["key"]] = row["failure"]

    def describe_manifest(self, snapshot: Snapshot | None) -> None:
        if snapshot is not None:
            self.manifest = snapshot.id
            self.catalogue_photos, self.catalogue_errors = snapshot.photos, snapshot.errors
            self.catalogue_flags = snapshot.flags

    def stopped_by(self, error: BaseException) -> None:
        if not isinstance(error, Exception):
            self.status = Status.INTERRUPTED
        elif isinstance(error, WellframedError):
            has_begun = self.device is not None or self.published
            self.status, self.error = Status.FAILED if has_begun else Status.REFUSED, str(error)
        else:
            self.status, self.error = Status.FAILED, f"{type(error).__name__}: {error}"

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    def store_in(self, dest: Store) -> None:
        dest.write(f"{SUMMARIES}/{self.run}.json", self.to_json().encode())

    def check_errors(self, max_error_share: float) -> None:
        """One night's failures count apart, as a large catalogue would hide them for weeks."""
        self.too_many_errors = (
            self.catalogue_errors > max_error_share * self.catalogue_photos
            or self.newly_failed > max(max_error_share * self.plan.to_do, _FEW_FAILURES)
        )
        self.status = Status.TOO_MANY_ERRORS if self.too_many_errors else Status.DONE

    def text(self) -> str:
        ignored = _counts(skipped=self.skipped, unsupported=self.unsupported)
        lines = self._plan_lines() if self.dry_run else self._run_lines()
        if self.archived:
            lines.insert(1, f"Archived photos, which cannot be read: {self.archived:,}.")
        if ignored:
            lines.insert(1, f"Other files: {ignored}.")
        return "\n".join([*lines, *self.notes])

    def _plan_lines(self) -> list[str]:
        plan = self.plan
        return [
            f"{self.photos:,} photos: {plan.new:,} new, {plan.replaced:,} replaced, "
            f"{plan.outdated:,} to do again, {plan.unchanged:,} unchanged.",
            f"A run would do {plan.to_do:,} and remove {plan.removed:,}. Nothing was written.",
        ]

    def _run_lines(self) -> list[str]:
        unchanged = self.unchanged + self.same_bytes
        counts = _counts(cropped=self.cropped, unchanged=unchanged, failed=self.failed)
        lines = [f"{self.photos:,} photos: {counts or 'none to do'}."]
        lines += [f"  {printable(key)}: {error}" for key, error in self.first_errors.items()]
        if self.suspended:
            lines.append(f"Changed photos whose override is now suspended: {self.suspended:,}.")
        if self.removed or self.files_deleted:
            lines.append(f"Removed {self.removed:,} photos and {self.files_deleted:,} files.")
        if self.device:
            lines.append(
                f"{self.photos_per_second:,.1f} photos a second on {self.device} "
                f"(workers: {self.workers}), after {self.startup_seconds:.1f} s of start-up; "
                f"{self.seconds:.1f} s in all."
            )
        if self.thumbnails_written:
            lines.append(f"Thumbnails: {self.dest}/thumbnails ({self.thumbnails_written:,} new)")
        state = "" if self.published else " (unchanged)"
        lines.append(f"Manifest: {self.dest}/manifests/{self.manifest}{state}")
        if self.catalogue_errors > self.failed:
            lines.append(
                f"{self.catalogue_errors:,} of the catalogue's {self.catalogue_photos:,} photos "
                "have an error."
            )
        if self.too_many_errors:
            lines.append("The fraction of errors is over max_error_share, so the exit status is 1.")
        return lines


def _counts(**counts: int) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
