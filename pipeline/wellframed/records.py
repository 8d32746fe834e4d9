"""What passes between the stages. Boxes are in pixels of the upright, full-size photo."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from wellframed.boxes import Box, Floats, Pixels, Size

MIN_CONFIDENCE = 0.4  # a detection is reported from this confidence on
BACK_OF_HEAD = 0.3  # what the back of a head counts for, where a face counts for 1
MARGIN = 0.05  # of a thumbnail's side, around a subject that is shown whole

# The bars at a thumbnail's left, top, right and bottom, as fractions of its width and height.
Bars = tuple[float, ...]


class Flag(StrEnum):
    """Why a crop deserves a look."""

    HEAD_LEFT_OUT = "head_left_out"  # not every prominent head fits the window
    HEAD_TOO_LARGE = "head_too_large"  # a prominent head is larger than the crop
    TEXT_CUT = "text_cut"  # prominent lettering is sliced or left out
    SUBJECT_CUT = "subject_cut"  # an animal's head or the main object is sliced or left out
    LOW_RESOLUTION = "low_resolution"  # the source is too small, so the thumbnail is enlarged
    PADDED = "padded"  # the box does not fill the thumbnail, which has bars
    POSSIBLY_TRUNCATED = "possibly_truncated"  # it ends in zeros: a black floor, or a cut download


class RegionKind(StrEnum):
    """What a region shows."""

    HEAD = "head"  # of a person or a drawn character
    ANIMAL_HEAD = "animal_head"
    TEXT = "text"  # one line of lettering
    OBJECT = "object"  # the main salient object, or a kind that the model was taught, like a logo


class Framing(StrEnum):
    """How close a crop goes."""

    AUTO = "auto"  # the model's choice
    WIDEST = "widest"  # the largest window of the shape; the model only places it
    TIGHT = "tight"  # on the main person or group, else on the salient subject
    AVATAR = "avatar"  # the main person's or animal's head; with neither there, as TIGHT
    WHOLE = "whole"  # the entire subject, centred, with an even margin


class Backdrop(NamedTuple):
    """A plain or transparent ground, and what lies on it."""

    extent: Box  # around all that is not ground
    colour: str  # `#rrggbb`; for a transparent ground, one on which the subject shows
    plain_edges: tuple[bool, ...]  # left, top, right, bottom: where it can be widened with no seam
    is_transparent: bool = False


class Surround(NamedTuple):
    """What lies around a photo's content. An ordinary photograph has neither field."""

    backdrop: Backdrop | None = None
    picture: Box | None = None  # the photograph inside letterbox bars or a plain border


@dataclass(frozen=True)
class View:
    """A photo as a model sees it."""

    pixels: Pixels  # [h, w, 3] sRGB, the whole upright photo scaled to the model's input size
    size: Size  # of the upright, full-size photo
    key: str | None = None  # the photo's key in a table of people's boxes, if one is used
    surround: Surround = Surround()  # noqa: RUF009


@dataclass(frozen=True)
class Target:
    """A wanted crop.

    `size`, the thumbnail's pixels, and `enlarge` limit its zoom. With a free shape `size` gives
    the bounds that the thumbnail fits inside.
    """

    aspect: float | None  # width over height; None leaves the shape to the model
    size: Size | None = None
    framing: Framing = Framing.AUTO
    pad: bool = False  # leave the ratio, flagged PADDED, rather than lose a prominent region
    keep: Box | None = None  # stays in, before any region; PADDED if the ratio cannot hold it
    count: int = 1  # how many distinct crops; all but the best are a decision's `runners_up`
    extend: bool = False  # widen a plain backdrop, flagged PADDED, rather than cut what is on it
    margin: float = MARGIN
    enlarge: float | None = None  # the most; with None, only a photo that is too small is enlarged
    uncropped: bool = False  # all of the photo, even its border

    @classmethod
    def of_size(cls, size: Size) -> "Target":
        return cls(size[0] / size[1], size)

    @property
    def least_size(self) -> tuple[float, float] | None:
        """The fewest pixels of the photo that the thumbnail should be made from."""
        scale = self.enlarge or 1
        return self.size and (self.size[0] / scale, self.size[1] / scale)

    def needs_bars(self, box: Box) -> bool:
        """Whether the box has another ratio, by more than a pixel's rounding on each side."""
        if self.aspect is None:
            return False
        width, height = self.size or (self.aspect, 1)  # whole numbers where there are any
        return abs(box.width * height - box.height * width) > width + height


@dataclass(frozen=True)
class Person:
    box: Box
    head: Box
    confidence: float
    face: float = 1.0  # the probability that the face shows, and not the back of the head
    facing: float = 0.0  # from -1, towards the photo's left, to 1

    @property
    def face_weight(self) -> float:
        """A face counts for more than the back of a head."""
        return BACK_OF_HEAD + (1 - BACK_OF_HEAD) * self.face


@dataclass(frozen=True)
class Subject:
    box: Box
    share: float  # the fraction of the photo's saliency that lies in the box


@dataclass(frozen=True)
class Region:
    """Something that a crop should keep whole."""

    kind: RegionKind
    box: Box
    confidence: float
    weight: float  # its priority in this photo, from 0 to 1


@dataclass(frozen=True)
class Crop:
    box: Box
    score: float  # higher is better; comparable only within one photo and model
    flags: tuple[Flag, ...] = ()
    bars: Bars | None = None  # None if the box is simply centred, and as large as fits


@dataclass(frozen=True)
class Decision:
    """A model's crops for one photo, and what it found there."""

    crops: tuple[Crop, ...]  # one for each target, in the targets' order
    people: tuple[Person, ...]  # main person first
    subjects: tuple[Subject, ...]  # most salient first
    saliency: Floats  # [h, w] from 0 to 1, small, stretched over the whole photo
    heatmap: Floats | None  # the content heatmap, likewise; None if the model has none
    runners_up: tuple[tuple[Crop, ...], ...] = ()  # for each target, the next best distinct crops
    regions: tuple[Region, ...] = ()  # highest weight first
