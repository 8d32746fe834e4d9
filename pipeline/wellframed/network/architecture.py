"""The shape of a network. A model folder stores it as settings.json."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from wellframed.boxes import Size
from wellframed.settings import Settings

FINEST_STRIDE, COARSEST_STRIDE = 8, 32
DINOV2 = "dinov2"
STANDARD_KINDS = ("text", "animal_head")
MAX_VIEW_ASPECT = 4.0  # a longer panorama is squeezed to this ratio


class ScorerSettings(Settings):
    """The scorer of Zhang et al. 2022. The defaults are the light version that we ship."""

    channels: int = Field(default=16, ge=2)
    """C, the width of the basic map M."""
    fusion_channels: int | None = Field(default=None, ge=1)
    """Width at which the trunk's three maps are summed before they become M; C if unset."""
    normalise: bool = True
    """Bring the trunk's maps to one scale first, as a light trunk needs. Not in the paper."""
    cues: bool = True
    """Add what the model's own people and subject heads see to M. Not in the paper."""
    partitions: Literal[0, 1, 2, 9] = 9
    """K, the number of regions that the main person divides the photo into; 0 keeps M."""
    human_feature: bool = True
    """Condition the partitions on the person's own feature."""
    residual: bool = True
    """Add M to the transformed partitions."""
    region: bool = True
    """Use the RoI and RoD feature."""
    roi_bins: int = Field(default=10, ge=1)
    """Side of the grid pooled from a crop."""
    roi_margin: float = Field(default=0.125, ge=0)
    """How far that grid reaches past the crop, to see what an edge cuts. 0 in the paper."""
    rod_bins: int = Field(default=6, ge=1)
    """Side of the grid pooled from what the crop discards."""
    geometry: bool = True
    """Give the region feature the crop's coordinates and the person's in it. Not in the paper."""
    content: Literal["graph", "conv", "mask", "none"] = "graph"
    """How the content heatmap is predicted. With `mask` E^g sees the crop alone."""
    heatmap_side: int = Field(default=16, ge=4, multiple_of=4)
    """Side of the content heatmap."""
    heatmap_prior: bool = True
    """Learn a bias for each place in the heatmap. Not in the paper."""
    encoder_channels: tuple[int, int] = (4, 8)
    """Widths of E^g's two convolutions."""
    hidden: int = Field(default=128, ge=1)
    """Width of the region feature's first layer."""
    features: int = Field(default=64, ge=1)
    """Length of the region feature, and of the content feature."""
    dropout: float = Field(default=0.2, ge=0, lt=1)
    """On the trunk's channels and the region feature's first layer, in training."""

    @property
    def predicts_heatmap(self) -> bool:
        return self.content in ("graph", "conv")

    @model_validator(mode="after")
    def _has_a_feature(self) -> Self:
        if not self.region and self.content == "none":
            raise ValueError("the scorer needs the region feature or the content feature")
        return self


class Architecture(Settings):
    trunk: str = Field(default="mobilenetv3_large_100.ra_in1k", pattern=r"^\w+(\.\w+)?$")
    """A timm model with maps at strides 8, 16 and 32 and ImageNet's normalisation, or `dinov2`."""
    view_side: int = Field(default=264, ge=64, le=2048)
    """The size at which the network sees a photo, in the photo's own ratio."""
    view_rule: Literal["area", "short_side"] = "area"
    """Whether the view has about `view_side` squared pixels, or that short side."""
    has_finder: bool = True
    """Has people and subject heads of its own; otherwise it borrows the default model's."""
    decoder_channels: int = Field(default=64, ge=4, multiple_of=4)
    """Width of the decoder under those heads."""
    region_kinds: tuple[str, ...] = ()
    """The kinds of region that it detects beside people: `text`, `animal_head`, then users' own."""
    region_blocks: int = Field(default=0, ge=0)
    """Residual blocks at stride 8 in each region head. They tell small faces apart."""
    scorer: ScorerSettings = ScorerSettings()
    overlap_share: float = Field(default=0.7, ge=0, le=1)
    """How far the crop choice follows the expected overlap with a best crop, not the rating."""
    keeps_subjects: bool = True
    """The crop choice charges for leaving out a subject. Fine-tuning may turn it off."""

    @model_validator(mode="after")
    def _heads_fit_together(self) -> Self:
        if self.scorer.cues and not self.has_finder:
            raise ValueError("scorer.cues needs has_finder")
        if self.region_kinds and not self.has_finder:
            raise ValueError("region_kinds needs has_finder")
        if self.region_kinds != self.standard_kinds + self.custom_kinds:
            raise ValueError(f"region_kinds must begin with {' and '.join(STANDARD_KINDS)}")
        return self

    @property
    def standard_kinds(self) -> tuple[str, ...]:
        return STANDARD_KINDS if set(STANDARD_KINDS) & set(self.region_kinds) else ()

    @property
    def custom_kinds(self) -> tuple[str, ...]:
        """Users' own kinds have a head to themselves, so training them harms nothing else."""
        return tuple(kind for kind in self.region_kinds if kind not in STANDARD_KINDS)

    def view_size(self, size: Size, scale: float = 1.0) -> Size:
        stretch = math.sqrt(min(max(size[0] / size[1], 1 / MAX_VIEW_ASPECT), MAX_VIEW_ASPECT))
        cells = scale * self.view_side / COARSEST_STRIDE
        if self.view_rule == "short_side":
            cells *= max(stretch, 1 / stretch)
        columns, rows = (max(round(side), 2) for side in (cells * stretch, cells / stretch))
        return columns * COARSEST_STRIDE, rows * COARSEST_STRIDE
