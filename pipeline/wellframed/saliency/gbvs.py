"""Graph-based visual saliency (Harel, Koch and Perona, 2006): the paper's section 2."""

from typing import Literal

import numpy as np
from pydantic import Field

from wellframed.boxes import Floats, Pixels
from wellframed.saliency import markov
from wellframed.saliency.channels import feature_maps
from wellframed.saliency.maps import blurred, border_fade, map_size, size_of, unit_range
from wellframed.settings import Settings

# The GBVS toolbox's values, as fractions of the map's mean side.
ACTIVATION_SIGMA = 0.15
NORMALISATION_SIGMA = 0.06
BLUR_SIGMA = 0.02  # of the long side

_ROUNDING = 1e-4  # a feature map with less range than this is flat


class GbvsSettings(Settings):
    cells: int = Field(default=24, ge=8, le=64)
    """The map's long side. Time grows with its fourth power."""
    normalisation: Literal["power", "graph"] = "power"
    """Raise each activation to the power 1.5, or run the second Markov chain on it."""
    full_contrast: float = Field(default=0.2, gt=0)
    """A feature map with a smaller range counts for that much less, so noise is not amplified."""
    border: int = Field(default=4, ge=0)
    """The map fades over this many cells at each border."""


def gbvs_map(pixels: Pixels, settings: GbvsSettings | None = None) -> Floats:
    """[H, W, 3] RGB of any size -> a small map from 0 to 1 over the whole photo; zeros if flat."""
    settings = settings or GbvsSettings()
    size = map_size(size_of(pixels), settings.cells)
    side = sum(size) / 2
    features = feature_maps(pixels, size)
    active = markov.activation(unit_range(features), ACTIVATION_SIGMA * side)
    if settings.normalisation == "graph":
        active = markov.normalisation(unit_range(active), NORMALISATION_SIGMA * side)
    else:
        active = active**1.5
    contrast = np.ptp(features, axis=(1, 2))
    weights = np.minimum(contrast / settings.full_contrast, 1) * (contrast > _ROUNDING)
    total = np.tensordot(weights, active, axes=1) * border_fade(size, settings.border)
    return unit_range(blurred(total, BLUR_SIGMA * settings.cells))
