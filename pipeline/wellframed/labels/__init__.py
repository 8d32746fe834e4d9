"""Labelled photos for training and evaluation."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from wellframed.errors import WellframedError
from wellframed.labels import coco, cpc, ecssd, fcdb, flms, gaicd
from wellframed.labels.example import Example
from wellframed.labels.folder import Folder
from wellframed.labels.table import read_crop_table
from wellframed.storage import open_store
from wellframed.tables.parse import TABLE_SUFFIXES

# A data set is known by the files that only its layout has.
LAYOUTS: dict[str, tuple[str, Callable[[Folder], list[Example]]]] = {
    "COCO": (coco.KEYPOINTS, coco.read_coco),
    "CPC": (cpc.ANNOTATIONS, cpc.read_cpc),
    "ECSSD": (ecssd.MASKS, ecssd.read_ecssd),
    "FCDB": (fcdb.BEST_CROPS, fcdb.read_fcdb),
    "FLMS": (re.escape(flms.LABELS), flms.read_flms),
    "GAICD": (gaicd.PHOTOS, gaicd.read_gaicd),
}


def read_examples(addresses: Sequence[str | Path]) -> list[Example]:
    """Each address is a table of crops, a data set's folder, or the folder above some."""
    examples: list[Example] = []
    for address in map(str, addresses):
        is_table = address.lower().endswith(TABLE_SUFFIXES)
        found = read_crop_table(address) if is_table else _read_data_sets(address)
        if not found:
            raise WellframedError(
                f"{address} holds no labelled photos: "
                f"give a table of crops, or a folder laid out as {', '.join(LAYOUTS)}"
            )
        examples += found
    return examples


def _read_data_sets(address: str) -> list[Example]:
    store = open_store(address)
    keys = [key for batch in store.list() for key in batch["key"].to_pylist()]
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
