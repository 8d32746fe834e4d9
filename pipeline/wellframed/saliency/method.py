"""The paper's steps joined: from pixels to the searched map, and from that to subjects."""

import numpy as np
from pydantic import Field

from wellframed.boxes import Floats, Pixels, Size, frame, to_box
from wellframed.records import Subject
from wellframed.saliency.gbvs import GbvsSettings, gbvs_map
from wellframed.saliency.maps import map_size, resized, size_of, unit_range
from wellframed.saliency.refine import RefineSettings, refine
from wellframed.saliency.search import SearchSettings, extract
from wellframed.settings import Settings


class SaliencySettings(Settings):
    gbvs: GbvsSettings = GbvsSettings()
    """The saliency map."""
    cells: int = Field(default=96, ge=16, le=384)
    """The long side of the map that is refined and searched."""
    refine: RefineSettings | None = RefineSettings()
    """The three filters; None leaves them out."""
    search: SearchSettings = SearchSettings()
    """Subject extraction."""
    thumbnail_share: float = Field(default=0.5, gt=0, le=1)
    """A crop grows until it holds this fraction of the saliency."""


def saliency_map(pixels: Pixels, settings: SaliencySettings) -> Floats:
    """[H, W, 3] RGB -> the map that is searched, from 0 to 1; zeros for a flat photo."""
    coarse = gbvs_map(pixels, settings.gbvs)
    saliency = unit_range(np.maximum(resized(coarse, map_size(size_of(pixels), settings.cells)), 0))
    return refine(saliency, pixels, settings.refine) if settings.refine else saliency


def find_subjects(saliency: Floats, size: Size, settings: SaliencySettings) -> tuple[Subject, ...]:
    """The map's subjects in pixels of a photo of this size, most salient first."""
    scale = frame(size) / frame(size_of(saliency))
    return tuple(
        Subject(to_box(np.array(box) * scale, size), fraction)
        for box, fraction in extract(
            saliency, settings.search, filtered=settings.refine is not None
        )
    )
