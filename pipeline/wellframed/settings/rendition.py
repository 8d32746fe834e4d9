"""One output size, and how a crop is laid out in it."""

import re
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, field_validator, model_validator

from wellframed.boxes import Box, Size, frame, to_box
from wellframed.records import MARGIN, Backdrop, Bars, Framing, Target
from wellframed.settings.base import Settings

Format = Literal["jpeg", "webp", "avif", "png"]
CROP_FIELDS = {"framing", "pad", "shape", "margin", "enlarge"}  # a variant has its base's
# The defaults of version 0.1. Its catalogues remember them, and its digests leave them out.
FIRST_DEFAULTS = {"pad": "none", "background": "#ffffff"}
WHITE = "#ffffff"
_LONGEST_SIDE = 16_000


def format_as_typed(name: Any) -> Any:
    return name.lower().replace("jpg", "jpeg") if isinstance(name, str) else name


class Layout(NamedTuple):
    size: Size  # of the thumbnail
    picture: Box  # where in it the crop lies; the rest is bars

    @property
    def has_bars(self) -> bool:
        return self.picture != (0, 0, *self.size)


class Rendition(Settings):
    """One output size."""

    width: int = Field(ge=1, le=_LONGEST_SIDE)
    """In pixels."""
    height: Annotated[int, Field(ge=1, le=_LONGEST_SIDE)] | Literal["auto"] = "auto"
    """In pixels. With `auto` the photo is scaled to the width, uncropped and never enlarged."""
    format: Format = "jpeg"
    """The thumbnail's file format."""
    quality: int = Field(default=85, ge=1, le=100)
    """Encoder quality; PNG ignores it."""
    background: str = Field(default="auto", pattern=r"^(#[0-9a-fA-F]{6}|auto)$")
    """The colour of plain bars, and under transparent pixels in JPEG; `auto` suits the photo."""
    framing: Literal["auto", "widest", "tight", "avatar", "whole"] = "auto"
    """The model's choice, the widest window, close on the subject or its head, or all of it."""
    pad: Literal["auto", "none", "plain", "blur"] = "auto"
    """`auto` widens a plain backdrop. `plain` and `blur` also add bars to a photograph."""
    shape: Literal["fixed", "free"] = "fixed"
    """If `free`, the model picks the ratio, and the width and height are bounds."""
    margin: float = Field(default=MARGIN, ge=0, le=0.4)
    """Around a whole subject, as a fraction of the thumbnail's side."""
    enlarge: Annotated[float, Field(ge=1, le=100)] | Literal["auto"] = "auto"
    """The most that the photo is enlarged; 1 is never. `auto` always fills the size."""

    @model_validator(mode="before")
    @classmethod
    def _no_height_is_auto(cls, values: Any) -> Any:
        """It counts as named, so that it replaces a height that DEST remembers."""
        return {"height": "auto", **values} if isinstance(values, dict) else values

    @field_validator("margin", mode="before")
    @classmethod
    def _margin_in_per_cent(cls, margin: Any) -> Any:
        per_cent = isinstance(margin, str) and re.fullmatch(r"\s*(\d+\.?\d*)\s*%\s*", margin)
        return float(per_cent[1]) / 100 if per_cent else margin

    @field_validator("enlarge", mode="before")
    @classmethod
    def _enlarge_as_a_switch(cls, enlarge: Any) -> Any:
        if enlarge is False or enlarge == "never":
            return 1.0
        return "auto" if enlarge is True else enlarge

    @field_validator("format", mode="before")
    @classmethod
    def _format_as_typed(cls, name: Any) -> Any:
        return format_as_typed(name)

    @field_validator("pad", mode="before")
    @classmethod
    def _pad_as_a_switch(cls, pad: Any) -> Any:
        return ("plain" if pad else "none") if isinstance(pad, bool) else pad

    @field_validator("framing", "pad", "shape", "enlarge", mode="before")
    @classmethod
    def _word_as_typed(cls, word: Any) -> Any:
        return word.strip().lower() if isinstance(word, str) else word

    @property
    def is_width_only(self) -> bool:
        return self.height == "auto"

    @property
    def size(self) -> Size:
        """The thumbnail's pixels, or the bounds that it fits inside."""
        return self.width, _LONGEST_SIDE if self.height == "auto" else self.height

    @property
    def decode_size(self) -> Size:
        """The fewest pixels that the photo should be decoded at."""
        return (self.width, 1) if self.is_width_only else self.size

    @property
    def target(self) -> Target:
        if self.is_width_only:
            return Target(None, None, Framing.WIDEST, uncropped=True)
        width, height = self.size
        return Target(
            None if self.shape == "free" else width / height,
            self.size,
            Framing(self.framing),
            pad=self.pad in ("plain", "blur") or (self.pad, self.framing) == ("auto", "whole"),
            extend=self.pad != "none",
            margin=self.margin,
            enlarge=None if self.enlarge == "auto" else self.enlarge,
        )

    @property
    def target_name(self) -> str:
        """All that bears on the choice of a crop, like `1200x400:tight:pad`."""
        if self.is_width_only:
            return f"{self.width}w"
        words = {
            "free": self.shape == "free",
            self.framing: self.framing != "auto",
            "pad": self.pad in ("plain", "blur"),
            "autopad": self.pad == "auto",
            f"margin={100 * self.margin:g}%": self.margin != MARGIN,
            f"enlarge={self.enlarge}": self.enlarge != "auto",
        }
        return ":".join([f"{self.width}x{self.height}", *filter(words.get, words)])

    def digested(self) -> dict[str, Any]:
        """Without the fields at their first defaults, so that an upgrade renders nothing again."""
        first = {name: field.default for name, field in Rendition.model_fields.items()}
        first |= FIRST_DEFAULTS
        return {name: value for name, value in self.model_dump().items() if value != first[name]}

    def scaled(self, scale: float) -> "Rendition":
        sides = {"width": self.width, "height": self.height}
        scaled = {name: max(round(n * scale), 1) for name, n in sides.items() if isinstance(n, int)}
        if max(scaled.values()) > _LONGEST_SIDE:
            raise ValueError(f"a scale of {scale:g} makes a side longer than {_LONGEST_SIDE:,}")
        return self.model_copy(update=scaled)

    def has_ratio_of(self, other: "Rendition") -> bool:
        if self.is_width_only or other.is_width_only:
            return self.is_width_only == other.is_width_only
        return not Target.of_size(other.size).needs_bars(Box(0, 0, *self.size))

    def pads(self, box: Box) -> bool:
        """Whether the box has another ratio."""
        return self.target.needs_bars(box)

    def layout(self, box: Box, bars: Bars | None = None) -> Layout:
        """How the box is shown in a thumbnail of this size."""
        is_free = self.shape == "free" or self.is_width_only
        left, top, right, bottom = bars or (0, 0, 0, 0)
        padded = box.width / (1 - left - right), box.height / (1 - top - bottom)
        scale = min(self.size[0] / padded[0], self.size[1] / padded[1])
        limit = 1 if self.is_width_only else scale if self.enlarge == "auto" else self.enlarge
        shrink = min(limit / scale, 1)
        size = _scaled(padded, shrink * scale) if is_free else _scaled(self.size, shrink)
        if bars is None and not self.pads(box):
            return Layout(size, Box(0, 0, *size))
        if bars is None:
            width, height = map(min, _scaled(padded, shrink * scale), size)
            x, y = (size[0] - width) // 2, (size[1] - height) // 2
            return Layout(size, Box(x, y, x + width, y + height))
        return Layout(size, to_box(frame(size) * (left, top, 1 - right, 1 - bottom), size))

    def background_for(self, backdrop: Backdrop | None, layout: Layout) -> str | None:
        """The colour of the bars and under transparency. None if no such colour shows."""
        named = None if self.background == "auto" else self.background.lower()
        if backdrop and backdrop.is_transparent:
            return named or backdrop.colour
        if not layout.has_bars or self.pad == "blur":
            return None
        if backdrop and (self.pad == "auto" or not named):
            return backdrop.colour
        return named or WHITE


def _scaled(sides: tuple[float, float], scale: float) -> Size:
    return max(round(sides[0] * scale), 1), max(round(sides[1] * scale), 1)
