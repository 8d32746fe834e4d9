"""A SOURCE and a DEST to run the job on, and the job's stages run without Ray."""

import io
import itertools
import pickle
from contextlib import closing, contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from wellframed import read_manifest
from wellframed.catalog.run import crop_catalog
from wellframed.executors.blocks import waves
from wellframed.manifest.schema import FILE_COLUMNS
from wellframed.manifest.snapshot import read_current
from wellframed.planning.options import RunOptions
from wellframed.settings import CropSettings
from wellframed.stages.workers import CpuWorker
from wellframed.storage import open_store

SIZES = {"a": {"width": 32, "height": 32}, "b": {"width": 48, "height": 24}}
_seeds = itertools.count()


def jpeg(width=120, height=90):
    """Another picture each time."""
    colours = np.random.default_rng(next(_seeds)).integers(0, 256, (3, 4, 3), dtype=np.uint8)
    encoded = io.BytesIO()
    Image.fromarray(colours).resize((width, height)).save(encoded, "jpeg")
    return encoded.getvalue()


def never(*arguments):
    raise AssertionError("there should be nothing to do")


class NotIsolated:
    """In place of `Isolated`, where no decoder dies: it saves starting a process each run."""

    def __init__(self, make, limits):
        self._worker = make()

    def call(self, method, *arguments):
        return pickle.loads(pickle.dumps(method(self._worker, *arguments)))

    def start(self):
        pass

    close = start


@contextmanager
def in_this_process(job, plan):
    def results():
        with closing(CpuWorker(job)) as cpu:
            for blocks in waves(plan.work(), plan.counts.to_do, 1, plan.settings):
                yield from map(cpu.crop, blocks)

    yield SimpleNamespace(device="cpu", workers=1, results=results)


def pausing(action, start=in_this_process):
    """Like `start`, but it calls `action` once the first block is done."""

    @contextmanager
    def start_with_pause(job, plan):
        with start(job, plan) as executor:
            blocks = executor.results()

            def results():
                yield next(blocks)
                action()
                yield from blocks

            executor.results = results
            yield executor

    return start_with_pause


class Catalogue:
    def __init__(self, source, dest, start=in_this_process):
        self.source, self.dest, self.start = open_store(source), open_store(dest), start

    def add(self, *keys):
        for key in keys:
            self.source.write(key, jpeg())

    def fill(self, count):
        self.add(*(f"{number:04d}.jpg" for number in range(count)))

    def run(self, start=None, address=None, **options):
        run_options = {name: options.pop(name) for name in vars(RunOptions()) if name in options}
        summary = crop_catalog(
            address or self.source.address,
            self.dest.address,
            CropSettings(**options),
            RunOptions(**run_options),
            start or self.start,
        )
        done = summary.cropped + summary.same_bytes + summary.failed
        assert summary.dry_run or summary.photos == summary.unchanged + done
        return summary

    def interrupt(self, **options):
        """A run that is stopped once its first block is done."""

        def stop():
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            self.run(pausing(stop), **options)

    def rows(self, manifest=None):
        rows = read_manifest(self.dest.address, manifest=manifest).to_pylist()
        by_pair = {(row["key"], row["rendition"]): row for row in rows}
        assert list(by_pair) == sorted(by_pair) and len(by_pair) == len(rows)
        return by_pair

    def photos(self):
        return {key for key, _ in self.rows()}

    def files(self, *folders):
        """Each file's version, by path."""
        return {
            file["key"]: file["version"]
            for folder in folders or ("thumbnails", "maps")
            for batch in self.dest.list(folder)
            for file in batch.to_pylist()
        }

    def served(self):
        """Each thumbnail's and map's bytes, by path."""
        return {path: self.dest.read(path) for path in self.files()}

    def remembered(self):
        return read_current(self.dest)[0].run_settings.settings

    def named_files(self, manifest=None):
        rows = self.rows(manifest).values()
        return {row[column] for row in rows for column in FILE_COLUMNS} - {None}

    def assert_whole(self):
        assert self.named_files() <= set(self.files())
