"""The settings of a crop run, behind the command line, the config file and the jobs."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from wellframed.boxes import Box, Size
from wellframed.errors import WellframedError
from wellframed.records import Framing, Target

_SIZE = re.compile(r"(\d{1,9})\s*(?:px)?\s*[x*\N{MULTIPLICATION SIGN}]\s*(\d{1,9})\s*(?:px)?")
_RENDITION_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}")
# What may follow a size, as in `hero=1200x400:tight:blur`.
SIZE_WORDS = {
    **{str(framing): ("framing", str(framing)) for framing in Framing},
    **{"pad": ("pad", "plain"), "blur": ("pad", "blur"), "nopad": ("pad", "none")},
    **{shape: ("shape", shape) for shape in ("free", "fixed")},
}


class Settings(BaseModel):
    """Base of all settings: frozen, and an unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True
    )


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
        return name.lower().replace("jpg", "jpeg") if isinstance(name, str) else name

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


class Limits(Settings):
    """Photos past the first two are refused before any decoding; the job enforces the others."""

    max_pixels: int = Field(default=260_000_000, ge=1)
    """Width times height, read from the header."""
    max_bytes: int = Field(default=512 * 2**20, ge=1)
    """File size, read from the listing."""
    max_seconds: float = Field(default=120.0, gt=0, le=86_400)
    """How long one photo's decoding and rendering may take."""
    max_memory_mb: int = Field(default=4096, ge=512, le=2**20)
    """How much memory each worker's decoding process may take, on Linux."""


class S3Access(Settings):
    """How to reach a bucket. Credentials come from its cloud's own chain, never from here."""

    endpoint: str | None = None
    """The server's URL, in place of AWS_ENDPOINT_URL; on Azure, the storage account's."""
    profile: str | None = None
    """A profile of the AWS config and credentials files, in place of AWS_PROFILE."""
    region: str | None = None
    """In place of AWS_DEFAULT_REGION."""
    anonymous: bool = False
    """Send no credentials, for a public bucket."""
    requester_pays: bool = False
    """Agree to pay for the requests to a requester-pays S3 bucket."""
    timeout_seconds: float = Field(default=20, gt=0, le=3600)
    """How long one request may stay silent."""
    retry_seconds: float = Field(default=60, ge=0, le=3600)
    """How long a transient fault is retried."""

    @field_validator("endpoint")
    @classmethod
    def _holds_no_secret(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[^@?#\s/][^@?#\s]*", url):
            raise ValueError("should be like https://host:port, with no password or query")
        return url


class ListColumns(Settings):
    """The columns of a SOURCE that is a CSV or Parquet list. Case does not matter."""

    path: str = "path"
    """Each photo's path or s3:// address."""
    id: str = "id"
    """Your own identifier, copied to the manifest."""
    version: str = "version"
    """Any value that changes when the photo does. It saves one request a photo."""


DEFAULT_RENDITIONS = {
    "square": Rendition(width=320, height=320),
    "wide": Rendition(width=640, height=360),
    "tall": Rendition(width=480, height=600),
}


class CropSettings(Settings):
    """All that a crop run can be told."""

    renditions: dict[str, Rendition] = Field(default=DEFAULT_RENDITIONS, min_length=1)
    """The output sizes, by name."""
    model: str = Field(default="default", min_length=1)
    """`default`, `gbvs` or a trained model's folder."""
    people: str = Field(default="model", min_length=1)
    """Where people come from: `model`, a Hugging Face object detector, or a table of boxes."""
    device: Literal["auto", "cpu", "gpu"] = "auto"
    """Where the model runs; `auto` takes GPUs where the cluster has them and torch."""
    workers: int | None = Field(default=None, ge=1)
    """How many CPU workers to run; by default one for each of the cluster's CPUs at the start."""
    render: bool = True
    """Whether to write thumbnails as well as the manifest."""
    maps: bool = False
    """Whether to write each photo's saliency map and heatmap."""
    limit: int | None = Field(default=None, ge=1)
    """Try only this many photos."""
    limits: Limits = Limits()
    """Photos past these get an error row."""
    stable_names: bool = False
    """Leave the digest out of thumbnails' names, so that a new one replaces the old."""
    cache_control: str | None = Field(default=None, pattern=r"^[ -~]+$")
    """Thumbnails' Cache-Control on S3. By default a year, or an hour with stable names."""
    keep_days: float = Field(default=30, ge=0, le=36_500)
    """How long earlier manifests and superseded thumbnails are kept."""
    max_error_share: float = Field(default=0.05, ge=0, le=1)
    """The run exits non-zero when a larger share of the photos fails."""
    max_removed_share: float = Field(default=0.2, ge=0, le=1)
    """The run changes nothing when a larger share of the photos has gone from SOURCE."""
    max_removed_photos: int = Field(default=10_000, ge=0)
    """The run changes nothing when more photos than this have gone from SOURCE."""
    source: S3Access = S3Access()
    """How to reach SOURCE."""
    dest: S3Access = S3Access()
    """How to reach DEST."""
    columns: ListColumns = ListColumns()
    """Where SOURCE is a list, its columns."""
    include: tuple[str, ...] = ()
    """Glob patterns of keys. If there are any, only the photos that match one are cropped."""
    exclude: tuple[str, ...] = ()
    """Glob patterns of keys that are never cropped."""

    @model_validator(mode="after")
    def _names_suit_folders(self) -> "CropSettings":
        for name in self.renditions:
            if not _RENDITION_NAME.fullmatch(name):
                raise ValueError(
                    f"the size name {name!r} becomes a folder: use up to 64 of A-Z a-z 0-9 _ . @ -"
                    " and start with a letter or digit"
                )
        if len({name.lower() for name in self.renditions}) < len(self.renditions):
            raise ValueError("two size names differ only in case, and would share a folder")
        return self

    @property
    def thumbnail_cache_control(self) -> str:
        lifetime = "max-age=3600" if self.stable_names else "max-age=31536000, immutable"
        return self.cache_control or lifetime


def parse_sizes(texts: Iterable[str]) -> dict[str, dict[str, int | str]]:
    """Renditions from words like `wide=640x360:tight`. A bare `640x360` is its own name."""
    renditions: dict[str, dict[str, int | str]] = {}
    for text in texts:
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
