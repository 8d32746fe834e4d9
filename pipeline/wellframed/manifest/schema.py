"""The manifest's columns: one row for each photo and rendition."""

import hashlib
from typing import Any, NamedTuple

import pyarrow as pa

from wellframed.boxes import Box
from wellframed.records import Bars

Row = dict[str, Any]

STALE = "stale"  # the flag of a row that is from an earlier run, as the last try failed
OVERRIDDEN = "overridden"  # the flag of a row that follows an editor's override
OVERRIDE_SUSPENDED = "override_suspended"  # the flag of one whose override is for other bytes
SUSPENDED = "suspended"  # the `override` column of the latter
FILE_COLUMNS = ("thumbnail", "saliency_map", "heatmap")
FILES_SCHEMA = pa.schema([("key", pa.string()), ("path", pa.string())])
# These describe a photo or a crop. `--backfill` fills them in where a row is older than they are.
PHOTO_DETAILS = ("people", "subjects", "regions")
DETAIL_COLUMNS = (*PHOTO_DETAILS, "focus_x", "focus_y", "colour")


class RunFingerprint(NamedTuple):
    """What one run writes into the fingerprint columns; see planning/fingerprints.py."""

    model: str
    rules: int
    targets: dict[str, str]  # by rendition
    encodings: dict[str, str]  # the `settings` column, by rendition
    attempt: str


def box_of(row: Row) -> Box:
    return Box(*(row[edge] for edge in Box._fields))


def bars_of(row: Row) -> Bars | None:
    return row["bars"] and tuple(row["bars"])


def checksum_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def described(name: str, kind: pa.DataType, description: str) -> pa.Field:
    return pa.field(name, kind, metadata={"description": description})


def _list(kind: pa.DataType) -> pa.DataType:
    return pa.list_(pa.field("element", kind))  # Parquet's own name, so types survive the trip


_TEXT, _PIXELS = pa.string(), pa.int32()
_BOX = _list(_PIXELS)
_PERSON = pa.struct({"box": _BOX, "head": _BOX, "confidence": pa.float32()})
_SUBJECT = pa.struct({"box": _BOX, "share": pa.float32()})
_REGION = pa.struct(
    {"kind": _TEXT, "box": _BOX, "confidence": pa.float32(), "weight": pa.float32()}
)

SCHEMA = pa.schema(
    [
        described("key", _TEXT, "The photo's path below SOURCE, or its entry in a list."),
        described("id", _TEXT, "The list's own identifier, if SOURCE is a list that has one."),
        described("rendition", _TEXT, "The name of the output size."),
        described("status", _TEXT, "`ok` if the row has a crop, else `error`."),
        described("error", _TEXT, "Why the last try failed. On an `ok` row, why it is stale."),
        described("error_kind", _TEXT, "`photo` (remembered) or `passing` (tried again next run)."),
        described("width", _PIXELS, "Of the upright, full-size photo."),
        described("height", _PIXELS, "Of the upright, full-size photo."),
        described("x1", _PIXELS, "The crop's left edge."),
        described("y1", _PIXELS, "The crop's top edge."),
        described("x2", _PIXELS, "The crop's right edge, exclusive."),
        described("y2", _PIXELS, "The crop's bottom edge, exclusive."),
        described("score", pa.float32(), "Higher is better; comparable within a photo and model."),
        described("flags", _list(_TEXT), "Why the crop deserves a look."),
        described("thumbnail", _TEXT, "Its path below DEST; null if none was rendered."),
        described("thumbnail_width", _PIXELS, "With any bars. A free shape's differs by photo."),
        described("thumbnail_height", _PIXELS, "With any bars. A free shape's differs by photo."),
        described("target", _TEXT, "What the crop was chosen for, like `640x360:tight:pad`."),
        described("override", _TEXT, "Like `box 0,0,64,36`, `keep 0,0,9,9`, `whole`, `suspended`."),
        described("people", _list(_PERSON), "Main person first. Boxes are [x1, y1, x2, y2]."),
        described("subjects", _list(_SUBJECT), "Most salient first, with their share of saliency."),
        described("saliency_map", _TEXT, "Path below DEST of a grey PNG, with `--maps`."),
        described("heatmap", _TEXT, "Likewise the content heatmap, if the model has one."),
        described("version", _TEXT, "The photo's version in SOURCE when it was last looked at."),
        described("checksum", _TEXT, "128 bits of the SHA-256 of the bytes that were cropped."),
        described("model", _TEXT, "The identity of the model that chose the crop."),
        described("settings", _TEXT, "A digest of the settings that the thumbnail was made with."),
        described("rules", pa.int32(), "The revision of the crop rules; null means 1."),
        described("thumbnail_bytes", pa.int64(), "The length of the thumbnail's file."),
        described("attempt", _TEXT, "A digest of the settings and limits under which it failed."),
        described("regions", _list(_REGION), "All that should stay whole, highest weight first."),
        described("focus_x", pa.float64(), "The thumbnail's focal point, from 0 at its left to 1."),
        described("focus_y", pa.float64(), "The thumbnail's focal point, from 0 at its top to 1."),
        described("colour", _TEXT, "The thumbnail's dominant colour, as `#rrggbb`."),
        described("placeholder", _TEXT, "Its BlurHash, with `placeholder = true`."),
        described("background", _TEXT, "The colour of its bars and under its transparent pixels."),
        described("bars", _list(pa.float64()), "Left, top, right, bottom, as fractions of it."),
    ]
)
