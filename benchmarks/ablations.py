"""The paper's Tables 1 and 2 on GAICD, with frozen trunks so that they fit a small machine.

    python benchmarks/ablations.py GAICD WORK [--table 1|2]

It runs the loop and stages of `wellframed train` in this process, which spares each of the many
short runs the start of Ray and an export. WORK keeps the features and each finished run, so the
command can be stopped and started again. Epochs are chosen on validation photos; the test photos
are scored once, after that.
"""

import argparse
import copy
import hashlib
import json
import statistics
from pathlib import Path

import torch

from wellframed.config import merge
from wellframed.evaluation.heatmaps import HeatmapEvaluator
from wellframed.evaluation.measure import measure_photo
from wellframed.evaluation.report import summarise
from wellframed.labels import read_examples
from wellframed.labels.people_source import people_source
from wellframed.models.learned import LearnedModel
from wellframed.network.runner import CachingRunner
from wellframed.stages.loader import Loader
from wellframed.storage import open_store
from wellframed.training.cache import Cache
from wellframed.training.epochs import SELECTION_SCORE, Epochs
from wellframed.training.prepare import Preparer
from wellframed.training.presets import PLAIN_SCORER, load_recipe
from wellframed.training.setup import Setup

FROZEN = {"tune": "scorer", "people": "labels", "batch_size": 4, "averaging": 0.2}
# A preset, the changes to it, and the seeds of each row.
TABLES = {
    1: (
        "light",
        {
            "architecture": {
                "view_side": 300,
                "has_finder": False,
                "scorer": PLAIN_SCORER | {"roi_bins": 8},
            },
            "repeats": {"gaicd": 1},
            "epochs": 10,
            "crops_per_photo": 48,
        },
        {row: (0, 1, 2) if row in (1, 2, 7, 12) else (0,) for row in range(1, 13)},
    ),
    2: (
        "paper",
        {"epochs": 8, "crops_per_photo": 16, "learning_rate": 3e-4},
        {1: (0,), 12: (0,)},
    ),
}
SHOWN = [f"{name}{subset}" for subset in ("_human", "") for name in ("srcc", "acc5", "acc10")]
SHOWN.append("heatmap_lead_on_mean")
WITH_PRIOR = {"architecture": {"scorer": {"heatmap_prior": True}}}


def train_and_test(setup, examples, cached):
    samples = Preparer(setup, "cpu").samples()
    epochs, best = Epochs(setup, torch.device("cpu"), cached=cached), None
    network = epochs.trainer.averaged
    while not epochs.finished:
        epoch = epochs.run_epoch(samples)
        if best is None or epoch[SELECTION_SCORE] > best[SELECTION_SCORE]:
            best, weights = epoch, copy.deepcopy(network.state_dict())
    network.load_state_dict(weights)

    people = people_source("labels", examples).load(None, None)
    runner, architecture = CachingRunner(network, "cpu", cached), setup.recipe.architecture
    model = LearnedModel(runner, architecture, epochs.model.fallback_detector, people)
    heatmaps = HeatmapEvaluator(examples if setup.recipe.heatmap_target == "ratings" else [])
    cases, loader = [], Loader(architecture.view_size)
    for example in (one for one in examples if one.split == "test"):
        view = loader.view(example.photo)
        cases.append(measure_photo(model, view, example) | heatmaps.measure(model, view, example))
    figures = {name: vars(figure) for name, figure in summarise(cases).items()}
    return {"kept": best["epoch"], "history": epochs.history, "test": figures}


def cell(results, name):
    if name not in results[0]["test"]:
        return ""
    values = [result["test"][name]["value"] for result in results]
    scale, digits = (100, 1) if name.startswith("acc") else (1, 3)
    spread = f" ± {scale * statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{scale * statistics.mean(values):.{digits}f}{spread}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gaicd")
    parser.add_argument("work", type=Path)
    parser.add_argument("--table", type=int, choices=TABLES, default=1)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--precision", choices=("float32", "bfloat16"), default="float32")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    preset, changes, seeds_of = TABLES[arguments.table]
    machine = {"threads": arguments.threads, "precision": arguments.precision}
    changes = merge(FROZEN | machine, changes)
    examples, cached = read_examples([arguments.gaicd]), {}
    cache = Cache(open_store(arguments.work / "cache"))
    print(f"| Row | {' | '.join(SHOWN)} |\n|---{'|---' * len(SHOWN)}|")
    rows = [(row, row, changes, seeds) for row, seeds in seeds_of.items()]
    rows.append(("12+prior", 12, merge(changes, WITH_PRIOR), (0,)))
    for name, row, changes, seeds in rows:
        results = []
        for seed in seeds:
            recipe, _ = load_recipe(preset, None, changes | {"seed": seed}, row)
            digest = hashlib.sha256(recipe.model_dump_json().encode()).hexdigest()[:8]
            file = arguments.work / f"table{arguments.table}-row{name}-seed{seed}-{digest}.json"
            if not file.exists():
                setup = Setup.of(recipe, None, cache, examples)
                file.write_text(json.dumps(train_and_test(setup, examples, cached), indent=1))
            results.append(json.loads(file.read_bytes()))
        print(f"| {name} | {' | '.join(cell(results, one) for one in SHOWN)} |", flush=True)


if __name__ == "__main__":
    main()
