"""The three filters that turn a saliency map into one spot per subject: the paper's section 3.1."""

import cv2
import numpy as np
from pydantic import Field

from wellframed.boxes import Floats, Pixels, Size
from wellframed.saliency.maps import blurred, resized, size_of, unit_range
from wellframed.settings import Settings

CONTOUR_BONUS = 0.3
POWER = 4


class RefineSettings(Settings):
    weight: float = Field(default=0.5, gt=0)
    """Saliency above the map's median is scaled by this before the contours are added."""
    contour: float = Field(default=0.12, gt=0)
    """A contour is a step of at least this much, where black to white is 1."""
    ceiling: float = Field(default=0.44, gt=0)
    """Saliency plus contours is clipped here and rescaled, so that faint subjects count too."""
    floor: float = Field(default=0.26, ge=0, lt=1)
    """After the fourth power, values below this become 0."""
    blur: float = Field(default=0.5, gt=0)
    """The Gaussian's sigma, in cells."""


def refine(saliency: Floats, pixels: Pixels, settings: RefineSettings) -> Floats:
    """[h, w] from 0 to 1 and the photo's RGB -> [h, w] from 0 to 1."""
    outlined = add_contours(saliency, pixels, settings)
    return unit_range(blurred(sharpen(outlined, settings.floor), settings.blur))


def add_contours(saliency: Floats, pixels: Pixels, settings: RefineSettings) -> Floats:
    """The first filter. The median stands for the background, whose contours should not count."""
    raised = settings.weight * (saliency - np.median(saliency))
    raised += CONTOUR_BONUS * contours(pixels, size_of(saliency), settings.contour)
    return np.clip(raised / settings.ceiling, 0, 1)


def sharpen(saliency: Floats, floor: float) -> Floats:
    """The second filter."""
    powered = saliency**POWER
    return np.where(powered < floor, 0, powered)


def contours(pixels: Pixels, size: Size, least_step: float) -> Floats:
    """[h, w]: 1 where the Sobel gradient of red, green or blue marks a contour, otherwise 0."""
    rgb = resized(pixels.astype(np.float32), size)
    across, down = (
        np.asarray(cv2.Sobel(rgb, -1, dx, 1 - dx, scale=1 / (4 * 255)), dtype=np.float32)
        for dx in (1, 0)
    )
    steps: Floats = (across**2 + down**2).max(axis=2)
    return (steps >= least_step**2).astype(np.float32)
