"""One override, and what it makes of a rendition. The pixel process imports it, so no Arrow."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from wellframed.boxes import Box, Size, to_box
from wellframed.settings import Rendition


class Action(StrEnum):
    BOX = "box"  # this very crop; where it has another ratio, a region to keep
    KEEP = "keep"  # a region that must stay in
    WHOLE = "whole"  # don't crop
    REMOVE = "remove"  # only in a table to import: back to the model


class Override(NamedTuple):
    action: Action
    box: Box | None = None

    @classmethod
    def parse(cls, text: str) -> "Override":
        """From the manifest's words, like `box 0,10,640,370` or `whole`."""
        action, _, corners = text.partition(" ")
        return cls(Action(action), Box(*map(int, corners.split(","))) if corners else None)

    def __str__(self) -> str:
        return f"{self.action} {','.join(map(str, self.box))}" if self.box else str(self.action)

    def region(self, size: Size) -> Box:
        """What has to stay in, in a photo of this size."""
        return to_box(np.array(self.box, float), size) if self.box else Box(0, 0, *size)

    def fixes(self, rendition: Rendition, size: Size) -> bool:
        """Whether the region is itself the crop, which leaves the model no choice."""
        if self.action is Action.BOX:
            return not (rendition.is_width_only or rendition.pads(self.region(size)))
        return self.action is Action.WHOLE
