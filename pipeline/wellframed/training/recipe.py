"""How to train. The defaults are the recipe of the shipped model."""

from typing import Annotated, Literal

from pydantic import Field

from wellframed.models.architecture import Architecture
from wellframed.settings import Settings

Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class LossWeights(Settings):
    rating: Weight = 1.0
    """Regression and ranking on rated crops (equations 4 and 6)."""
    preference: Weight = 0.4
    """Ranking by best crops and voted pairs."""
    heatmap: Weight = 1.0
    """Lambda in equation 7."""
    heads: Weight = 2.0
    """Where heads are."""
    boxes: Weight = 1.0
    """The boxes of heads and their owners."""
    subject: Weight = 1.5
    """The salient object's mask."""


class Recipe(Settings):
    architecture: Architecture = Architecture()
    pretrained: bool = True
    """Start the trunk from its ImageNet weights, fetched from Hugging Face."""
    epochs: int = Field(default=10, ge=1)
    repeats: dict[str, Annotated[int, Field(ge=1)]] = Field(
        default={"gaicd": 2, "coco": 2, "ecssd": 2}
    )
    """How often an epoch shows each photo of a data set; once if it is not named."""
    batch_size: int = Field(default=12, ge=1)
    """Photos in one step of one worker."""
    crops_per_photo: int = Field(default=90, ge=4)
    """A photo with more labelled crops shows a random choice of them."""
    learning_rate: float = Field(default=1.5e-3, gt=0)
    """Of the new layers, at the top of the schedule."""
    trunk_learning_rate: Weight = 3e-4
    """Of the trunk's layers past stride 8. 0 freezes the whole trunk."""
    weight_decay: Weight = 0.05
    averaging: float = Field(default=0.1, ge=0, le=1)
    """The weights that are kept are a running average over this share of the steps."""
    losses: LossWeights = LossWeights()
    seed: int = Field(default=0, ge=0)
    workers: int = Field(default=1, ge=1)
    threads: int = Field(default=1, ge=1)
    """CPU cores for each worker."""
    device: Literal["auto", "cpu", "gpu"] = "auto"
    """`auto` takes GPUs if the cluster has one for each worker."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` is bfloat16 on GPUs. On a CPU with AVX512-BF16 or AMX, bfloat16 is faster too."""
