"""Photos a second of training and of evaluation, on one core and with no Ray."""

import random
import tempfile
import time

from bench import Bench, on_each_core

from wellframed.labels import read_examples
from wellframed.labels.example import Example

DATA_SETS = ("gaicd", "coco-people", "ecssd")


def train_and_evaluate(bench: Bench) -> None:
    examples = read_examples([str(bench.data / name) for name in DATA_SETS])
    rated = [one for one in examples if len(one.ratings)]

    def sample(among: list[Example], split: str, usual: int) -> list[Example]:
        return random.Random(0).sample([e for e in among if e.split == split], bench.photos(usual))

    runs = {
        "evaluation, GAICD at 1,024 px": (_evaluate, bench.model, sample(rated, "test", 100)),
        "training, preset finetune": (_train, "finetune", sample(rated, "train", 120)),
        "training, preset light": (_train, "light", sample(examples, "train", 40)),
    }
    for name, arguments in runs.items():
        [figures] = on_each_core(bench.cores[:1], *arguments)
        print(f"  {name:32}{figures}", flush=True)


def _evaluate(_: int, model_name: str, examples: list[Example]) -> str:
    from wellframed.evaluation.measure import measure_photo
    from wellframed.models.lookup import find_model
    from wellframed.stages.loader import Loader

    spec = find_model(model_name)
    model, loader = spec.load(threads=1), Loader(spec.view_size)
    loader.view(examples[0].photo)  # starts its process
    began = time.perf_counter()
    for example in examples:
        measure_photo(model, loader.view(example.photo), example)
    return f"{len(examples) / (time.perf_counter() - began):6.1f} photos/s"


def _train(_: int, preset: str, examples: list[Example]) -> str:
    """One epoch's steps, with loading and augmentation, after the one-time preparation."""
    import torch

    from wellframed.storage import open_store
    from wellframed.training.cache import Cache
    from wellframed.training.epochs import Epochs
    from wellframed.training.plan import plan_epoch
    from wellframed.training.prepare import Preparer
    from wellframed.training.presets import load_recipe
    from wellframed.training.setup import Setup

    torch.set_num_threads(1)
    recipe, start = load_recipe(preset, None, {"threads": 1, "pretrained": False})
    with tempfile.TemporaryDirectory() as cache:
        setup = Setup.of(recipe, start, Cache(open_store(cache)), examples)
        trainer, steps = (
            Epochs(setup, torch.device("cpu")).trainer,
            plan_epoch(setup.train, recipe, 0),
        )
        began = time.perf_counter()
        samples = Preparer(setup, "cpu").samples()
        prepared = time.perf_counter()
        trainer.fit(samples.batches(steps))
        rate = sum(map(len, steps)) / (time.perf_counter() - prepared)
    caching = f", after caching features at {len(setup.train) / (prepared - began):.1f} photos/s"
    return f"{rate:6.1f} photos/s{caching if recipe.frozen else ''}"
