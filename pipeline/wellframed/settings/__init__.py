"""The settings of a crop run, behind the command line, the config file and the jobs."""

from wellframed.settings.base import Settings
from wellframed.settings.crop import DEFAULT_RENDITIONS, CropSettings, Limits, S3Access
from wellframed.settings.rendition import FIRST_DEFAULTS, WHITE, Layout, Rendition
from wellframed.settings.variants import SizeSettings
from wellframed.settings.words import SIZE_WORDS, parse_sizes

__all__ = [
    "DEFAULT_RENDITIONS",
    "FIRST_DEFAULTS",
    "SIZE_WORDS",
    "WHITE",
    "CropSettings",
    "Layout",
    "Limits",
    "Rendition",
    "S3Access",
    "Settings",
    "SizeSettings",
    "parse_sizes",
]
