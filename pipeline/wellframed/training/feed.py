"""Samples by Ray Data. Its tasks import no torch."""

from collections.abc import Iterator
from typing import Any

import cv2
import ray.data

from wellframed.training.plan import SampleSpec
from wellframed.training.samples import Sample, Samples

PHOTOS_PER_BLOCK = 96


def ray_feed(lessons: Samples, steps: list[list[SampleSpec]]) -> Iterator[list[Sample]]:
    """Each worker streams its own share of the plan, so the order does not depend on timing."""

    def lesson(showing: Any) -> Sample:
        cv2.setNumThreads(1)
        return lessons(showing)

    showings = [showing for step in steps for showing in step]
    blocks = -(-len(showings) // PHOTOS_PER_BLOCK)
    dataset = ray.data.from_items(showings, override_num_blocks=blocks)
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    for batch in dataset.map(lesson).iter_batches(batch_size=lessons.recipe.batch_size):
        yield [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
