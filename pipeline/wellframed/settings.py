"""The settings of a crop run, behind the command line, the config file and the jobs."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from wellframed.boxes import Size


class Settings(BaseModel):
    """Base of all settings: frozen, and an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Rendition(Settings):
    """One output size."""

    width: int = Field(ge=1, le=16_000)
    """In pixels."""
    height: int = Field(ge=1, le=16_000)
    """In pixels."""
    format: Literal["jpeg", "webp", "avif", "png"] = "jpeg"
    """The thumbnail's file format."""
    quality: int = Field(default=85, ge=1, le=100)
    """Encoder quality; PNG ignores it."""
    background: str = Field(default="#ffffff", pattern=r"^#[0-9a-fA-F]{6}$")
    """The colour under transparent pixels in JPEG."""

    @property
    def size(self) -> Size:
        return self.width, self.height


class Limits(Settings):
    """Photos past these are refused before any decoding."""

    max_pixels: int = Field(default=260_000_000, ge=1)
    """Width times height, read from the header."""
    max_bytes: int = Field(default=512 * 2**20, ge=1)
    """File size, read from the listing."""
