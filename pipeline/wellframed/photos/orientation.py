"""The eight EXIF orientations. Boxes go to the stored image, so that only small results turn."""

from typing import NamedTuple

import cv2

from wellframed.boxes import Box, Size
from wellframed.photos.resample import Samples


class Orientation(NamedTuple):
    """What makes stored pixels upright, in this order."""

    transpose: bool
    mirror: bool  # left to right
    flip: bool  # top to bottom

    @classmethod
    def of_tag(cls, value: object) -> "Orientation":
        """An invalid value counts as none."""
        return cls(value in (5, 6, 7, 8), value in (2, 3, 6, 7), value in (3, 4, 7, 8))

    def turn_size(self, size: Size) -> Size:
        """From stored to upright, or back."""
        return (size[1], size[0]) if self.transpose else size

    def stored_box(self, box: Box, upright: Size) -> Box:
        x1, x2 = (upright[0] - box[2], upright[0] - box[0]) if self.mirror else box[::2]
        y1, y2 = (upright[1] - box[3], upright[1] - box[1]) if self.flip else box[1::2]
        return Box(y1, x1, y2, x2) if self.transpose else Box(x1, y1, x2, y2)

    def upright(self, pixels: Samples) -> Samples:
        turned = cv2.transpose(pixels) if self.transpose else pixels
        turned = cv2.flip(turned, 1) if self.mirror else turned
        return cv2.flip(turned, 0) if self.flip else turned
