"""A store as an Arrow file system, which is how Ray Train takes a place for its checkpoints.

Arrow's own clients would each look for credentials and endpoints in their own way.
"""

import io
from typing import Any

import pyarrow.fs
from fsspec import AbstractFileSystem  # type: ignore[import-untyped]

from wellframed.storage.base import Store
from wellframed.storage.faults import NotFound


def arrow_filesystem(store: Store, folder: str) -> tuple[pyarrow.fs.FileSystem, str]:
    """A picklable file system, and the path of the store's `folder` in it."""
    if store.is_local:
        return pyarrow.fs.LocalFileSystem(), store.locate(folder)
    return pyarrow.fs.PyFileSystem(pyarrow.fs.FSSpecHandler(_StoreFileSystem(store))), folder


class _StoreFileSystem(AbstractFileSystem):  # type: ignore[misc]
    """Suits a few dozen files that each fit in memory."""

    cachable = False

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        if entry := self._store.stat(path):
            return {"name": path, "size": entry.size, "type": "file"}
        if any(self._store.list(path)):
            return {"name": path, "size": 0, "type": "directory"}
        raise FileNotFoundError(path)

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Any]:
        children = {}
        for file in (file for batch in self._store.list(path) for file in batch.to_pylist()):
            name, is_folder, _rest = file["key"].removeprefix(f"{path}/").partition("/")
            kind, size = ("directory", 0) if is_folder else ("file", file["size"])
            children[name] = {"name": f"{path}/{name}", "size": size, "type": kind}
        return [child if detail else child["name"] for child in children.values()]

    def rm_file(self, path: str) -> None:
        self._store.delete([path])

    def _open(self, path: str, mode: str = "rb", **_: Any) -> io.BytesIO:
        if mode != "rb":
            return _Upload(self._store, path)
        try:
            return io.BytesIO(self._store.read(path))
        except NotFound:
            raise FileNotFoundError(path) from None


class _Upload(io.BytesIO):
    def __init__(self, store: Store, key: str) -> None:
        super().__init__()
        self._store, self._key = store, key

    def close(self) -> None:
        if not self.closed:
            data = self.getvalue()
            super().close()
            self._store.write(self._key, data)
