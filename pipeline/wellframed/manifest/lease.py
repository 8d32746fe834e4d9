"""One run at a time in a DEST. The holder renews a lease file; a killed run's lease lapses."""

import os
import socket
import threading
import time
from contextlib import suppress
from types import TracebackType

from pydantic import BaseModel, ValidationError

from wellframed.errors import WellframedError
from wellframed.layout import LEASE
from wellframed.storage import Conflict, NotFound, StorageError, Store

RENEW_SECONDS = 3.0
LAPSE_SECONDS = 30.0


class OtherRun(WellframedError):
    """Two runs overlapped, and this is the one that gives way."""


class Holder(BaseModel):
    run: str | None = None  # None once released
    host: str = ""
    process: int = 0
    renewals: int = 0

    def is_gone(self) -> bool:
        """Whether it is known to have ended. If this errs, that run stops at its next renewal."""
        if self.run is None:
            return True
        try:
            if self.host == socket.gethostname():
                os.kill(self.process, 0)
        except ProcessLookupError:
            return True
        except PermissionError:
            pass
        return False


def read_holder(dest: Store) -> tuple[Holder, str | None]:
    try:
        data, tag = dest.read_tagged(LEASE)
        return Holder.model_validate_json(data), tag
    except NotFound:
        return Holder(), None
    except ValidationError as error:
        raise WellframedError(f"{dest.locate(LEASE)} is damaged: delete it") from error


class Lease:
    """Held for the length of a `with` block. No two machines' clocks are ever compared."""

    def __init__(self, dest: Store, run: str) -> None:
        self._dest = dest
        self._me = Holder(run=run, host=socket.gethostname(), process=os.getpid())
        self._renewing = threading.Lock()
        self._ended = threading.Event()
        self._renewer = threading.Thread(target=self._keep, daemon=True)
        self._lost = False
        self.published: list[str] = []  # the manifests that were published under it

    def __enter__(self) -> "Lease":
        holder, tag = read_holder(self._dest)
        lapses = time.monotonic() + LAPSE_SECONDS
        while not holder.is_gone() and time.monotonic() < lapses:
            time.sleep(RENEW_SECONDS / 4)
            holder, now = read_holder(self._dest)
            if now != tag:
                raise self._giving_way()
        try:
            self._dest.swap(LEASE, self._me.model_dump_json().encode(), tag)
        except Conflict:
            raise self._giving_way() from None
        self._renewer.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self._ended.set()
        with suppress(OtherRun, StorageError):  # then it lapses by itself
            self._replace(Holder())
        if isinstance(error, StorageError):  # the run that took over may have cleared our journal
            self.check()

    def check(self) -> None:
        """Raise if a renewal found that another run has taken over. It costs no request."""
        if self._lost:
            raise self._giving_way()

    def confirm(self) -> None:
        """Renew now. Call it right before publishing or deleting."""
        self._me.renewals += 1
        self._replace(self._me)

    def _keep(self) -> None:
        while not self._ended.wait(RENEW_SECONDS):
            with suppress(OtherRun, StorageError):
                self.confirm()

    def _replace(self, successor: Holder) -> None:
        with self._renewing:
            holder, tag = read_holder(self._dest)
            try:
                if holder.run == self._me.run:
                    self._dest.swap(LEASE, successor.model_dump_json().encode(), tag)
                    return
            except Conflict:
                pass
            self._lost = True
        raise self._giving_way()

    def _giving_way(self) -> OtherRun:
        holder, _ = read_holder(self._dest)
        who = f" ({holder.run} on {holder.host})" if holder.run else ""
        return OtherRun(f"another run{who} has {self._dest.address}, so this one gives way")
