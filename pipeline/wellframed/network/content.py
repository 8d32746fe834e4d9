"""The content heatmap and the content-preserving feature (Zhang et al. 2022, section 3.3)."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from wellframed.network.architecture import ScorerSettings
from wellframed.network.pooling import cover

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
        convolved = self._first_convolution(heatmap, boxes).flatten(0, 1)
        return torch.unflatten(self.layers[1:](convolved), 0, (boxes.shape[0], -1))

    def _first_convolution(self, heatmap: Tensor, boxes: Tensor) -> Tensor:
        """What the first layer makes of the heatmap and each mask: [B, N, first, side, side].

        The heatmap's part is the same for all crops. A mask is a column times a row, so its part
        is two small products, and no mask is drawn.
        """
        layer = cast(nn.Conv2d, self.layers[0])
        shared = functional.conv2d(heatmap[:, None], layer.weight[:, :1], layer.bias, padding=1)
        x1, y1, x2, y2 = boxes.unbind(-1)
        down = _with_neighbours(cover(y1, y2, self.side), -1)
        across = layer.weight[:, 1].flatten(0, 1) @ _with_neighbours(cover(x1, x2, self.side), -2)
        return down[:, :, None] @ torch.unflatten(across, 2, (-1, 3)) + shared[:, None]


def _with_neighbours(line: Tensor, axis: int) -> Tensor:
    """Each cell's predecessor, itself and its successor, along a new `axis`."""
    padded = functional.pad(line, (1, 1))
    return torch.stack([padded[..., :-2], line, padded[..., 2:]], axis)
