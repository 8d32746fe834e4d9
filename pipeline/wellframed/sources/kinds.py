"""Which files are surely no photos. Every other file is tried, and told by its content."""

import pyarrow as pa
import pyarrow.compute as pc

_RAW = (
    "3fr|arw|cr2|cr3|crw|dcr|dng|erf|fff|gpr|iiq|k25|kdc|mef|mos|mrw|nef|nrw|orf|pef|raf|raw"
    "|rw2|rwl|sr2|srf|srw|x3f"
)
_SIDECARS = "aae|acr|cos|dop|icc|icm|lrcat|md5|on1|pp3|sha1|sha256|thm|xmp"
_DOCUMENTS = (
    "csv|db|docx?|html?|ini|jsonl?|log|md|parquet|pdf|sqlite|svg|toml|tsv|txt|xlsx?|xml|ya?ml"
)
_OTHER_MEDIA = "3gp|7z|avi|gz|lrv|m4a|m4v|mkv|mov|mp3|mp4|mpg|mts|tar|wav|webm|wmv|zip"
_SYSTEM_FILES = (
    r"\._[^/]*|\.DS_Store|\.git[a-z]+|\.keep|\.nomedia|\.localized|\.directory|Icon\r|_SUCCESS"
    r"|\.wellframed-[^/]*"
)
_SYSTEM_FOLDERS = (
    r"__MACOSX|\.AppleDouble|\.Spotlight-V100|\.fseventsd|\.Trashes|\.Trash-\d+|\.git|@eaDir"
    r"|#recycle|\$RECYCLE\.BIN"
)
_FOLDER_MARKERS = r"^$|/$|_\$folder\$$"
_SKIPPED = (
    rf"\.({_SIDECARS}|{_DOCUMENTS}|{_OTHER_MEDIA})$|(^|/)({_SYSTEM_FILES})$"
    rf"|(^|/)({_SYSTEM_FOLDERS})/|{_FOLDER_MARKERS}"
)

# At the top of a disk, and readable only by its administrator.
LOCKED_FOLDERS = ("lost+found", "System Volume Information", ".Trashes", ".Spotlight-V100")


def is_skipped(keys: pa.Array) -> pa.BooleanArray:
    return pc.match_substring_regex(keys, _SKIPPED, ignore_case=True)


def is_raw(keys: pa.Array) -> pa.BooleanArray:
    """By name, since most RAW files are TIFFs by content and would give their small preview."""
    return pc.match_substring_regex(keys, rf"\.({_RAW})$", ignore_case=True)
