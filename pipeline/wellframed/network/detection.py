"""The people and subject heads: one small decoder on the trunk's maps."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

OUTPUTS = 12
PRIOR_LOGIT = -3.0  # a head's starting logit: most cells hold none


class DetectionOutput(NamedTuple):
    """Maps at stride 8. Offsets go left, top, right and bottom from a cell's centre, in cells."""

    head_logit: Tensor  # [B, h, w]: the cell is the centre of a head
    head_offsets: Tensor  # [B, 4, h, w]: to the edges of that head
    person_offsets: Tensor  # [B, 4, h, w]: to the edges of that person's body
    subject_logit: Tensor  # [B, h, w]: the cell is part of a salient subject
    face_logit: Tensor  # [B, h, w]: that head shows its face, not its back
    facing: Tensor  # [B, h, w]: where the face turns, from -1 (left) to 1 (right)
    context: Tensor  # [B, channels, h / 2, w / 2]: the decoder's own map at stride 16


def _layer(inputs: int, outputs: int, kernel: int = 3, dilation: int = 1) -> nn.Module:
    padding = dilation * (kernel // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, 1, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _upsampled(maps: Tensor) -> Tensor:
    upsampled: Tensor = functional.interpolate(maps, scale_factor=2, mode="bilinear")
    return upsampled


class DetectionHead(nn.Module):
    def __init__(self, tap_channels: Sequence[int], channels: int) -> None:
        super().__init__()
        fine = channels * 3 // 4
        self.tap32 = _layer(tap_channels[2], channels, 1)
        self.wide = nn.Sequential(_layer(channels, channels), _layer(channels, channels, 3, 2))
        self.tap16 = _layer(tap_channels[1], channels, 1)
        self.middle = nn.Sequential(_layer(channels, channels), _layer(channels, channels))
        self.narrow = _layer(channels, fine, 1)
        self.tap8 = _layer(tap_channels[0], fine, 1)
        self.fine = _layer(fine, fine)
        self.out = nn.Conv2d(fine, OUTPUTS, 1)
        # Sizes and subjects follow from wide context, so stride 16 predicts directly too.
        self.coarse_out = nn.Conv2d(channels, OUTPUTS, 1)

    def forward(self, taps: Sequence[Tensor]) -> DetectionOutput:
        coarse = self.tap32(taps[2])
        context = self.middle(self.tap16(taps[1]) + _upsampled(coarse + self.wide(coarse)))
        fine = self.fine(self.tap8(taps[0]) + _upsampled(self.narrow(context)))
        raw = self.out(fine).float() + _upsampled(self.coarse_out(context).float())
        head_offsets = 2 * raw[:, 1:5].clamp(max=5).exp()
        # A body is measured in its own head's size, which makes it the same at any distance.
        head = head_offsets.detach()
        person_offsets = head + 2 * head.mean(1, keepdim=True) * torch.exp(raw[:, 5:9].clamp(max=4))
        subject, face, facing = raw[:, 9], raw[:, 10], raw[:, 11].tanh()
        return DetectionOutput(
            raw[:, 0] + PRIOR_LOGIT, head_offsets, person_offsets, subject, face, facing, context
        )
