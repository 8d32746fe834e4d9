"""Every measure that one photo's labels allow, through the job's own view and crop choice."""

import numpy as np

from wellframed.boxes import Box, frame, iou
from wellframed.evaluation import subjects
from wellframed.evaluation.heads import (
    HEAD_RATIOS,
    each_head_cut,
    head_cut,
    head_traits,
    prominent_heads,
)
from wellframed.evaluation.ranking import srcc, top_accuracy
from wellframed.labels.ecssd import read_mask
from wellframed.labels.example import Example
from wellframed.models.base import Model
from wellframed.records import Target, View

# A measure's name -> its value in each of the photo's cases. Targets have no size: all zooms open.
# "TRAIT of MEASURE" holds a trait of each of that measure's cases, by which the report splits it.
Cases = dict[str, list[float]]


def measure_photo(model: Model, view: View, example: Example) -> Cases:
    cases: Cases = {}
    for labelled, measures in (
        (len(set(example.ratings)) > 1, _of_ratings),
        (len(example.best_crops) > 0, _of_best_crops),
        (example.people is not None, _of_people),
        (example.subject_mask is not None, _of_subjects),
    ):
        if labelled:
            cases |= measures(model, view, example)
    if example.main_person is not None:  # the paper reports on these alone
        cases |= {f"{name}_human": values for name, values in cases.items()}
    return cases


def _of_ratings(model: Model, view: View, example: Example) -> Cases:
    scores = model.score(view, example.rated_crops)
    return {
        "srcc": [srcc(scores, example.ratings)],
        "acc5": [top_accuracy(scores, example.ratings, 5)],
        "acc10": [top_accuracy(scores, example.ratings, 10)],
    }


def _of_best_crops(model: Model, view: View, example: Example) -> Cases:
    x1, y1, x2, y2 = example.best_crops[0]
    decision = model.decide([view], [Target(float((x2 - x1) / (y2 - y1))), Target(None)])[0]
    cases: Cases = {}
    for shape, crop in zip(("ratio_given", "free"), decision.crops, strict=True):
        box = np.array(crop.box, float)
        overlaps = iou(box[None], example.best_crops)[0]
        shifts = np.abs(box - example.best_crops[overlaps.argmax()]) / frame(view.size)
        cases |= {f"iou_{shape}": [float(overlaps.max())], f"disp_{shape}": [float(shifts.mean())]}
        cases[f"median_kept_{shape}"] = [_frame_kept(crop.box, view)]
    return cases


def _frame_kept(box: Box, view: View) -> float:
    return box.width * box.height / (view.size[0] * view.size[1])


def _of_people(model: Model, view: View, example: Example) -> Cases:
    assert example.people is not None
    heads = prominent_heads(example.people, view.size)
    decision = model.decide([view], [Target(aspect) for aspect in HEAD_RATIOS])[0]
    counted = [
        (crop.box, cut)
        for crop, aspect in zip(decision.crops, HEAD_RATIOS, strict=True)
        if (cut := head_cut(crop.box, heads, view.size, aspect)) is not None
    ]
    found = np.array([person.head for person in decision.people], float).reshape(-1, 4)
    cases = {
        "heads_cut": [float(cut) for _, cut in counted],
        "each_head_cut": [float(cut) for box, _ in counted for cut in each_head_cut(box, heads)],
        "heads_found": [float(best >= 0.3) for best in iou(heads, found).max(1, initial=0)],
        "median_kept_people": [_frame_kept(box, view) for box, _ in counted],
    }
    for trait, values in head_traits(heads, view).items():
        cases[f"{trait} of each_head_cut"] = values * len(counted)
        cases[f"{trait} of heads_found"] = values
    if not len(example.people.bodies) + len(example.people.unknown):
        cases["false_people"] = [float(len(found) > 0)]
    return cases


def _of_subjects(model: Model, view: View, example: Example) -> Cases:
    assert example.subject_mask is not None
    mask = read_mask(example.subject_mask)
    aspects = list(subjects.SUBJECT_RATIOS.values())
    decision = model.decide([view], [Target(aspect) for aspect in aspects])[0]
    accuracy = subjects.first_subject_accuracy(decision.subjects, mask)
    found, parts = subjects.subjects_found(decision.subjects, mask)
    cuts = (
        subjects.subject_cut(crop.box, mask, aspect)
        for crop, aspect in zip(decision.crops, aspects, strict=True)
    )
    return {
        "subject_precision": [accuracy.precision],
        "subject_recall": [accuracy.recall],
        "subject_f": [accuracy.f],
        "subjects_found": [float(part < found) for part in range(parts)],
        "subjects_cut": [float(cut) for cut in cuts if cut is not None],
    }
