"""Files that cannot be photos, by name. Every other file is tried, and told by its content."""

import pyarrow as pa
import pyarrow.compute as pc

_RAW = (
    "3fr|arw|cr2|cr3|crw|dcr|dng|erf|fff|gpr|iiq|k25|kdc|mef|mos|mrw|nef|nrw|orf|pef|raf|raw"
    "|rw2|rwl|sr2|srf|srw|x3f"
)
_SIDECARS = "aae|acr|cos|dop|icc|icm|lrcat|md5|on1|pp3|sha1|sha256|thm|xmp"
_DOCUMENTS = (
    "css|csv|db|docx?|html?|ini|js|jsonl?|log|md|parquet|pdf|sqlite|svg|toml|tsv|txt|xlsx?|xml"
    "|ya?ml"
)
_OTHER_MEDIA = "3gp|7z|avi|gz|lrv|m4a|m4v|mkv|mov|mp3|mp4|mpg|mts|tar|wav|webm|wmv|zip"
_SYSTEM_FILES = (
    r"\._[^/]*|\.DS_Store|\.git[a-z]+|\.keep|\.nomedia|\.localized|\.directory|Icon\r|_SUCCESS"
    r"|\.wellframed-[^/]*"
)
_FOLDER_MARKERS = r"^$|/$|_\$folder\$$"
_SKIPPED = (
    rf"\.({_SIDECARS}|{_DOCUMENTS}|{_OTHER_MEDIA})$|(^|/)({_SYSTEM_FILES})$|{_FOLDER_MARKERS}"
)

# Folders of deleted files, old versions, previews and bookkeeping. Those that start with a dot
# are named because a list, or the pattern `.*`, takes other hidden folders.
SYSTEM_FOLDERS = "|".join(
    [
        r"\.Trash(es|-\d+)?|\.AppleDouble|\.Spotlight-V100|\.fseventsd|__MACOSX|\.git|lost\+found",
        r"\$RECYCLE\.BIN|System Volume Information|Network Trash Folder|Temporary Items",
        r"\.recycle|\.deleted|@GMT-[\d.-]+",  # Samba
        r"[#@]recycle|#snapshot|@eaDir|@sharebin|@sharesnap|@Syno\w+|\.Synology\w+",  # Synology
        r"@Recently-Snapshot|\.?@__thumb|Network Recycle Bin( \d+)?|trashbox",  # QNAP, Buffalo
        r"[.~]snapshots?|\.snap|\.zfs",  # NetApp, Btrfs, Ceph, ZFS
        r"\.stversions|\.sync|\.SyncArchive|\.dropbox\.cache",  # Syncthing, Resilio, Dropbox
        r"files_trashbin|files_versions",  # Nextcloud
    ]
)


def is_skipped(keys: pa.Array) -> pa.BooleanArray:
    return pc.match_substring_regex(keys, _SKIPPED, ignore_case=True)


def is_raw(keys: pa.Array) -> pa.BooleanArray:
    """By name, since most RAW files are TIFFs by content and would give their small preview."""
    return pc.match_substring_regex(keys, rf"\.({_RAW})$", ignore_case=True)
