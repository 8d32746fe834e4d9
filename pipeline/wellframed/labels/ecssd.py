"""ECSSD (Shi et al. 2016): a mask of each photo's salient object."""

from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from wellframed.labels.example import Example
from wellframed.labels.folder import Folder, in_threads
from wellframed.photos import Photo
from wellframed.storage import read_file

MASKS = r"ground_truth_mask/[^/.][^/]*\.png"


def read_ecssd(folder: Folder) -> list[Example]:
    def read(mask: str) -> Example:
        example = folder.example("ecssd", f"images/{PurePosixPath(mask).stem}.jpg")
        return replace(example, subject_mask=folder.address(mask))

    return in_threads(read, folder.matching(MASKS))


def read_mask(address: str) -> NDArray[np.bool_]:
    """[H, W], true on the object."""
    mask = Photo(read_file(address))
    return mask.view(mask.size).pixels[..., 0] > 127
