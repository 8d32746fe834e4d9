"""The work item and the shape of a stage. The decoder's process imports it, so no Arrow."""

import time
import traceback
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wellframed.boxes import Box, Size
from wellframed.errors import ErrorKind, PhotoError, WellframedError
from wellframed.overrides.override import Override
from wellframed.photos import Photo
from wellframed.records import Bars, Decision, Flag, Target, View

_LONGEST_MESSAGE = 500


class Failure(NamedTuple):
    kind: ErrorKind
    message: str
    traceback: str | None = None  # of a bug in wellframed

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        kind = ErrorKind.PHOTO if isinstance(error, PhotoError) else ErrorKind.TRANSIENT
        is_bug = not isinstance(error, WellframedError)
        text = f"{type(error).__name__}: {error}" if is_bug else str(error)
        message = " ".join(text.split())[:_LONGEST_MESSAGE].encode(errors="replace").decode()
        return cls(kind, message, "".join(traceback.format_exception(error)) if is_bug else None)

    def error(self, key: str) -> WellframedError:
        kind = PhotoError if self.kind is ErrorKind.PHOTO else WellframedError
        return kind(f"{key}: {self.traceback or self.message}")


@dataclass
class Needs:
    """What is still to be done for a photo. Its lists and dicts hold renditions' names."""

    infer: bool = False
    decide: list[str] = field(default_factory=list)  # the sizes that the model is to crop
    crop_of: dict[str, str] = field(default_factory=dict)  # the size whose crop a new row shows
    render: list[str] = field(default_factory=list)
    maps: bool = False
    due: list[str] = field(default_factory=list)  # the rows that a failure would concern
    kept_boxes: dict[str, Box] = field(default_factory=dict)  # stored crops that stay
    kept_bars: dict[str, Bars | None] = field(default_factory=dict)  # and their bars
    overrides: dict[str, Override] = field(default_factory=dict)  # those in force
    sizes: list[Size] = field(default_factory=list)  # the thumbnails that the decode has to serve
    cut: tuple[Box, Size] | None = None  # training: this part at this size, in place of the view
    targets: Sequence[Target] | None = None  # evaluation: these, in place of the renditions'


@dataclass
class WorkItem:
    """One photo on its way through the stages."""

    key: str
    size: int | None = None  # in bytes, if the listing gives it
    version: str | None = None
    id: str | None = None
    conditions: int = 0  # which of the conditional sizes it gets
    earlier: list[dict[str, Any]] = field(default_factory=list)  # its rows, compared by the plan
    overrides: list[dict[str, Any]] = field(default_factory=list)  # its rows of DEST's overrides
    needs: Needs = field(default_factory=Needs)

    # From the read stage.
    data: bytes | None = None
    checksum: str | None = None
    is_archived: bool = False
    is_unreachable: bool = False  # the failure is that SOURCE did not answer
    # From the decode stage.
    photo: Photo | None = None
    photo_size: Size | None = None
    photo_flags: tuple[Flag, ...] = ()
    view: View | None = None
    ticket: int | None = None  # under which the child is to hold the photo while a GPU works
    held_bytes: int = 0
    # From the infer stage.
    decision: Decision | None = None
    # From the describe stage.
    crops: dict[str, dict[str, Any]] = field(default_factory=dict)  # columns, by rendition
    details: dict[str, Any] = field(default_factory=dict)  # by manifest column
    maps: dict[str, bytes] = field(default_factory=dict)  # PNG files, by manifest column
    # From the render stage, by rendition.
    thumbnails: dict[str, bytes] = field(default_factory=dict)
    size_failures: dict[str, Failure] = field(default_factory=dict)
    # From the write stage.
    rows: list[dict[str, Any]] = field(default_factory=list)
    claim: str | None = None

    failure: Failure | None = None
    started: float = field(default_factory=time.time)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by stage

    @property
    def any_failure(self) -> Failure | None:
        return self.failure or next(iter(self.size_failures.values()), None)


class Stage(ABC):
    """An item that fails keeps the cause, and the later stages pass over it."""

    name: str

    def __call__(self, items: Sequence[WorkItem]) -> None:
        for item in items:
            if item.failure is None and self.is_needed(item):
                with self._timed([item]):
                    try:
                        self.process(item)
                    except self.fatal_errors():
                        raise
                    except Exception as error:
                        item.failure = Failure.of(error)

    def is_needed(self, item: WorkItem) -> bool:
        return True

    @abstractmethod
    def process(self, item: WorkItem) -> None:
        """Fill in this stage's fields."""

    def fatal_errors(self) -> tuple[type[Exception], ...]:
        """Those that are not recorded in the item, but raised."""
        return (MemoryError,)

    @contextmanager
    def _timed(self, items: Sequence[WorkItem]) -> Iterator[None]:
        began = time.perf_counter()
        yield
        for item in items:
            item.seconds[self.name] += (time.perf_counter() - began) / len(items)
