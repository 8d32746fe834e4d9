"""One output size, and the words that name one on the command line."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import Field, field_validator

from wellframed.boxes import Box, Size
from wellframed.errors import WellframedError
from wellframed.records import Framing, Target
from wellframed.settings.base import Settings

Format = Literal["jpeg", "webp", "avif", "png"]
CROP_FIELDS = {"framing", "pad", "shape"}  # a variant takes these from its base
_LONGEST_SIDE = 16_000

_SIZE = re.compile(r"(\d{1,9})\s*(?:px)?\s*[x*\N{MULTIPLICATION SIGN}]\s*(\d{1,9})\s*(?:px)?")
# What may follow a size, as in `hero=1200x400:tight:blur`.
SIZE_WORDS = {
    **{str(framing): ("framing", str(framing)) for framing in Framing},
    **{"pad": ("pad", "plain"), "blur": ("pad", "blur"), "nopad": ("pad", "none")},
    **{shape: ("shape", shape) for shape in ("free", "fixed")},
}


def format_as_typed(name: Any) -> Any:
    return name.lower().replace("jpg", "jpeg") if isinstance(name, str) else name


class Rendition(Settings):
    """One output size."""

    width: int = Field(ge=1, le=_LONGEST_SIDE)
    """In pixels."""
    height: int = Field(ge=1, le=_LONGEST_SIDE)
    """In pixels."""
    format: Format = "jpeg"
    """The thumbnail's file format."""
    quality: int = Field(default=85, ge=1, le=100)
    """Encoder quality; PNG ignores it."""
    background: str = Field(default="#ffffff", pattern=r"^#[0-9a-fA-F]{6}$")
    """The colour of plain bars, and under transparent pixels in JPEG."""
    framing: Literal["auto", "widest", "tight", "avatar"] = "auto"
    """The model's choice, the widest window, tight on the subject, or head and shoulders."""
    pad: Literal["none", "plain", "blur"] = "none"
    """The bars to add, instead of a crop that would lose a prominent head."""
    shape: Literal["fixed", "free"] = "fixed"
    """If `free`, the model picks the ratio, and the width and height are bounds."""

    @field_validator("format", mode="before")
    @classmethod
    def _format_as_typed(cls, name: Any) -> Any:
        return format_as_typed(name)

    @field_validator("pad", mode="before")
    @classmethod
    def _pad_as_a_switch(cls, pad: Any) -> Any:
        return ("plain" if pad else "none") if isinstance(pad, bool) else pad

    @field_validator("framing", "pad", "shape", mode="before")
    @classmethod
    def _word_as_typed(cls, word: Any) -> Any:
        return word.strip().lower() if isinstance(word, str) else word

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def target(self) -> Target:
        aspect = None if self.shape == "free" else self.width / self.height
        return Target(aspect, self.size, Framing(self.framing), pad=self.pad != "none")

    @property
    def target_name(self) -> str:
        """All that bears on the choice of a crop, like `1200x400:tight:pad`."""
        words = {
            "free": self.shape == "free",
            self.framing: self.framing != "auto",
            "pad": self.pad != "none",
        }
        return ":".join([f"{self.width}x{self.height}", *filter(words.get, words)])

    def scaled(self, scale: float) -> "Rendition":
        width, height = (max(round(side * scale), 1) for side in self.size)
        if max(width, height) > _LONGEST_SIDE:
            raise ValueError(f"a scale of {scale:g} makes a side longer than {_LONGEST_SIDE:,}")
        return self.model_copy(update={"width": width, "height": height})

    def has_ratio_of(self, other: "Rendition") -> bool:
        return not Target.of_size(other.size).needs_bars(Box(0, 0, *self.size))

    def pads(self, box: Box) -> bool:
        return self.target.needs_bars(box)

    def picture_size(self, box: Box) -> Size:
        """The pixels that the box is scaled to."""
        if self.shape == "fixed" and not self.pads(box):
            return self.size
        scale = min(self.width / box.width, self.height / box.height)
        return max(round(box.width * scale), 1), max(round(box.height * scale), 1)

    def thumbnail_size(self, box: Box) -> Size:
        """The picture with its bars."""
        return self.size if self.shape == "fixed" else self.picture_size(box)


def parse_sizes(texts: Iterable[str] | str) -> dict[str, dict[str, int | str]]:
    """Renditions from words like `wide=640x360:tight`. A bare `640x360` is its own name."""
    renditions: dict[str, dict[str, int | str]] = {}
    for text in [texts] if isinstance(texts, str) else texts:
        for part in text.split(","):
            name, _, size = unicodedata.normalize("NFKC", part).rpartition("=")
            size, *words = (word.strip() for word in size.lower().split(":"))
            match = _SIZE.fullmatch(size)
            if not match:
                raise WellframedError(f"the size {text!r} should be NAME=WxH, like wide=640x360")
            fields = {"width": int(match[1]), "height": int(match[2]), **_fields(words, text)}
            name = name.strip() or f"{fields['width']}x{fields['height']}"
            if renditions.setdefault(name, fields) != fields:
                raise WellframedError(f"two different sizes are named {name!r}")
    return renditions


def _fields(words: Iterable[str], text: str) -> dict[str, int | str]:
    fields: dict[str, int | str] = {}
    for word in words:
        if word not in SIZE_WORDS:
            raise WellframedError(
                f"the size {text!r} has {word!r}, which is none of {', '.join(SIZE_WORDS)}"
            )
        name, value = SIZE_WORDS[word]
        if fields.setdefault(name, value) != value:
            raise WellframedError(f"the size {text!r} sets its {name} twice")
    return fields
