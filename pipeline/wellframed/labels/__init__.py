"""Labelled photos for training and evaluation."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from wellframed.errors import WellframedError
from wellframed.labels import coco, cpc, ecssd, fcdb, flms, gaicd
from wellframed.labels.box_table import BOXES, is_box_table, read_box_folder, read_box_table
from wellframed.labels.example import Example
from wellframed.labels.folder import Folder, in_threads
from wellframed.labels.table import read_crop_table
from wellframed.storage import Store, open_store
from wellframed.tables.parse import TABLE_SUFFIXES

UNLABELLED_PHOTOS = r"(?i)(.*/)?[^/.][^/]*\.(jpe?g|png|webp)"
# A data set is recognised by the files that only its layout has.
LAYOUTS: dict[str, tuple[str, Callable[[Folder], list[Example]]]] = {
    "COCO": (coco.KEYPOINTS, coco.read_coco),
    "CPC": (cpc.ANNOTATIONS, cpc.read_cpc),
    "ECSSD": (ecssd.MASKS, ecssd.read_ecssd),
    "FCDB": (fcdb.BEST_CROPS, fcdb.read_fcdb),
    "FLMS": (re.escape(flms.LABELS), flms.read_flms),
    "GAICD": (gaicd.PHOTOS, gaicd.read_gaicd),
    "a table of boxes": (BOXES, read_box_folder),
}


def read_examples(addresses: Sequence[str | Path]) -> list[Example]:
    """Each address is a table of crops or boxes, a data set's folder, or the folder above some."""
    examples: list[Example] = []
    for address in map(str, addresses):
        if not address.lower().endswith(TABLE_SUFFIXES):
            found = _read_data_sets(address)
        else:
            found = read_box_table(address) if is_box_table(address) else read_crop_table(address)
        if not found:
            raise WellframedError(
                f"{address} holds no labelled photos: "
                f"give a table of crops, or a folder that holds {', '.join(LAYOUTS)}"
            )
        examples += found
    return examples


def read_unlabelled(addresses: Sequence[str | Path]) -> list[Example]:
    """The photos in these folders and below. Each folder is a data set of its own name."""
    examples: list[Example] = []
    for address in addresses:
        store = open_store(address)
        folder = Folder(store, "", frozenset(_keys(store)))
        photos = folder.matching(UNLABELLED_PHOTOS)
        if not photos:
            raise WellframedError(f"{address} holds no JPEG, PNG or WebP photos")
        examples += in_threads(partial(folder.example, PurePosixPath(store.address).name), photos)
    return examples


def _keys(store: Store) -> list[str]:
    return [key for batch in store.list() for key in batch["key"].to_pylist()]


def _read_data_sets(address: str) -> list[Example]:
    store = open_store(address)
    keys = _keys(store)
    examples = []
    for name, (mark, read) in LAYOUTS.items():
        pattern = re.compile(f"([^/]+/)??(?:{mark})")
        for prefix in sorted({found[1] or "" for key in keys if (found := pattern.fullmatch(key))}):
            own = frozenset(key.removeprefix(prefix) for key in keys if key.startswith(prefix))
            try:
                examples += read(Folder(store, prefix, own))
            except WellframedError:
                raise
            except (ValueError, LookupError, TypeError) as error:
                place = store.locate(prefix)
                raise WellframedError(f"{place} is not in {name}'s format: {error!r}") from error
    return examples
