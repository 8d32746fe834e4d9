"""Tell files whose disk is not mounted from files that were deleted."""

import itertools
import os
import pwd
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_FSTAB = Path("/etc/fstab")
_MOUNTED = Path("/proc/self/mounts")
# Desktops make a disk's folder here when they mount it, and remove the folder afterwards.
_REMOVABLE = ("/Volumes", "/media", "/run/media")
_MOST_MOUNTS_SIDE_BY_SIDE = 100
_MOST_PHOTOS_OF_A_PRODUCT = 100


def find_unmounted(missing: Mapping[Path, int]) -> Path | None:
    """A folder that looks as if its disk is away. `missing` counts each folder's lost files."""
    mounted = _read_mount_table(_MOUNTED)
    expected = _read_mount_table(_FSTAB).keys() - mounted.keys()
    left_empty: Counter[Path] = Counter()
    for folder, count in sorted(missing.items()):
        chain = [folder, *folder.parents]
        gone = [*itertools.takewhile(lambda path: not os.path.isdir(path), chain)]  # noqa: PTH112
        nearest = chain[len(gone)]
        for path in [*gone, nearest]:
            if path in expected or (path != nearest and os.path.islink(path)):  # noqa: PTH114
                return path
        is_automatic = mounted.get(nearest) == "autofs" or (
            _holds_removable_disks(nearest) and nearest not in mounted
        )
        if gone and is_automatic:
            return gone[-1]
        left_empty[nearest] += count
    # Deleting a folder's only photo is an everyday takedown, and so is emptying one of the
    # many folders that an application keeps for its products or users.
    for folder, count in left_empty.items():
        if count == 1 or not _is_empty(folder):
            continue
        if count > _MOST_PHOTOS_OF_A_PRODUCT or not _has_many_siblings(folder):
            return folder
    return None


def _holds_removable_disks(folder: Path) -> bool:
    with suppress(KeyError):  # Linux keeps each user's disks in a folder of that user's name
        if str(folder.parent) in _REMOVABLE and pwd.getpwnam(folder.name):
            return True
    return str(folder) in _REMOVABLE


def _is_empty(folder: Path) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return all(entry.name.startswith(".") for entry in entries)
    return False


def _has_many_siblings(folder: Path) -> bool:
    with suppress(OSError), os.scandir(folder.parent) as entries:
        folders = (entry for entry in entries if entry.is_dir(follow_symlinks=False))
        return any(True for _ in itertools.islice(folders, _MOST_MOUNTS_SIDE_BY_SIDE, None))
    return False


def _read_mount_table(table: Path) -> dict[Path, str]:
    """Each mount point's file system type, from a file in the format of fstab(5)."""
    try:
        lines = os.fsdecode(table.read_bytes()).splitlines()
    except OSError:
        return {}
    return {
        Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), fields[1])): fields[2]
        for fields in map(str.split, lines)
        if len(fields) > 2 and not fields[0].startswith("#") and fields[1] != "/"
    }
