"""FLMS (Fang et al. 2014): up to ten people's best crops of each photo. It is a test set."""

import io
from dataclasses import replace
from typing import Any

import numpy as np

from wellframed.boxes import misplaced
from wellframed.errors import WellframedError
from wellframed.labels.example import Example
from wellframed.labels.folder import Folder, in_threads
from wellframed.models.folder import require_extra

LABELS = "500_image_dataset.mat"


def read_flms(folder: Folder) -> list[Example]:
    require_extra("reading FLMS", "scipy")
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    def read(entry: Any) -> Example:
        example = folder.example("flms", f"image/{entry['filename'].item()}", "test")
        boxes = np.array(entry["bbox"], float).reshape(-1, 4)[:, [1, 0, 3, 2]]  # y comes first
        # The published file has missing crops as -1 and a few past the frame; the paper drops both.
        usable = [box.min() >= 0 and not misplaced(box[None], example.size) for box in boxes]
        return replace(example, best_crops=boxes[usable])

    try:
        entries = loadmat(io.BytesIO(folder.read(LABELS)))["img_gt"].ravel()
    except (MatReadError, OSError) as error:
        raise WellframedError(f"{folder.address(LABELS)} is damaged: {error}") from error
    return folder.with_main_people(in_threads(read, entries))
