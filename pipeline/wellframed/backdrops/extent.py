"""Which pixels are not the ground's, down to soft shadows and white items on white."""

import cv2
import numpy as np

from wellframed.backdrops.edges import Ground, Image
from wellframed.boxes import Box, Pixels, hull

DISTINCT = 40  # levels: more than a lossy format's ringing
HUE_BLEED = 14  # levels by which subsampled chroma tints the ground beside a strong colour
SMOOTHING = 5  # pixels; ringing and noise cancel over so many
RINGING = 16  # pixels: a JPEG block, which is as far as ringing spreads from an edge
RIPPLE = 3  # levels that it adds to the smoothed ground there
FAINT, STRONG = 1, 255  # in the mask
SPECK = 0.004  # of the long side: anything smaller that lies alone is dust
ALONE = 0.15  # of the subject's long side; a full stop lies closer


def foreground(pixels: Pixels, ground: Ground, is_lossy: bool) -> Pixels:
    """A mask that is 0 on the ground, and otherwise FAINT or STRONG."""
    red, green, blue = map(_distance, cv2.split(pixels), ground.colour)
    contrast = cv2.max(cv2.max(red, green), blue)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    level = int(cv2.cvtColor(np.array([[ground.colour]], np.uint8), cv2.COLOR_RGB2GRAY)[0, 0])
    sharp, smooth = (_distance(one, level) for one in (grey, cv2.blur(grey, (SMOOTHING,) * 2)))
    strong = (contrast > DISTINCT).view(np.uint8)
    # The smoothed picture says whether something is there, and the sharp one where it ends.
    faint = (smooth > ground.tolerance) & (sharp > ground.tolerance)
    faint |= contrast > HUE_BLEED + round(3 * ground.noise)
    if is_lossy:
        rings = cv2.dilate(strong, np.ones((2 * RINGING - 1,) * 2, np.uint8))
        shade = ground.tolerance + RIPPLE
        faint &= (rings == 0) | ((smooth > shade) & (sharp > 2 * shade))
    mask: Pixels = strong * np.uint8(STRONG) | faint.view(np.uint8)
    return mask


def extent_of(mask: Pixels) -> Box | None:
    """The box around the mask, less its dust and its ringing. None if that leaves nothing."""
    found = []
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        if max(width, height) > RINGING or mask[y : y + height, x : x + width].max() == STRONG:
            found.append((x, y, x + width, y + height))
    parts = np.array(found).reshape(-1, 4)
    is_large = (parts[:, 2:] - parts[:, :2]).max(1) > SPECK * max(mask.shape)
    if not is_large.any():
        return None
    main = hull(parts[is_large])
    apart = np.maximum(main[:2] - parts[:, 2:], parts[:, :2] - main[2:]).max(1)
    return Box(*hull(parts[apart <= ALONE * (main[2:] - main[:2]).max()]).tolist())


def _distance(channel: Image, level: int) -> Image:
    return cv2.absdiff(channel, np.array([float(level)]))
