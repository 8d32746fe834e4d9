"""The data loader: Ray Data makes the samples. Its tasks import no torch."""

from collections.abc import Iterator
from typing import Any

import cv2
import ray.data

from wellframed.training.plan import SampleSpec
from wellframed.training.samples import Sample, Samples

PHOTOS_PER_BLOCK = 96


def ray_batches(samples: Samples, steps: list[list[SampleSpec]]) -> Iterator[list[Sample]]:
    """Each worker streams its own part of the plan, so the order does not depend on timing."""

    def sample(spec: Any) -> Sample:
        cv2.setNumThreads(1)
        return samples(spec)

    specs = [spec for step in steps for spec in step]
    blocks = -(-len(specs) // PHOTOS_PER_BLOCK)
    dataset = ray.data.from_items(specs, override_num_blocks=blocks)
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    for batch in dataset.map(sample).iter_batches(batch_size=samples.recipe.batch_size):
        yield [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
