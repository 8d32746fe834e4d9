"""Crop photos well. `Cropper` crops one photo, and `Catalog` runs the job or works beside it."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wellframed.catalog.api import Catalog
    from wellframed.cropper import Cropper
    from wellframed.errors import PhotoError, WellframedError
    from wellframed.executors.dataset import crop_dataset
    from wellframed.manifest import read_manifest
    from wellframed.manifest.changes import read_changes

# ONNX Runtime reports to its maker unless this is set before it loads. Every process that loads
# it for us, cluster workers included, runs this file first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.2.0"
__all__ = [
    "Catalog",
    "Cropper",
    "PhotoError",
    "WellframedError",
    "crop_dataset",
    "read_changes",
    "read_manifest",
]

# Resolved on first use, so that a worker or `--help` imports only what it needs.
_HOME = {
    "Catalog": "catalog.api",
    "Cropper": "cropper",
    "PhotoError": "errors",
    "WellframedError": "errors",
    "crop_dataset": "executors.dataset",
    "read_changes": "manifest.changes",
    "read_manifest": "manifest",
}


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
