"""The data loader: Ray Data makes the samples. Its tasks import no torch."""

import functools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import ray
import ray.data

from wellframed.training.plan import SampleSpec
from wellframed.training.samples import Sample, Samples

PHOTOS_PER_BLOCK = 48
PIXELS_AT_ONCE = 54_000_000  # of the views; about 770 photos and 250 MB with the default network


def ray_batches(samples: Samples, steps: list[list[SampleSpec]]) -> Iterator[list[Sample]]:
    """Each worker gets its own part of the plan, so the order does not depend on timing.

    It is made a stretch at a time, one ahead. Streaming it all would be simpler, but Ray Data's
    executor spins while it is held back, and so takes two thirds of this process's time.
    """
    stored, recipe = ray.put(samples), samples.recipe
    count = max(PIXELS_AT_ONCE // (recipe.batch_size * recipe.architecture.view_side**2), 1)

    def make(start: int) -> Any:
        specs = [spec for step in steps[start : start + count] for spec in step]
        dataset = ray.data.from_items(specs, override_num_blocks=-(-len(specs) // PHOTOS_PER_BLOCK))
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = False
        return dataset.map(lambda spec: _fetch(stored)(spec)).materialize()

    with ThreadPoolExecutor(1) as maker:
        ahead = maker.submit(make, 0)
        for start in range(0, len(steps), count):
            made = ahead.result()
            if start + count < len(steps):
                ahead = maker.submit(make, start + count)
            for batch in made.iter_batches(batch_size=recipe.batch_size):
                rows = zip(*batch.values(), strict=True)
                yield [dict(zip(batch, row, strict=True)) for row in rows]


@functools.lru_cache(maxsize=1)
def _fetch(stored: Any) -> Any:
    """Unpickling all the labels takes longer than making a block, so a process does it once."""
    cv2.setNumThreads(1)
    return ray.get(stored)
