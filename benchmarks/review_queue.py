"""How well the review page's order finds bad crops, and the fit of its weights.

    python benchmarks/review_queue.py DATA...          # the shipped weights, on the test split
    python benchmarks/review_queue.py DATA... --fit    # new weights, from the validation split

A case is a photo at one of the evaluation's sizes. It is bad if it is cut or sliced.
Photos in which no box counts are left out.
"""

import argparse
from collections.abc import Sequence
from contextlib import closing

import numpy as np
import pyarrow as pa
from scipy.optimize import minimize
from scipy.special import expit

from wellframed.boxes import Floats, Indices, Mask
from wellframed.evaluation import regions, subjects
from wellframed.labels import read_examples
from wellframed.labels.ecssd import read_mask
from wellframed.labels.example import FACE, TEXT, Example
from wellframed.manifest.rows import columns
from wellframed.models.lookup import find_model
from wellframed.records import Crop, Flag
from wellframed.review import risk
from wellframed.review.reasons import MIN_RISK
from wellframed.settings import Rendition
from wellframed.stages.infer import infer
from wellframed.stages.loader import Loader

L2, FOLDS, RESAMPLES = 1.0, 5, 1000
TOP = 0.1


def counted_boxes(example: Example) -> list[Floats]:
    """One array for each kind that has a box which counts."""
    size = example.size
    counted = [regions.counted_boxes(kind, one, size) for kind, one in example.regions.items()]
    counted += [regions.prominent_heads(example.people, size)] if example.people else []
    return list(filter(len, counted))


def judge(example: Example, crop: Crop, aspect: float) -> tuple[bool, bool]:
    """Whether the case is bad, and whether it loses a labelled box, avoidably or not."""
    is_bad = is_lost = False
    for boxes in counted_boxes(example):
        losses = regions.losses(crop, boxes, example.size, aspect)
        is_bad |= bool(losses.cut) or losses.sliced
        is_lost |= bool(regions.each_box_cut(crop, boxes).any())
    if example.subject_mask:
        is_bad |= bool(subjects.subject_cut(crop.box, read_mask(example.subject_mask), aspect))
    return is_bad, is_lost or is_bad


def is_judged(example: Example, crop: Crop) -> bool:
    """A data set labels one kind. Fitting on its other flags would teach that they are harmless."""
    has_heads = FACE in example.regions or example.people is not None
    is_labelled = {Flag.TEXT_CUT: TEXT in example.regions}
    is_labelled |= dict.fromkeys([Flag.HEAD_LEFT_OUT, Flag.HEAD_TOO_LARGE], has_heads)
    return all(is_labelled.get(flag, True) for flag in crop.flags)


def crop_cases(examples: Sequence[Example], model_name: str) -> pa.Table:
    """The manifest's row for each case, with `bad`, `lost`, `judged`, `photo` and `dataset`."""
    spec = find_model(model_name)
    model, rows = spec.load(threads=1), []
    targets = [Rendition(width=width, height=height).target for width, height in regions.SIZES]
    with closing(Loader(spec.view_size)) as loader:
        for number, example in enumerate(examples):
            decision = infer(model, loader.view(example.photo), targets)
            photo = {"photo": number, "dataset": example.dataset}
            photo |= dict(zip(("width", "height"), example.size, strict=True))
            for name in ("people", "subjects", "regions"):
                photo[name] = [vars(one) for one in getattr(decision, name)]
            for crop, (width, height) in zip(decision.crops, regions.SIZES, strict=True):
                is_bad, is_lost = judge(example, crop, width / height)
                case = {"flags": list(map(str, crop.flags)), "bad": is_bad, "lost": is_lost}
                case["judged"] = is_judged(example, crop)
                rows.append(photo | crop.box._asdict() | case)
    labels = dict.fromkeys(["bad", "lost", "judged"], pa.bool_())
    labels |= {"photo": pa.int64(), "dataset": pa.string()}
    return pa.Table.from_pylist(rows, pa.schema([*columns(*risk.COLUMNS), *labels.items()]))


