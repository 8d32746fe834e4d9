"""ECSSD's masks of salient objects."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wellframed.labels.example import Example, split_of
from wellframed.photos import Photo


def read_ecssd(folder: Path) -> Iterator[Example]:
    for photo in sorted(folder.glob("images/*.jpg")):
        mask = folder / "ground_truth_mask" / f"{photo.stem}.png"
        yield Example("ecssd", photo, Photo(photo).size, split_of(photo.name), subject_mask=mask)


def read_mask(path: Path) -> NDArray[np.bool_]:
    """[H, W], true on the object."""
    mask = Photo(path)
    return mask.view(mask.size).pixels[..., 0] > 127
