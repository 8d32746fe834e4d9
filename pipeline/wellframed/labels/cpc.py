"""CPC (Wei et al. 2018): 24 crops a photo, each scored by several people."""

import json
from dataclasses import replace

import numpy as np

from wellframed.errors import WellframedError
from wellframed.labels.example import Example
from wellframed.labels.folder import Folder, checked, checked_rating, in_threads

ANNOTATIONS = r"CollectedAnnotationsRaw/[^/.][^/]*\.txt"


def read_cpc(folder: Folder) -> list[Example]:
    def read(file: str) -> Example:
        name, place = file.partition("/")[2].removesuffix(".txt"), folder.address(file)
        example = folder.example("cpc", f"images/{name}")
        content = folder.json(file)
        if isinstance(content, str):  # the object is published wrapped in a string
            content = json.loads(content)
        crops = checked(content["bboxes"], example.size, lambda at: f"{place}, box {at + 1}")
        ratings = np.array(content["scores"], float).mean(0)
        if ratings.shape != (len(crops),):
            raise WellframedError(f"{place}: each list of scores needs one for every box")
        for at, rating in enumerate(ratings):
            checked_rating(rating, f"{place}, box {at + 1}")
        return replace(example, rated_crops=crops, ratings=ratings)

    return folder.with_main_people(in_threads(read, folder.matching(ANNOTATIONS)))