def fit(features: Floats, bad: Mask) -> Floats:
    """The bias, then the weights. No weight is negative: bad cases are few, so that helps."""

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights = parameters[1:]
        logits = parameters[0] + features @ weights
        errors = expit(logits) - bad
        value = (np.logaddexp(0, logits) - bad * logits).sum() + L2 * weights @ weights / 2
        return value, np.r_[errors.sum(), errors @ features + L2 * weights]

    bounds = [(None, None), *[(0, None)] * features.shape[1]]
    return minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x


def cross_validated(features: Floats, bad: Mask, judged: Mask, photos: Indices) -> Floats:
    risks = np.zeros(len(bad))
    for fold in range(FOLDS):
        held_out = photos % FOLDS == fold
        bias, *weights = fit(features[judged & ~held_out], bad[judged & ~held_out])
        risks[held_out] = expit(bias + features[held_out] @ weights)
    return risks


def in_top(risks: Floats, bad: Mask, fraction: float = TOP) -> float:
    """The fraction of the bad cases that are among the riskiest."""
    top = np.argsort(-risks, kind="stable")[: round(fraction * len(risks))]
    return bad[top].sum() / max(bad.sum(), 1)


def report(cases: pa.Table, risks: Floats) -> None:
    bad, lost, datasets = (cases[name].to_numpy() for name in ("bad", "lost", "dataset"))
    by_photo = np.arange(len(cases)).reshape(-1, len(regions.SIZES))
    draws = np.random.default_rng(0).integers(len(by_photo), size=(RESAMPLES, len(by_photo)))
    resampled = [in_top(risks[own], bad[own]) for own in by_photo[draws].reshape(RESAMPLES, -1)]
    low, high = np.percentile(resampled, [2.5, 97.5])
    print(f"{len(by_photo):,} photos, {len(cases):,} cases, {bad.sum():,} bad")
    print(f"Bad cases in the top tenth: {in_top(risks, bad):.1%} ({low:.1%} to {high:.1%})")
    print(f"In the top fifth: {in_top(risks, bad, 2 * TOP):.1%}")
    is_top = risks >= np.quantile(risks, 1 - TOP)
    for name in sorted(set(datasets)):
        own = bad & (datasets == name)
        print(f"  {name}: {(own & is_top).sum()} of {own.sum()}")
    print(
        f"Cases that lose a box at all: {lost.sum():,}, {in_top(risks, lost):.1%} in the top tenth"
    )
    at_risk = risks >= MIN_RISK
    print(
        f"At risk: {at_risk.mean():.1%} of the cases, of which {bad[at_risk].mean():.1%} are bad; "
        f"they hold {at_risk[bad].mean():.1%} of the bad ones"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="+", metavar="DATA", help="data sets or tables of boxes")
    parser.add_argument("--model", default="default")
    parser.add_argument("--fit", action="store_true", help="print weights for review/risk.py")
    arguments = parser.parse_args()
    split = "validation" if arguments.fit else "test"
    examples = [one for one in read_examples(arguments.data) if one.split == split]
    examples = [one for one in examples if one.subject_mask or counted_boxes(one)]
    cases = crop_cases(examples, arguments.model)
    if not arguments.fit:
        report(cases, risk.risk_of(cases))
        return
    named = risk.features_of(cases)
    features = np.stack(list(named.values()), 1)
    bad, judged, photos = (cases[name].to_numpy() for name in ("bad", "judged", "photo"))
    print("Cross-validated on the validation split:")
    report(cases, cross_validated(features, bad, judged, photos))
    bias, *weights = fit(features[judged], bad[judged]).round(2).tolist()
    print(f"\nBIAS = {bias}\nWEIGHTS =", {n: w for n, w in zip(named, weights, strict=True) if w})


if __name__ == "__main__":
    main()
