"""Whether a node sees the same SOURCE and DEST as the driver does."""

import socket
from contextlib import suppress

import pyarrow as pa

from wellframed.errors import WellframedError
from wellframed.manifest.lease import OtherRun, read_holder
from wellframed.sources import Source
from wellframed.storage import Denied, NotFound, Store

_KEYS_TRIED = 3


def readable_key(source: Source, photos: pa.Table) -> str | None:
    """A photo that this machine can read, for the others to try."""
    for key in photos["key"].slice(0, _KEYS_TRIED).to_pylist():
        with suppress(WellframedError):
            source.read(key)
            return str(key)
    return None


def check_source(source: Source, key: str | None) -> None:
    try:
        if key is not None:
            source.read(key)
    except (NotFound, Denied) as error:
        raise _unshared("SOURCE", source.address) from error


def check_dest(dest: Store, run: str) -> None:
    """The run's own lease is the proof: a folder of the same name on another disk lacks it."""
    holder, _ = read_holder(dest)
    if holder.run is None:
        raise _unshared("DEST", dest.address)
    if holder.run != run:
        raise OtherRun(f"another run ({holder.run}) has {dest.address}, so this one gives way")


def _unshared(role: str, address: str) -> WellframedError:
    return WellframedError(
        f"the node {socket.gethostname()} does not see {role} {address}: on a cluster, use a disk "
        "that all nodes share, or a bucket with credentials on every node"
    )
