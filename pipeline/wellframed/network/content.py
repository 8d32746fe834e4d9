"""The content heatmap and the content-preserving feature (Zhang et al. 2022, section 3.3)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wellframed.models.architecture import ScorerSettings
from wellframed.network.pooling import box_masks

# Plain cosines differ too little for a softmax to prefer any neighbour.
SIMILARITY_SHARPNESS = 8.0


class GraphConvolution(nn.Module):
    """Equation 2: ReLU(A F Theta). Cells are nodes; A is each row's softmax of cosines."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.theta = nn.Linear(channels, channels, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        nodes = maps.flatten(2).transpose(1, 2)
        directions = functional.normalize(nodes, dim=2, eps=1e-6)
        adjacency = (SIMILARITY_SHARPNESS * directions @ directions.transpose(1, 2)).softmax(2)
        related: Tensor = (adjacency @ self.theta(nodes)).relu()
        return related.transpose(1, 2).reshape(maps.shape)


class HeatmapHead(nn.Module):
    """[B, C, H, W] -> [B, side, side], from 0 to 1: where the content worth keeping is."""

    def __init__(self, settings: ScorerSettings) -> None:
        super().__init__()
        channels, side = settings.channels, settings.heatmap_side
        self.layers = nn.Sequential(
            GraphConvolution(channels)
            if settings.content == "graph"
            else nn.Sequential(nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU()),
            nn.Upsample((side, side), mode="bilinear"),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels, 1, 1),
        )
        # Starts as a plateau that falls off towards the edges, as rated crops do.
        to_edge = torch.minimum(torch.arange(side), torch.arange(side).flip(0)) / side
        plateau = 16 * torch.minimum(to_edge[:, None], to_edge) - 1.5
        self.prior = nn.Parameter(plateau) if settings.heatmap_prior else None

    def forward(self, maps: Tensor) -> Tensor:
        logits: Tensor = self.layers(maps)[:, 0]
        return (logits if self.prior is None else logits + self.prior).sigmoid()


class ContentEncoder(nn.Module):
    """E^g: two convolutions with pooling, then a dense layer, on the heatmap and a crop's mask."""

    def __init__(self, settings: ScorerSettings) -> None:
        super().__init__()
        first, second = settings.encoder_channels
        self.side = settings.heatmap_side
        self.layers = nn.Sequential(
            nn.Conv2d(2, first, 3, padding=1),
            nn.MaxPool2d(2),
            nn.ReLU(),
            nn.Conv2d(first, second, 3, padding=1),
            nn.MaxPool2d(2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(second * (self.side // 4) ** 2, settings.features),
        )

    def forward(self, heatmap: Tensor, boxes: Tensor) -> Tensor:
        """[B, side, side], [B, N, 4] -> [B, N, features]"""
        masks = box_masks(boxes, self.side)
        pairs = torch.stack([heatmap[:, None].expand_as(masks), masks], 2)
        return torch.unflatten(self.layers(pairs.flatten(0, 1)), 0, (boxes.shape[0], -1))
