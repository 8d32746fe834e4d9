"""The manifest's format, and reading it. Nothing here needs Ray."""

from wellframed.manifest.reader import read_manifest
from wellframed.manifest.schema import SCHEMA
from wellframed.manifest.snapshot import FORMAT_VERSION

__all__ = ["FORMAT_VERSION", "SCHEMA", "read_manifest"]
