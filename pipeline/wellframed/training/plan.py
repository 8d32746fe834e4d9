"""Which photos each step of an epoch shows, and at what size. The seed alone decides."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from wellframed.labels.example import Example
from wellframed.training.recipe import Recipe

VIEW_SCALES = (0.8, 1.1)


class SampleSpec(TypedDict):
    example: int
    width: int
    height: int
    seed: int


def plan_epoch(examples: Sequence[Example], recipe: Recipe, epoch: int) -> list[list[SampleSpec]]:
    """The steps of all workers together. Each is full, so that no worker waits for another."""
    random = np.random.default_rng([recipe.seed, epoch])
    per_step = recipe.batch_size * recipe.workers
    sizes = np.array([example.size for example in examples])
    repeats = [recipe.repeats.get(example.dataset, 1) for example in examples]
    shown = np.repeat(np.arange(len(examples)), repeats)
    shown = np.resize(random.permutation(shown), -(-len(shown) // per_step) * per_step)
    # A step has one shape, so photos of like shape go together; the noise keeps data sets mixed.
    shapes = np.log(sizes[shown, 0] / sizes[shown, 1])
    shown = shown[np.argsort(shapes + random.normal(0, 0.15, len(shown)))]
    steps = []
    for step in random.permutation(shown.reshape(-1, per_step)):
        typical = step[np.argsort(sizes[step, 0] / sizes[step, 1])[per_step // 2]]
        scale = random.uniform(*VIEW_SCALES) if recipe.reframe else 1
        width, height = recipe.architecture.view_size(examples[typical].size, scale)
        seeds = random.integers(2**31, size=per_step)
        steps.append(
            [
                SampleSpec(example=int(index), width=width, height=height, seed=int(seed))
                for index, seed in zip(step, seeds, strict=True)
            ]
        )
    return steps
