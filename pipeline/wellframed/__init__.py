"""Crop photos well. `Cropper` decides one photo; `read_manifest` reads what a job wrote."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wellframed.cropper import Cropper
    from wellframed.errors import PhotoError, WellframedError
    from wellframed.manifest import read_manifest

# ONNX Runtime reports to its maker unless this is set before it loads. Every process that loads
# it for us, cluster workers included, runs this file first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = ["Cropper", "PhotoError", "WellframedError", "read_manifest"]

# Resolved on first use, so that a worker or `--help` imports only what it needs.
_HOME = {
    "Cropper": "cropper",
    "PhotoError": "errors",
    "WellframedError": "errors",
    "read_manifest": "manifest",
}


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
