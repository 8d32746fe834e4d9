"""The report's folder: where it may lie, and which of its files a report may replace."""

import hashlib
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from wellframed.errors import WellframedError
from wellframed.layout import REVIEW_LEDGER
from wellframed.storage import NotFound, StorageError, Store, open_store

DEFAULT_NAME = "wellframed-review"
PAGE = "index.html"
# The ledger has a line for each file: its digest and its name.
_LINE = re.compile(r"^([0-9a-f]{32}) (index\.html|(?:pictures|assets)/\w[\w.-]*)$", re.MULTILINE)


def choose_folder(named: str | None, dest: Store, sources: Sequence[str]) -> Store:
    """By default outside DEST, which may be public. Never where the job would list the previews."""
    if named is None:
        for parent in (Path.cwd(), Path.home()):
            folder = open_store(parent / DEFAULT_NAME)
            if not any(is_inside(folder.address, other) for other in (dest.address, *sources)):
                return folder
        raise WellframedError("name a folder outside SOURCE and DEST for the report, with --out")
    folder = open_store(named)
    if not folder.is_local:
        raise WellframedError("--out must be a local folder")
    for source in sources:
        is_skipped = is_inside(folder.address, dest.address) and is_inside(dest.address, source)
        if is_inside(folder.address, source) and not is_skipped:
            raise WellframedError(
                f"{folder.address} is inside SOURCE, so the next run would crop the report's "
                "previews: name another folder"
            )
    return folder


def is_inside(path: str, folder: str) -> bool:
    return Path(path).is_relative_to(folder)


class ReportFolder:
    """Leaving it without an error deletes what earlier reports wrote and this one did not.

    A file is entered in the ledger before it is written, so a killed run's files are found too.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._ledger = Path(store.locate(REVIEW_LEDGER))
        self._earlier = set(
            _LINE.findall((self._read(REVIEW_LEDGER) or b"").decode(errors="replace"))
        )
        self._written: dict[str, str] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> "ReportFolder":
        self._refuse_foreign(PAGE)
        self._store.check_writable()
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        if error is None:
            left = {name for _, name in self._earlier} - self._written.keys()
            self._store.delete([name for name in left if self._is_ours(name)])
            lines = "".join(f"{digest} {name}\n" for name, digest in self._written.items())
            self._store.write(REVIEW_LEDGER, lines.encode())

    def write(self, name: str, data: bytes) -> None:
        digest = _digest(data)
        if self._written.get(name) == digest:
            return
        self._refuse_foreign(name)
        try:
            with self._ledger.open("a") as ledger:
                ledger.write(f"{digest} {name}\n")
        except OSError as error:
            raise StorageError(f"cannot write to {self._ledger}: {error.strerror}") from error
        self._store.write(name, data)
        self._written[name] = digest

    def add(self, folder: str, data: bytes, suffix: str, stem: str = "") -> str:
        """Named by its content, so that the earlier page keeps working until it is replaced."""
        name = f"{folder}/{stem}{_digest(data)[:16]}{suffix}"
        with self._lock:
            self.write(name, data)
        return name

    def _refuse_foreign(self, name: str) -> None:
        if self._store.stat(name) is not None and not self._is_ours(name):
            raise WellframedError(
                f"{self._store.locate(name)} is not as a report left it, so it stays: "
                "move it, or name another folder with --out"
            )

    def _is_ours(self, name: str) -> bool:
        data = self._read(name)
        return data is not None and (_digest(data), name) in self._earlier

    def _read(self, name: str) -> bytes | None:
        try:
            return self._store.read(name)
        except NotFound:
            return None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
