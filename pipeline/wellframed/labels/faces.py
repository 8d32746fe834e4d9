"""Labelled faces as people's heads, which is what the network detects."""

import numpy as np

from wellframed.boxes import Floats, grow
from wellframed.labels.example import PeopleLabels, RegionLabels

# About the median step from WIDER FACE's boxes to the heads of a model trained on COCO's keypoints.
FACE_TO_HEAD = np.array([-0.12, -0.18, 0.12, 0.0])


def people_from_faces(faces: RegionLabels, unknown: Floats | None = None) -> PeopleLabels:
    """Their bodies are NaN. `unknown` boxes and ignored faces may or may not hold a head."""
    heads = grow(faces.boxes, FACE_TO_HEAD)
    count = int((~faces.ignored).sum())
    return PeopleLabels(
        heads=heads[~faces.ignored],
        bodies=np.full((count, 4), np.nan),
        guessed=np.zeros(count, bool),
        unknown=np.vstack([heads[faces.ignored], *([] if unknown is None else [unknown])]),
        facing=np.full(count, np.nan),
    )
