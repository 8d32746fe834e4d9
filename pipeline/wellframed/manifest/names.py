"""The names of the files made from a photo."""

import base64
import hashlib
import posixpath
import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from wellframed.storage import SCRATCH_PATTERN, without_scheme

# With these, a name stays well inside 255 bytes for a file and 1,024 for an S3 key.
_MOST_FOLDERS = 6
_LONGEST_FOLDER = 40
_LONGEST_STEM = 80
_HASH_BYTES = 10  # two of 100 million keys share a hash with odds under 1 in 200 million

_NAME = r"/[a-z0-9_-]+-(?P<hash>[a-z2-7]{16})(?:\.[0-9a-f]{12})?\.(?:jpg|webp|avif|png)$"
OUR_FILES = rf"{_NAME}|{SCRATCH_PATTERN}"  # in the output folders


def thumbnail_name(
    key: str, rendition: str, digest: str | None, extension: str, *, folder: str = "thumbnails"
) -> str:
    """The path below DEST, like `thumbnails/wide/2024/red-shoe-<hash of key>.<digest>.jpg`.

    The words are only for people to read: it is the hash that keeps any two keys apart.
    Without a digest, the name stays the same when the thumbnail changes.
    """
    *folders, name = without_scheme(key).split("/")
    words = [slug for part in folders if (slug := _slug(part, _LONGEST_FOLDER))]
    stem = _slug(posixpath.splitext(name)[0], _LONGEST_STEM) or "photo"
    file = ".".join(filter(None, [f"{stem}-{key_hash(key)}", digest, extension]))
    return "/".join([folder, rendition, *words[-_MOST_FOLDERS:], file])


def key_hash(key: str) -> str:
    return base64.b32encode(hashlib.sha256(key.encode()).digest()[:_HASH_BYTES]).decode().lower()


def key_hashes_in(paths: pa.Array) -> pa.Array:
    """Null where a path is no name of ours."""
    return pc.struct_field(pc.extract_regex(paths, _NAME), "hash")


def _slug(text: str, longest: int) -> str:
    """Lower-case ASCII that needs no escaping in a URL, and means the same on every disk."""
    letters = unicodedata.normalize("NFKD", text).casefold().encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9_]+", letters))[:longest].rstrip("-")
