"""The stages from decode to render, for image files that are already in memory."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from wellframed.errors import PhotoError
from wellframed.manifest.schema import DETAIL_COLUMNS, SCHEMA, Row
from wellframed.models.base import ModelSpec
from wellframed.settings import CropSettings
from wellframed.stages.base import Failure, WorkItem
from wellframed.stages.isolated import IsolatedStages, pixel_stages
from wellframed.stages.needs import needs_of
from wellframed.stages.rows import crop_columns, size_columns
from wellframed.stages.split import SplitStages

_COLUMNS = [
    *("rendition", "width", "height", "x1", "y1", "x2", "y2", "score", "flags"),
    *("thumbnail_width", "thumbnail_height", "bars", "background", "placeholder"),
    *DETAIL_COLUMNS,
]
_CROP = pa.struct(
    [*(SCHEMA.field(x).remove_metadata() for x in _COLUMNS), ("thumbnail", pa.binary())]
)
CROPS_SCHEMA = pa.schema({"crops": pa.large_list(_CROP), "crop_error": pa.string()})


class BytesWorker:
    """With a torch `device`, the networks run there on groups of photos."""

    def __init__(self, spec: ModelSpec, settings: CropSettings, device: str | None) -> None:
        self._settings = settings
        self._pixels = (
            IsolatedStages(partial(pixel_stages, spec, settings), settings.limits)
            if device is None
            else SplitStages(spec, settings, device)
        )

    def __call__(self, files: Sequence[bytes | None]) -> pa.Table:
        items = [WorkItem("", data=data) for data in files]
        for item in items:
            item.needs = needs_of(item, self._settings)
            if not isinstance(item.data, bytes):
                kind = type(item.data).__name__
                item.failure = Failure.of(PhotoError(f"expected an image file's bytes, not {kind}"))
        self._pixels(items)
        return pa.Table.from_pylist([self._result(item) for item in items], CROPS_SCHEMA)

    def _result(self, item: WorkItem) -> Row:
        crops = [
            size_columns(crop_columns(item, name), name, self._settings)
            | {"thumbnail": item.thumbnails.get(name)}
            for name in (item.needs.due if item.failure is None else ())
            if name not in item.size_failures
        ]
        return {"crops": crops, "crop_error": item.any_failure and item.any_failure.message}
