"""Labelled photos for training and evaluation."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from wellframed.errors import WellframedError
from wellframed.labels.coco import read_coco
from wellframed.labels.crops import read_fcdb, read_gaicd
from wellframed.labels.ecssd import read_ecssd
from wellframed.labels.example import Example

# A data set is known by a path that only its layout has.
READERS: dict[str, Callable[[Path], Iterator[Example]]] = {
    "person_keypoints.json": read_coco,
    "cropping_training_set.json": read_fcdb,
    "ground_truth_mask": read_ecssd,
    "images/train": read_gaicd,
}


def read_examples(folders: Sequence[Path]) -> list[Example]:
    """Each folder is a data set, or holds some."""
    examples: list[Example] = []
    for given in folders:
        found = [
            (reader, folder)
            for folder in [given.resolve(), *sorted(given.resolve().glob("*/"))]
            for mark, reader in READERS.items()
            if (folder / mark).exists()
        ]
        if not found:
            raise WellframedError(f"{given} holds no data set: found none of {', '.join(READERS)}")
        for reader, folder in found:
            try:
                examples += reader(folder)
            except (OSError, ValueError, LookupError) as error:
                raise WellframedError(f"cannot read the labels in {folder}: {error}") from error
    return examples
