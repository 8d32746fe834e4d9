"""RoI and RoD pooling as one small matrix product per axis, so they batch and export.

Maps are [B, C, H, W]. Boxes are [B, N, 4], in fractions of the photo.
"""

import torch
from torch import Tensor


def cover(start: Tensor, end: Tensor, cells: int) -> Tensor:
    """How much of each cell lies between start and end: [...] -> [..., cells]."""
    edges = torch.arange(cells, device=start.device, dtype=start.dtype)
    inside = torch.minimum(end[..., None] * cells, edges + 1)
    return (inside - torch.maximum(start[..., None] * cells, edges)).clamp(min=0)


def _bin_weights(start: Tensor, end: Tensor, bins: int, cells: int) -> Tensor:
    """Each bin's mean of two bilinear samples, as cell weights: [...] -> [..., bins, cells]."""
    centres = torch.arange(cells, device=start.device, dtype=start.dtype)
    indices = torch.arange(bins, device=start.device, dtype=start.dtype)

    def sample(offset: float) -> Tensor:
        fractions = start[..., None] + (end - start)[..., None] * ((indices + offset) / bins)
        places = torch.minimum((fractions * cells - 0.5).relu(), centres[-1])
        return (1 - (places[..., None] - centres).abs()).relu()

    return (sample(0.25) + sample(0.75)) / 2


def _pool(maps: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Weights [B, N, bins, H] and [B, N, bins, W] -> [B, N, bins (y), C, bins (x)].

    That order of axes spares a transpose of the largest tensor.
    """
    channels, bins = maps.shape[1], rows.shape[2]
    strips = rows.flatten(1, 2) @ maps.transpose(1, 2).flatten(2)  # [B, N * bins, C * W]
    strips = strips.reshape(maps.shape[0], -1, bins * channels, maps.shape[3])
    return torch.unflatten(strips @ columns.transpose(2, 3), 2, (bins, channels))


def roi_align(maps: Tensor, boxes: Tensor, bins: int) -> Tensor:
    """The region of interest. Samples beyond the photo repeat its edge."""
    x1, y1, x2, y2 = boxes.unbind(-1)
    height, width = maps.shape[2:]
    return _pool(maps, _bin_weights(y1, y2, bins, height), _bin_weights(x1, x2, bins, width))


def rod_align(maps: Tensor, boxes: Tensor, bins: int) -> Tensor:
    """The region of discard: the whole map pooled, with the box's content set to zero."""
    x1, y1, x2, y2 = boxes.unbind(-1)
    height, width = maps.shape[2:]
    zero = torch.zeros_like(x1[:, :1])
    rows = _bin_weights(zero, zero + 1, bins, height)
    columns = _bin_weights(zero, zero + 1, bins, width)
    kept_rows = rows * cover(y1, y2, height)[:, :, None]
    kept_columns = columns * cover(x1, x2, width)[:, :, None]
    return _pool(maps, rows, columns) - _pool(maps, kept_rows, kept_columns)
