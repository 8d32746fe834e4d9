"""The eight EXIF orientations. Boxes go to the stored image, so that only small results turn."""

from typing import NamedTuple

import cv2
import numpy as np

from wellframed.boxes import Box, Pixels, Size


class Orientation(NamedTuple):
    """What makes stored pixels upright, in this order."""

    transpose: bool = False
    mirror: bool = False  # left to right
    flip: bool = False  # top to bottom

    @classmethod
    def of_tag(cls, value: object) -> "Orientation":
        """An invalid value counts as none."""
        return cls(value in (5, 6, 7, 8), value in (2, 3, 6, 7), value in (3, 4, 7, 8))

    def turn_size(self, size: Size) -> Size:
        """From stored to upright, or back."""
        return (size[1], size[0]) if self.transpose else size

    def stored_box(self, box: Box, upright: Size) -> Box:
        x1, y1, x2, y2 = box
        if self.mirror:
            x1, x2 = upright[0] - x2, upright[0] - x1
        if self.flip:
            y1, y2 = upright[1] - y2, upright[1] - y1
        return Box(y1, x1, y2, x2) if self.transpose else Box(x1, y1, x2, y2)

    def upright(self, pixels: Pixels) -> Pixels:
        turned = cv2.transpose(pixels) if self.transpose else pixels
        if self.mirror:
            turned = cv2.flip(turned, 1)
        if self.flip:
            turned = cv2.flip(turned, 0)
        return np.asarray(turned, np.uint8)
