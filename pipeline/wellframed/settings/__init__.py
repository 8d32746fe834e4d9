"""The settings of a crop run, behind the command line, the config file and the jobs."""

from wellframed.settings.base import Settings
from wellframed.settings.crop import DEFAULT_RENDITIONS, CropSettings, Limits, S3Access
from wellframed.settings.rendition import SIZE_WORDS, Rendition, parse_sizes
from wellframed.settings.variants import SizeSettings

__all__ = [
    "DEFAULT_RENDITIONS",
    "SIZE_WORDS",
    "CropSettings",
    "Limits",
    "Rendition",
    "S3Access",
    "Settings",
    "SizeSettings",
    "parse_sizes",
]
