"""How to train. The presets start from these defaults."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from wellframed.models.lookup import OWN_PEOPLE
from wellframed.network.architecture import DINOV2, Architecture
from wellframed.settings import Settings

Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class LossWeights(Settings):
    rating: Weight = 1.0
    """Regression and ranking on rated crops (equations 4 and 6)."""
    preference: Weight = 0.4
    """Ranking by best crops and voted pairs."""
    overlap: Weight = 1.0
    """The expected overlap with a best crop."""
    teachers: Weight = 1.5
    """Agreement with the teachers."""
    heatmap: Weight = 1.0
    """Lambda in equation 7."""
    heads: Weight = 2.0
    """Where heads are."""
    boxes: Weight = 1.0
    """The boxes of heads and their owners."""
    faces: Weight = 0.3
    """Whether a head shows its face, and where that turns."""
    subject: Weight = 1.5
    """The salient object's mask."""
    text: Weight = 2.0
    """The mask of the lines of text."""
    regions: Weight = 2.0
    """Where animals' heads and users' own regions are."""
    region_boxes: Weight = 0.7
    """The boxes of text and of those regions."""
    basic_map: Weight = 6.0
    """Under `tune = "detection"`, keeping the map that the scorer reads as it was."""


class Recipe(Settings):
    start_from: str | None = None
    """`default` or a model's folder, whose weights and architecture to start from."""
    architecture: Architecture = Architecture()
    pretrained: bool = True
    """Start a new trunk from its ImageNet weights, fetched from Hugging Face."""
    tune: Literal[
        "scorer", "late_trunk", "whole_trunk", "regions", "custom_regions", "detection"
    ] = "late_trunk"
    """What is trained: the scorer alone, the scorer with the trunk, a region head alone, or the
    trunk with the standard heads."""
    people: str = OWN_PEOPLE
    """Where the main person comes from: `model`, `labels`, or a Hugging Face object detector."""
    teachers: tuple[str, ...] = ()
    """Models whose mean score of many crops of every photo is learnt beside the labels."""
    people_labeller: str | None = None
    """A Hugging Face object detector that labels people where the data has no such labels."""
    head_labeller: str | None = None
    """An OWL-ViT model that labels faces and animals' heads where the data has no such labels."""
    text_labeller: str | None = None
    """The ONNX file of a DB text detector that labels text where the data has no such labels."""
    fonts: tuple[str, ...] = ()
    """Folders of fonts for made-up posters, covers and captions. Every node needs them."""
    heatmap_target: Literal["ratings", "saliency"] = "ratings"
    """Teach the content heatmap the pseudo ground truth, or the GBVS map."""
    epochs: int = Field(default=10, ge=1)
    repeats: dict[str, Annotated[int, Field(ge=1)]] = Field(default_factory=dict)
    """How often an epoch shows each photo of a data set; once if it is not named."""
    batch_size: int = Field(default=12, ge=1)
    """Photos in one step of one worker."""
    crops_per_photo: int = Field(default=90, ge=4)
    """A photo with more labelled crops shows a random choice of them."""
    mirror: bool | Literal["maps"] = True
    """Show half of the photos mirrored; `maps` mirrors a frozen trunk's maps, at half the cost."""
    reframe: bool = True
    """Vary the scale and the rim of photos with crop labels, if the trunk learns."""
    learning_rate: float = Field(default=1.5e-3, gt=0)
    """Of the layers after the trunk, at the top of the cosine schedule."""
    trunk_learning_rate: float = Field(default=3e-4, gt=0)
    warm_up: float = Field(default=0.04, gt=0, le=1)
    """The fraction of the steps over which the rates rise."""
    optimiser: Literal["adamw", "adam"] = "adamw"
    weight_decay: Weight = 0.05
    averaging: float = Field(default=0.1, ge=0, le=1)
    """The weights that are kept are a running average over this fraction of the steps."""
    losses: LossWeights = LossWeights()
    seed: int = Field(default=0, ge=0)
    workers: int = Field(default=1, ge=1)
    threads: int = Field(default=1, ge=1)
    """CPU cores for each worker."""
    device: Literal["auto", "cpu", "gpu"] = "auto"
    """`auto` takes GPUs if the cluster has one for each worker."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` is bfloat16 on GPUs. On a CPU with AVX512-BF16 or AMX, bfloat16 is faster too."""

    @property
    def frozen(self) -> bool:
        return self.tune == "scorer"

    @property
    def trains_detection_head(self) -> bool:
        return self.architecture.has_finder and self.trains_trunk

    @property
    def trains_trunk(self) -> bool:
        return self.tune in ("late_trunk", "whole_trunk")

    @property
    def region_head(self) -> str | None:
        """The name of the region head that is trained. The scorer is then frozen."""
        heads = {"regions": "standard", "detection": "standard", "custom_regions": "custom"}
        return heads.get(self.tune)

    @property
    def trained_kinds(self) -> tuple[str, ...]:
        if self.region_head == "standard":
            return self.architecture.standard_kinds
        return self.architecture.custom_kinds if self.region_head else ()

    def uses_bfloat16(self, device: str) -> bool:
        return device == "cuda" if self.precision == "auto" else self.precision == "bfloat16"

    @model_validator(mode="after")
    def _parts_can_learn(self) -> Self:
        if self.frozen and self.architecture.has_finder and self.start_from is None:
            raise ValueError(
                "new people and subject heads would learn nothing under tune = 'scorer': "
                "set start_from, or architecture.has_finder = false"
            )
        if self.region_head and self.start_from is None:
            raise ValueError(f"tune = {self.tune!r} adds to a trained model: set start_from")
        if self.architecture.trunk == DINOV2 and not self.frozen:
            raise ValueError("a dinov2 trunk stays frozen: set tune = 'scorer'")
        return self
