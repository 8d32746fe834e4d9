"""All that a crop run can be told."""

import re
from functools import cached_property
from typing import Literal

from pydantic import Field, field_validator, model_validator

from wellframed.settings.base import Settings
from wellframed.settings.rendition import Rendition
from wellframed.settings.variants import Output, SizeSettings, expand

_MOST_CONDITIONS = 64  # a photo's conditions are the bits of one number
_RENDITION_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}")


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
    "square": SizeSettings(width=320, height=320),
    "wide": SizeSettings(width=640, height=360),
    "tall": SizeSettings(width=480, height=600),
}


class CropSettings(Settings):
    """All that a crop run can be told."""

    renditions: dict[str, SizeSettings] = Field(default=DEFAULT_RENDITIONS, min_length=1)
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
    placeholder: bool = False
    """Whether to give each row a BlurHash, which a page can show while the thumbnail loads."""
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
    """The run exits non-zero when a larger fraction of the photos fails."""
    max_removed_share: float = Field(default=0.2, ge=0, le=1)
    """The run changes nothing when a larger fraction of the photos has gone from SOURCE."""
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
        if len({name.lower() for name in self.outputs}) < len(self.outputs):
            raise ValueError("two size names differ only in case, and would share a folder")
        if len(self.condition_bits) > _MOST_CONDITIONS:
            raise ValueError(f"at most {_MOST_CONDITIONS} sizes can have include, exclude or where")
        return self

    @cached_property
    def _expanded(self) -> dict[str, Output]:
        return expand(self.renditions)

    @cached_property
    def outputs(self) -> dict[str, Rendition]:
        """The sizes and their variants: one for each of a photo's rows, by name."""
        return {name: output.rendition for name, output in self._expanded.items()}

    @cached_property
    def bases(self) -> dict[str, str]:
        return {name: output.base for name, output in self._expanded.items()}

    def crop_of(self, name: str) -> str:
        """The size whose crop this output shows."""
        return self.bases[name]

    @cached_property
    def condition_bits(self) -> dict[str, int]:
        """A bit for each size that only some photos get. A listed photo's `conditions` has them."""
        names = sorted(name for name, size in self.renditions.items() if size.is_conditional)
        return {name: 1 << position for position, name in enumerate(names)}

    def required_bits(self, name: str) -> int:
        """Those that a photo's `conditions` must have for it to get this output."""
        output, bits = self._expanded[name], self.condition_bits
        return bits.get(output.base, 0) | bits.get(output.size, 0)

    def outputs_for(self, conditions: int) -> list[str]:
        return [name for name in self.outputs if not self.required_bits(name) & ~conditions]

    @property
    def thumbnail_cache_control(self) -> str:
        lifetime = "max-age=3600" if self.stable_names else "max-age=31536000, immutable"
        return self.cache_control or lifetime
