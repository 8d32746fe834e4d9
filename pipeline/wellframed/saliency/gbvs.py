"""Graph-based visual saliency (Harel, Koch and Perona, 2006): the paper's section 2."""

from typing import Literal

import numpy as np
from pydantic import Field

from wellframed.boxes import Floats, Pixels
from wellframed.saliency import markov
from wellframed.saliency.channels import feature_maps
from wellframed.saliency.maps import blurred, border_fade, map_size, size_of, unit_range
from wellframed.settings import Settings


class GbvsSettings(Settings):
    cells: int = Field(default=32, ge=8, le=64)
    """The map's long side. Time grows with its fourth power."""
    normalisation: Literal["power", "graph"] = "power"
    """Raise each activation to the power 1.5, or run the second Markov chain on it."""


def gbvs_map(pixels: Pixels, settings: GbvsSettings | None = None) -> Floats:
    """[H, W, 3] RGB of any size -> a small map from 0 to 1 over the whole photo; zeros if flat."""
    settings = settings or GbvsSettings()
    size = map_size(size_of(pixels), settings.cells)
    side = sum(size) / 2
    features = feature_maps(pixels, size)
    features = unit_range(features) * (np.ptp(features, axis=(1, 2), keepdims=True) > 1e-3)
    active = markov.activation(features, 0.15 * side)
    if settings.normalisation == "graph":
        active = markov.normalisation(unit_range(active), 0.06 * side)
    else:
        active = active**1.5
    total = active.sum(axis=0) * border_fade(size, 4)
    return unit_range(blurred(total, 0.02 * settings.cells))
