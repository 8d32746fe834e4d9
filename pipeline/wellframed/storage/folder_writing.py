"""Write a file so that readers see all of it or none, and a kill leaves nothing in its folder.

Folders below the root may be served to the public. So a new file is written without a name and
then linked into place, where the system can do that. Otherwise it is written as a scratch file in
the root and renamed. The `tempfile` module is not used, as a web server could not read its files.
"""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path

from wellframed.storage.base import is_scratch, scratch_name

# Added to the name of a file in the root that holds the path of a scratch file on another disk.
_POINTER_SUFFIX = ".path"


def write_atomically(root: Path, path: Path, data: bytes, durable: bool) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not _link_unnamed(path, data, durable):
            _replace(root, path, data, durable)
    except FileNotFoundError as error:  # a delete or a sweep came between two steps: try again
        raise OSError(errno.EAGAIN, error.strerror) from error
    except FileExistsError as error:
        if not Path(error.filename).is_file():
            raise OSError(errno.EAGAIN, error.strerror) from error
        raise OSError(errno.EEXIST, "it is a file, not a folder") from error


def sweep(root: Path) -> int:
    """Delete the scratch files in the root, and those on other disks that it points to."""
    found: list[Path] = []
    pointers: list[Path] = []
    with suppress(FileNotFoundError):
        for path in root.iterdir():
            if is_scratch(path.name):
                found.append(path)
            elif path.suffix == _POINTER_SUFFIX and is_scratch(path.stem):
                pointers.append(path)
    for pointer in pointers:
        with suppress(FileNotFoundError):
            found.append(root / os.fsdecode(pointer.read_bytes()) / pointer.stem)
    deleted = 0
    for path in [*found, *pointers]:
        with suppress(FileNotFoundError):
            path.unlink()
            deleted += is_scratch(path.name)
    return deleted


def _link_unnamed(path: Path, data: bytes, durable: bool) -> bool:
    """False if the file exists, or the system has no O_TMPFILE, as macOS and NFS do not."""
    if not hasattr(os, "O_TMPFILE") or os.path.lexists(path):
        return False
    try:
        descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except OSError:
        return False
    try:
        _fill(descriptor, data, durable)
        with suppress(OSError):
            # Python follows the link in /proc only if it is given some folder descriptor.
            os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
            return True
    finally:
        os.close(descriptor)
    return False


def _replace(root: Path, path: Path, data: bytes, durable: bool) -> None:
    name = scratch_name()
    try:
        _write_and_rename(root / name, path, data, durable)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # A rename cannot cross disks, so the scratch file has to lie beside its target.
        pointer = root / f"{name}{_POINTER_SUFFIX}"
        pointer.write_bytes(os.fsencode(path.parent.relative_to(root)))
        try:
            _write_and_rename(path.with_name(name), path, data, durable)
        finally:
            pointer.unlink(missing_ok=True)


def _write_and_rename(scratch: Path, path: Path, data: bytes, durable: bool) -> None:
    try:
        with scratch.open("xb") as file:
            _fill(file.fileno(), data, durable)
        _inherit_access(scratch, path.parent)
        scratch.replace(path)
    except BaseException:
        with suppress(OSError):
            scratch.unlink()
        raise


def _fill(descriptor: int, data: bytes, durable: bool) -> None:
    with os.fdopen(descriptor, "wb", closefd=False) as file:
        file.write(data)
    if durable:
        os.fsync(descriptor)


def _inherit_access(file: Path, folder: Path) -> None:
    """Give the group, ACL and SELinux label that a file made in `folder` would have got.

    A web server's right to read thumbnails often rests on these, and a rename brings none along.
    """
    if file.parent == folder:
        return
    with suppress(OSError):
        if (status := folder.stat()).st_mode & stat.S_ISGID:
            os.chown(file, -1, status.st_gid)
    if not hasattr(os, "getxattr"):
        return
    with suppress(OSError):
        os.setxattr(file, "security.selinux", os.getxattr(folder, "security.selinux"))
    with suppress(OSError):
        default = os.getxattr(folder, "system.posix_acl_default")
        os.setxattr(file, "system.posix_acl_access", default)
        file.chmod(file.stat().st_mode & 0o666)
