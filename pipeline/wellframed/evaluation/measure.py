"""Every measure that one photo's labels allow, through the job's own view and crop choice."""

import numpy as np

from wellframed.boxes import Box, frame, iou
from wellframed.evaluation import regions, subjects
from wellframed.evaluation.ranking import srcc, top_accuracy
from wellframed.labels.ecssd import read_mask
from wellframed.labels.example import FACE, Example
from wellframed.models.base import Model
from wellframed.records import Flag, Target, View
from wellframed.settings import Rendition
from wellframed.stages.infer import infer

# A measure's name -> its value in each of the photo's cases.
# "ATTRIBUTE of MEASURE" holds a value for each of that measure's cases, to split its figure by.
Cases = dict[str, list[float]]

SAME_RATIO = 0.05  # how far a best crop's ratio may be from that of the size that it judges


def measure_photo(model: Model, view: View, example: Example) -> Cases:
    cases: Cases = {}
    for labelled, measures in (
        (len(set(example.ratings)) > 1, _of_ratings),
        (len(example.best_crops) > 0, _of_best_crops),
        (example.people is not None, _of_people),
        (len(example.regions) > 0, _of_regions),
        (example.subject_mask is not None, _of_subjects),
    ):
        if labelled:
            cases |= measures(model, view, example)
    if example.main_person is not None:  # the paper reports on these alone
        cases |= {f"{name}_human": values for name, values in cases.items()}
    return cases


def measure_at_size(model: Model, view: View, example: Example, rendition: Rendition) -> Cases:
    """The job's crop for this size, against the best crops of its ratio and the labelled boxes."""
    target = rendition.target
    [crop] = infer(model, view, [target]).crops
    sides = example.best_crops[:, 2:] - example.best_crops[:, :2]
    ratios = sides[:, 0] / sides[:, 1]
    best = example.best_crops[np.abs(np.log(ratios / (target.aspect or ratios))) <= SAME_RATIO]
    cases: Cases = {
        "median_kept": [_frame_kept(crop.box, view)],
        "padded": [float(Flag.PADDED in crop.flags)],
        "low_resolution": [float(Flag.LOW_RESOLUTION in crop.flags)],
    }
    if len(best):
        cases["iou_at_size"] = [float(iou(np.array([crop.box], float), best).max())]
    aspect = target.aspect or view.size[0] / view.size[1]
    for kind, labels in example.regions.items():
        if len(counted := regions.counted_boxes(kind, labels, view.size)):
            for name, value in regions.losses(crop, counted, view.size, aspect)._asdict().items():
                cases[f"{kind}_{name}"] = [] if value is None else [float(value)]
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
    decision = infer(model, view, [Target(float((x2 - x1) / (y2 - y1))), Target(None)])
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
    heads = regions.prominent_heads(example.people, view.size)
    aspects = [width / height for width, height in regions.SIZES]
    decision = infer(model, view, [Target(aspect) for aspect in aspects])
    cuts = (
        (crop, regions.losses(crop, heads, view.size, aspect).cut if len(heads) else None)
        for crop, aspect in zip(decision.crops, aspects, strict=True)
    )
    counted = [(crop, cut) for crop, cut in cuts if cut is not None]
    each_cut = [regions.each_box_cut(crop, heads) for crop, _ in counted]
    cases = {
        "heads_cut": [float(cut) for _, cut in counted],
        "each_head_cut": [float(cut) for cuts in each_cut for cut in cuts],
        "heads_found": [float(one) for one in regions.found(FACE, heads, decision.regions)],
        "median_kept_people": [_frame_kept(crop.box, view) for crop, _ in counted],
    }
    for attribute, values in regions.head_attributes(heads, view).items():
        cases[f"{attribute} of each_head_cut"] = values * len(counted)
        cases[f"{attribute} of heads_found"] = values
    if not len(example.people.bodies) + len(example.people.unknown):
        cases["false_people"] = [float(len(decision.people) > 0)]
    return cases


def _of_regions(model: Model, view: View, example: Example) -> Cases:
    """Each size has a rendition's default settings, so that its crop is the job's."""
    targets = [Rendition(width=width, height=height).target for width, height in regions.SIZES]
    decision = infer(model, view, targets)
    cases: Cases = {}
    for kind, labels in example.regions.items():
        if len(counted := regions.counted_boxes(kind, labels, view.size)):
            for crop, (width, height) in zip(decision.crops, regions.SIZES, strict=True):
                losses = regions.losses(crop, counted, view.size, width / height)
                for name, value in losses._asdict().items():
                    own = cases.setdefault(f"{kind}_{name}", [])
                    own += [] if value is None else [float(value)]
        boxes = regions.findable_boxes(kind, labels, view.size)
        found = regions.found(kind, boxes, decision.regions).astype(float)
        cases[f"{kind}_found"] = found.tolist()
        if kind == FACE:
            brightness = np.array(regions.head_attributes(boxes, view)["brightness"])
            small = boxes[:, 3] - boxes[:, 1] < regions.SMALL_FACE * min(view.size)
            cases["brightness of face_found"] = brightness.tolist()
            cases["small_face_found"] = found[small].tolist()
            cases["brightness of small_face_found"] = brightness[small].tolist()
    return cases


def _of_subjects(model: Model, view: View, example: Example) -> Cases:
    assert example.subject_mask is not None
    mask = read_mask(example.subject_mask)
    aspects = list(subjects.SUBJECT_RATIOS.values())
    decision = infer(model, view, [Target(aspect) for aspect in aspects])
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
