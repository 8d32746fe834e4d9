"""The manifest's columns: one row for each photo and rendition."""

from enum import StrEnum
from typing import Any

import pyarrow as pa

Row = dict[str, Any]

STALE = "stale"  # the flag of a row that shows an earlier state of its photo
FILE_COLUMNS = ("thumbnail", "saliency_map", "heatmap")


class ErrorKind(StrEnum):
    PHOTO = "photo"  # remembered until the photo's bytes change
    PASSING = "passing"  # tried again by the next run


def _column(name: str, kind: pa.DataType, description: str) -> pa.Field:
    return pa.field(name, kind, metadata={"description": description})


def _list(kind: pa.DataType) -> pa.DataType:
    return pa.list_(pa.field("element", kind))  # Parquet's own name, so types survive the trip


_TEXT, _PIXELS = pa.string(), pa.int32()
_BOX = _list(_PIXELS)
_PERSON = pa.struct({"box": _BOX, "head": _BOX, "confidence": pa.float32()})
_SUBJECT = pa.struct({"box": _BOX, "share": pa.float32()})

SCHEMA = pa.schema(
    [
        _column("key", _TEXT, "The photo's path below SOURCE, or its entry in a list."),
        _column("id", _TEXT, "The list's own identifier, if SOURCE is a list that has one."),
        _column("rendition", _TEXT, "The name of the output size."),
        _column("status", _TEXT, "`ok` if the row has a crop, else `error`."),
        _column("error", _TEXT, "Why the last try failed. On an `ok` row, why it is stale."),
        _column("error_kind", _TEXT, "`photo` (remembered) or `passing` (tried again next run)."),
        _column("width", _PIXELS, "Of the upright, full-size photo."),
        _column("height", _PIXELS, "Of the upright, full-size photo."),
        _column("x1", _PIXELS, "The crop's left edge."),
        _column("y1", _PIXELS, "The crop's top edge."),
        _column("x2", _PIXELS, "The crop's right edge, exclusive."),
        _column("y2", _PIXELS, "The crop's bottom edge, exclusive."),
        _column("score", pa.float32(), "Higher is better; comparable within a photo and model."),
        _column("flags", _list(_TEXT), "Why the crop deserves a look."),
        _column("thumbnail", _TEXT, "Its path below DEST; null if none was rendered."),
        _column("thumbnail_width", _PIXELS, "The size that the crop was chosen for."),
        _column("thumbnail_height", _PIXELS, "The size that the crop was chosen for."),
        _column("people", _list(_PERSON), "Main person first. Boxes are [x1, y1, x2, y2]."),
        _column("subjects", _list(_SUBJECT), "Most salient first, with their share of saliency."),
        _column("saliency_map", _TEXT, "Path below DEST of a grey PNG, with `--maps`."),
        _column("heatmap", _TEXT, "Likewise the content heatmap, if the model has one."),
        _column("version", _TEXT, "The photo's version in SOURCE when it was last looked at."),
        _column("checksum", _TEXT, "128 bits of the SHA-256 of the bytes that were cropped."),
        _column("model", _TEXT, "The identity of the model that chose the crop."),
        _column("settings", _TEXT, "A digest of the settings that the thumbnail was made with."),
    ]
)
