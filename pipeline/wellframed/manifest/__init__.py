"""The manifest's format, and reading it. Nothing here needs Ray."""

from wellframed.manifest.reader import read_manifest
from wellframed.manifest.record import FORMAT_VERSION
from wellframed.manifest.schema import SCHEMA

__all__ = ["FORMAT_VERSION", "SCHEMA", "read_manifest"]
