"""What lies around a picture, from its pixels: a plain or transparent backdrop, or a border.

`edges.may_be_surrounded` dismisses an ordinary photograph from a few hundred pixels. Only the rest
come to `find_surround`.
"""

from operator import or_

import numpy as np

from wellframed.backdrops.borders import is_graphic, picture_within, within_hairline
from wellframed.backdrops.edges import WHITE, faint_edges, ground_of, may_be_surrounded, plain_edges
from wellframed.backdrops.extent import extent_of, foreground
from wellframed.backdrops.transparency import contrasting_colour, cut_out
from wellframed.boxes import Box, Pixels, Size, frame, to_box
from wellframed.records import Backdrop, Surround

__all__ = ["find_surround", "may_be_surrounded"]


def find_surround(pixels: Pixels, size: Size, is_lossy: bool) -> Surround:
    """`pixels` are the upright photo in sRGB, at any scale. Boxes are for a photo of `size`."""
    scale = frame(size) / frame((pixels.shape[1], pixels.shape[0]))

    def full_size(box: Box) -> Box:
        return to_box(np.array(box) * scale, size)

    if pixels.shape[2] == 4:
        if (mask := cut_out(pixels)) is None or (extent := extent_of(mask)) is None:
            return Surround()
        # Artwork is often trimmed to its bounds. Only a photograph's subject can be cut off.
        is_drawn = is_graphic(pixels, extent, mask)
        plain = (True,) * 4 if is_drawn else plain_edges(mask)
        colour = contrasting_colour(pixels, extent, is_drawn)
        return Surround(Backdrop(full_size(extent), colour, plain, is_transparent=True))

    if (ground := ground_of(pixels)) is None:
        return Surround()
    mask = foreground(pixels, ground, is_lossy)
    if (extent := extent_of(mask)) is None:
        return Surround()
    if picture := picture_within(pixels, ground, extent):
        return Surround(picture=full_size(picture))
    plain = tuple(map(or_, plain_edges(mask), faint_edges(pixels, ground)))
    # A cover that is scanned tightly has a thin white line around it too, and stays whole.
    is_cover = all(plain) and min(ground.colour) >= WHITE
    if not is_cover and (picture := within_hairline(mask)):
        return Surround(picture=full_size(picture))
    left, top, right, bottom = plain
    if not ((left and right) or (top and bottom)):
        return Surround()
    return Surround(Backdrop(full_size(extent), "#" + bytes(ground.colour).hex(), plain))
