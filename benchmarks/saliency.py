"""Time and accuracy of GBVS subject extraction, with and without its filters, on ECSSD.

    OPENBLAS_NUM_THREADS=1 python benchmarks/saliency.py ECSSD_FOLDER [--split test]

Times are CPU time on one thread, from the decoded view to the subjects.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from wellframed.boxes import Mask, frame, to_box
from wellframed.evaluation.subjects import first_subject_accuracy, subjects_found
from wellframed.labels import read_examples
from wellframed.labels.ecssd import read_mask
from wellframed.models.gbvs import GbvsSpec
from wellframed.records import Subject, View
from wellframed.saliency.method import SaliencySettings
from wellframed.stages.loader import Loader

CENTRAL_SIDE = 0.65  # of the photo's; the best of 0.6, 0.65 and 0.7 outside the test split

Method = Callable[[View], Sequence[Subject]]


def gbvs(settings: SaliencySettings) -> Method:
    model = GbvsSpec(settings).load()
    return lambda view: model.decide([view], [])[0].subjects


def central_box(view: View) -> Sequence[Subject]:
    corners = (1 + CENTRAL_SIDE * np.array([-1, -1, 1, 1])) / 2
    return [Subject(to_box(corners * frame(view.size), view.size), 1.0)]


def measure(method: Method, photos: Sequence[tuple[View, Mask]]) -> str:
    milliseconds, accuracies, counts = [], [], []
    for view, mask in photos:
        start = time.process_time()
        subjects = method(view)
        milliseconds.append(1000 * (time.process_time() - start))
        accuracies.append(first_subject_accuracy(subjects, mask))
        counts.append(subjects_found(subjects, mask))
    precision, recall, f = np.mean(accuracies, axis=0)
    error = np.std(accuracies, axis=0, ddof=1)[2] / np.sqrt(len(photos))
    found, parts = np.sum(counts, axis=0)
    return (
        f"{precision:.3f} | {recall:.3f} | {f:.3f} ± {error:.3f} | {found / parts:.1%} | "
        f"{np.mean(milliseconds):.1f} | {np.percentile(milliseconds, 95):.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=["train", "validation", "test"], default="validation")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    loader = Loader(GbvsSpec().view_size)
    photos = [
        (
            loader.view(example.photo),
            read_mask(example.subject_mask),
        )
        for example in read_examples([arguments.folder])
        if example.subject_mask and example.split == arguments.split
    ]
    if not photos:
        parser.error(f"{arguments.folder} has no masks in its {arguments.split} split")
    methods = {
        "GBVS with the three filters": gbvs(SaliencySettings()),
        "GBVS without them": gbvs(SaliencySettings(refine=None)),
        "Central box": central_box,
    }
    print(f"{len(photos)} {arguments.split} photos\n")
    print("| Method | Precision | Recall | F ± standard error | Found | Mean ms | 95th pct ms |")
    print("|---|---|---|---|---|---|---|")
    for name, method in methods.items():
        print(f"| {name} | {measure(method, photos)} |")


if __name__ == "__main__":
    main()
