"""`Catalog`: a DEST, for programs that run the job or work beside it."""

import os
import re
import threading
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, Self

import pyarrow as pa

from wellframed.catalog.add import Adder
from wellframed.catalog.monitoring import run_monitored
from wellframed.catalog.summary import Summary
from wellframed.catalog.take_down import take_down
from wellframed.config import load_settings
from wellframed.manifest.snapshot import require_current
from wellframed.planning.options import RunOptions
from wellframed.settings import CropSettings
from wellframed.storage import open_store

Address = str | os.PathLike[str]


class Catalog:
    """Threads may share one. `config` is the job's config file.

    `add` and `take_down` read only from that file how to reach the stores and whether to render.
    All else is as DEST remembers it.
    """

    def __init__(
        self, dest: Address, *, config: Address | None = None, render: bool | None = None
    ) -> None:
        self._config, self._render = config, render
        self._named = load_settings(CropSettings, config, {"render": render})
        self._dest = open_store(dest, self._named.dest)
        self._adder: Adder | None = None
        self._turn = threading.Lock()

    def run(self, source: Address, *, sizes: Iterable[str] | str = (), **options: Any) -> Summary:
        """Do what `wellframed crop` does, and return its summary.

        `sizes` are written as after `--size`. The `options` are the command's and the config
        file's, such as `dry_run=True` or `keep_days=7`.
        """
        for_this_run = {
            one.name: options.pop(one.name) for one in fields(RunOptions) if one.name in options
        }
        named = {"render": self._render, "sizes": sizes} | options
        summary = Summary()
        addresses = os.fspath(source), self._dest.address
        run_monitored(summary, *addresses, self._config, named, RunOptions(**for_this_run))
        return summary

    def add(
        self,
        key: str,
        *,
        id: str | int | None = None,
        version: str | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> pa.Table:
        """Crop one photo of SOURCE now, write its thumbnails, and return its manifest rows.

        A photo that cannot be cropped gives error rows, and one that SOURCE lacks raises an error.
        Where SOURCE is a list, the other arguments are the photo's cells in it.
        """
        current = require_current(self._dest)
        with self._turn:
            if self._adder is None or not self._adder.suits(current):
                # The one before ends its process once the calls under way have let go of it.
                self._adder = Adder(self._dest, current, self._named)
            adder = self._adder
        return adder.add(_as_listed(key), None if id is None else str(id), version, columns or {})

    def take_down(self, *keys: str) -> list[str]:
        """Delete these photos' thumbnails and maps now, and return their paths below DEST."""
        return take_down(self._dest, dict.fromkeys(map(_as_listed, keys)), self._named)

    def close(self) -> None:
        """End the process that `add` decodes in. It also ends with this object or this program."""
        with self._turn:
            if self._adder is not None:
                self._adder.close()
            self._adder = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _as_listed(key: str) -> str:
    """`find` and shells put `./` before a path, and no key has it."""
    return re.sub(r"^(\./)+", "", key)
