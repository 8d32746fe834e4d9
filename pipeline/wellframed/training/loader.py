"""The data loader: Ray Data makes the samples. Its tasks import no torch."""

import functools
from collections.abc import Iterator
from typing import Any

import cv2
import ray
import ray.data

from wellframed.training.plan import SampleSpec
from wellframed.training.samples import Sample, Samples

PHOTOS_PER_BLOCK = 192


def ray_batches(samples: Samples, steps: list[list[SampleSpec]]) -> Iterator[list[Sample]]:
    """Each worker streams its own part of the plan, so the order does not depend on timing."""
    stored = ray.put(samples)
    specs = [spec for step in steps for spec in step]
    blocks = -(-len(specs) // PHOTOS_PER_BLOCK)
    dataset = ray.data.from_items(specs, override_num_blocks=blocks)
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    made = dataset.map(lambda spec: _fetch(stored)(spec))
    for batch in made.iter_batches(batch_size=samples.recipe.batch_size):
        yield [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]


@functools.lru_cache(maxsize=1)
def _fetch(stored: Any) -> Any:
    """Unpickling all the labels takes longer than making a block, so a process does it once."""
    cv2.setNumThreads(1)
    return ray.get(stored)
