"""One trunk, one pass: the detection heads and the scorer on the same maps."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from timm.models import FeatureInfo
from torch import Tensor, nn
from torch.nn import functional

from wellframed.errors import WellframedError
from wellframed.network.architecture import DINOV2, Architecture
from wellframed.network.detection import DetectionHead, DetectionOutput, RegionHead
from wellframed.network.dinov2 import WIDTH, Dinov2
from wellframed.network.scorer import Scorer


class Trunk(nn.Module):
    """uint8 RGB [B, H, W, 3] -> maps at strides 8, 16 and 32, after one at 4 if `taps` is 4."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, pretrained: bool, taps: int = 3) -> None:
        super().__init__()
        self.body: nn.Module
        if name == DINOV2:
            self.body, self.channels = Dinov2(pretrained), [WIDTH] * 3
        elif timm.is_model(name):
            self.body = timm.create_model(
                name, pretrained=pretrained, features_only=True, out_indices=tuple(range(-taps, 0))
            )
            self.stages = cast(FeatureInfo, self.body.feature_info)
            self.channels = self.stages.channels()
        else:
            raise WellframedError(f"architecture.trunk: timm has no model {name!r}")
        for key, values in (("mean", IMAGENET_DEFAULT_MEAN), ("deviation", IMAGENET_DEFAULT_STD)):
            self.register_buffer(key, 255 * torch.tensor(values)[:, None, None], persistent=False)

    def freeze_early_layers(self, stride: int = 8) -> None:
        """Those up to this stride cost the most and gain the least.

        Depthwise kernels are frozen too; on a CPU their gradients cost more than all the rest.
        """
        self.requires_grad_(False)
        finest = self.stages.module_name()[self.stages.reduction().index(stride)]
        layers = list(self.body.named_modules())
        early = [name == finest or name.startswith(f"{finest}.") for name, _ in layers]
        first_late = len(early) - early[::-1].index(True)
        for _, layer in layers[first_late:]:
            if getattr(layer, "groups", 1) == 1:
                for parameter in layer.parameters(recurse=False):
                    parameter.requires_grad_(True)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        image = pixels.permute(0, 3, 1, 2).float()
        taps: list[Tensor] = self.body((image - self.mean) / self.deviation)
        return taps


class BasicMap(nn.Module):
    """M: the trunk's three maps brought to one width and to stride 16, and summed."""

    def __init__(self, tap_channels: Sequence[int], architecture: Architecture) -> None:
        super().__init__()
        settings = architecture.scorer
        width = settings.fusion_channels or settings.channels
        self.dropout = nn.Dropout2d(settings.dropout)
        self.taps = nn.ModuleList(nn.Conv2d(channels, width, 1) for channels in tap_channels)
        self.reduce = (
            nn.Conv2d(width, settings.channels, 1) if settings.fusion_channels else nn.Identity()
        )
        self.cues = (
            nn.Conv2d(architecture.decoder_channels + 2, width, 1) if settings.cues else None
        )

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        fine, middle, coarse = (
            layer(self.dropout(tap)) for layer, tap in zip(self.taps, features, strict=False)
        )
        summed = fine + middle + functional.interpolate(coarse, scale_factor=2, mode="bilinear")
        if self.cues is not None:
            summed = summed + self.cues(features[3])
        basic: Tensor = self.reduce(summed)
        return basic


class Features(NamedTuple):
    """All that comes before the scorer's own layers, and so is fixed while the trunk is frozen."""

    features: list[Tensor]  # the trunk's maps at strides 16, 16 and 32; then the cues, if any
    detections: DetectionOutput | None = None
    regions: Tensor | None = None  # see `RegionHead`


class Network(nn.Module):
    """`forward` runs once a photo. The main person is picked outside, then `scorer` rates boxes."""

    def __init__(self, architecture: Architecture, pretrained: bool = False) -> None:
        super().__init__()
        self.architecture = architecture
        self.trunk = Trunk(architecture.trunk, pretrained, 4 if architecture.region_kinds else 3)
        channels, width = self.trunk.channels, architecture.decoder_channels
        # Stored weights know the detection head by this name.
        self.finder = DetectionHead(channels, width) if architecture.has_finder else None
        self.region_heads = nn.ModuleDict()
        for name, kinds in (
            ("standard", architecture.standard_kinds),
            ("custom", architecture.custom_kinds),
        ):
            if kinds:
                self.region_heads[name] = RegionHead(
                    channels, width, architecture.region_blocks, len(kinds), name == "standard"
                )
        self.basic_map = BasicMap(channels[-3:], architecture)
        self.scorer = Scorer(architecture.scorer)

    def encode(self, pixels: Tensor, detach_cues: bool = True) -> Features:
        """With `detach_cues`, the scorer's losses leave the detection head alone."""
        taps = self.trunk(pixels)
        detections = None if self.finder is None else self.finder(taps)
        features = [functional.avg_pool2d(taps[-3], 2), taps[-2], taps[-1]]
        if self.architecture.scorer.normalise:
            features = [functional.group_norm(tap, 1) for tap in features]
        if detections is not None and self.architecture.scorer.cues:
            probabilities = torch.stack(
                [detections.head_logit, detections.subject_logit], 1
            ).sigmoid()
            cues = torch.cat([detections.context, 4 * functional.avg_pool2d(probabilities, 2)], 1)
            features.append(cues.detach() if detach_cues else cues)
        regions = []
        for head in self.region_heads.values():
            maps, detections = head(taps, detections)
            regions.append(maps)
        return Features(features, detections, torch.cat(regions, 1) if regions else None)

    def maps(self, encoded: Features) -> list[Tensor]:
        """The basic map and then, if it has those heads, the people, subjects and regions."""
        basic, detections = self.basic_map(encoded.features), encoded.detections
        if detections is None:
            return [basic]
        maps = [basic, people_map(detections), detections.subject_logit.sigmoid()]
        if (regions := encoded.regions) is not None:
            maps.append(torch.cat([regions[:, :, :1].sigmoid(), regions[:, :, 1:]], 2))
        return maps

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return self.maps(self.encode(pixels))


def people_map(detections: DetectionOutput) -> Tensor:
    """[B, 11, h, w]: head probability, head and body offsets, face probability, and facing."""
    face = torch.stack([detections.face_logit.sigmoid(), detections.facing], 1)
    probability = detections.head_logit.sigmoid()[:, None]
    return torch.cat([probability, detections.head_offsets, detections.person_offsets, face], 1)
