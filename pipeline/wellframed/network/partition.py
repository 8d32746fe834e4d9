"""The partition-aware map (Zhang et al. 2022, section 3.2)."""

import torch
from torch import Tensor, nn

from wellframed.network.architecture import ScorerSettings
from wellframed.network.pooling import cover, roi_align

PERSON_BINS = 3


def has_person(person: Tensor) -> Tensor:
    """[B, 4] -> [B] of 0 and 1. An empty box stands for a photo that is not human-centric."""
    return (person[:, 2] > person[:, 0]).to(person.dtype)


def partition_masks(person: Tensor, count: int, height: int, width: int) -> Tensor:
    """[B, 4] -> [B, count, height, width], summing to 1 in each cell.

    Nine partitions go row by row, so the person is the fifth. A cell on a border is shared
    by area, which keeps a small person from vanishing and scores from jumping.
    """

    def spans(start: Tensor, end: Tensor, cells: int) -> Tensor:
        zero = torch.zeros_like(start)
        starts, ends = torch.stack([zero, start, end], 1), torch.stack([start, end, zero + 1], 1)
        return cover(starts, ends, cells)

    rows = spans(person[:, 1], person[:, 3], height)
    columns = spans(person[:, 0], person[:, 2], width)
    nine = (rows[:, :, None, :, None] * columns[:, None, :, None, :]).flatten(1, 2)
    if count == 9:
        return nine
    inside = nine[:, 4:5]
    return torch.cat([inside, 1 - inside], 1) if count == 2 else torch.ones_like(inside)


class PartitionAware(nn.Module):
    """Equation 1: F_k = Phi_k(M_k joined with the human feature) + M_k."""

    def __init__(self, settings: ScorerSettings) -> None:
        super().__init__()
        self.settings = settings
        channels = settings.channels
        human = channels // 2 if settings.human_feature else 0
        self.human = nn.Linear(channels * PERSON_BINS**2, human) if human else None
        self.transforms = nn.Conv2d(channels + human, settings.partitions * channels, 3, padding=1)

    def forward(self, basic: Tensor, person: Tensor) -> Tensor:
        height, width = basic.shape[2:]
        joined = basic
        if self.human is not None:
            human = self.human(roi_align(basic, person[:, None], PERSON_BINS).flatten(1))
            joined = torch.cat([basic, human[:, :, None, None].expand(-1, -1, height, width)], 1)
        count = self.settings.partitions
        transformed = self.transforms(joined).relu().unflatten(1, (count, -1))
        masks = partition_masks(person, count, height, width)
        aware: Tensor = (transformed * masks[:, :, None]).sum(1)
        if self.settings.residual:
            aware = aware + basic
        present = has_person(person)[:, None, None, None]
        return present * aware + (1 - present) * basic
