"""The crop scorer of Zhang et al. 2022 (figure 3), from the basic map on."""

import torch
from torch import Tensor, nn

from wellframed.network.architecture import ScorerSettings
from wellframed.network.content import ContentEncoder, HeatmapHead
from wellframed.network.partition import PartitionAware, has_person
from wellframed.network.pooling import rod_align, roi_align

MIDDLE_SCORE = 3.0  # of the ratings' scale from 1 to 5
GEOMETRY_TERMS = 15
GEOMETRY_FEATURES = 64


def crop_geometry(boxes: Tensor, person: Tensor, aspect: Tensor) -> Tensor:
    """Where each crop lies, its shape, and where the person is in it: [B, N, GEOMETRY_TERMS]."""
    corner, sides = boxes[..., :2], (boxes[..., 2:] - boxes[..., :2]).clamp(min=1e-3)
    # No rated crop is beyond 2:1, so the scorer is not asked to extrapolate there.
    shape = (aspect[:, None, None] * sides[..., :1] / sides[..., 1:]).clamp(0.5, 2.0).log()
    near, far = (person[:, None, :2] - corner) / sides, (person[:, None, 2:] - corner) / sides
    within = torch.cat([near, far], -1).clamp(-0.5, 1.5) - 0.5
    cut = (within.abs() - 0.5).clamp(0.0, 0.1) * 5
    placement = has_person(person)[:, None, None] * torch.cat([within, cut], -1)
    return 2 * torch.cat([boxes - 0.5, sides - 0.75, shape, placement], -1)


class RegionEncoder(nn.Module):
    """The region feature: what a crop keeps (RoI) and what it discards (RoD)."""

    def __init__(self, settings: ScorerSettings) -> None:
        super().__init__()
        self.settings = settings
        self.kept = nn.Linear(settings.channels * settings.roi_bins**2, settings.hidden)
        self.discarded = nn.Linear(settings.channels * settings.rod_bins**2, settings.hidden)
        self.geometry = None
        if settings.geometry:
            self.geometry = nn.Sequential(
                nn.Linear(GEOMETRY_TERMS, GEOMETRY_FEATURES),
                nn.ReLU(),
                nn.Linear(GEOMETRY_FEATURES, settings.hidden),
            )
        self.out = nn.Sequential(
            nn.ReLU(), nn.Dropout(settings.dropout), nn.Linear(settings.hidden, settings.features)
        )

    def forward(self, maps: Tensor, person: Tensor, aspect: Tensor, boxes: Tensor) -> Tensor:
        margin = self.settings.roi_margin * (boxes[..., 2:] - boxes[..., :2])
        grown = boxes + torch.cat([-margin, margin], -1)
        hidden = self.kept(roi_align(maps, grown, self.settings.roi_bins).flatten(2))
        hidden = hidden + self.discarded(rod_align(maps, boxes, self.settings.rod_bins).flatten(2))
        if self.geometry is not None:
            hidden = hidden + self.geometry(crop_geometry(boxes, person, aspect))
        feature: Tensor = self.out(hidden)
        return feature


class Scorer(nn.Module):
    def __init__(self, settings: ScorerSettings) -> None:
        super().__init__()
        self.side = settings.heatmap_side
        self.partition = PartitionAware(settings) if settings.partitions else None
        self.heatmap = HeatmapHead(settings) if settings.predicts_heatmap else None
        self.content = ContentEncoder(settings) if settings.content != "none" else None
        self.region = RegionEncoder(settings) if settings.region else None
        branches = (self.content is not None) + (self.region is not None)
        self.score = nn.Linear(branches * settings.features, 2)

    def forward(
        self, basic: Tensor, person: Tensor, aspect: Tensor, boxes: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Scores [B, N, 2] and the content heatmap [B, side, side], zero if none is predicted.

        Each crop gets the paper's score, and its expected IoU with the crop a person would draw.
        basic: [B, C, H, W]. person: [B, 4], empty for none. aspect: [B], of the photo.
        boxes: [B, N, 4]. All boxes are in fractions of the photo.
        """
        maps = basic if self.partition is None else self.partition(basic, person)
        if self.heatmap is None:
            heatmap = maps.new_zeros(maps.shape[0], self.side, self.side)
        else:
            heatmap = self.heatmap(maps)
        features = []
        if self.region is not None:
            features.append(self.region(maps, person, aspect, boxes))
        if self.content is not None:
            features.append(self.content(heatmap, boxes))
        return MIDDLE_SCORE + self.score(torch.cat(features, -1)), heatmap
