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
    colour = np.array(ground.colour)
    strong = _differs(pixels, colour, DISTINCT)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    level = cv2.cvtColor(colour.astype(np.uint8)[None, None], cv2.COLOR_RGB2GRAY)[0].astype(int)
    smooth = cv2.blur(grey, (SMOOTHING, SMOOTHING))
    # The smoothed picture says whether something is there, and the sharp one where it ends.
    faint = _differs(smooth, level, ground.tolerance) & _differs(grey, level, ground.tolerance)
    faint |= _differs(pixels, colour, HUE_BLEED + round(3 * ground.noise))
    if is_lossy:
        rings: Image = cv2.dilate(strong, np.ones((2 * RINGING - 1,) * 2, np.uint8))
        shade = ground.tolerance + RIPPLE
        faint &= ~rings | (_differs(smooth, level, shade) & _differs(grey, level, 2 * shade))
    mask: Pixels = strong | (faint & FAINT)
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


def _differs(image: Image, colour: Image, levels: int) -> Image:
    lowest, highest = ((colour + offset).astype(float) for offset in (-levels, levels))
    return cv2.bitwise_not(cv2.inRange(image, lowest, highest))
