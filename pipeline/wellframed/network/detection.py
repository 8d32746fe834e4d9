"""The detection heads: small decoders on the trunk's maps, with outputs at stride 8.

Offsets are LTRB: the distances from a cell's centre to a box's four edges, in cells.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

DETECTION_OUTPUTS = 12
REGION_OUTPUTS = 5  # for each kind: a logit and four offsets
PRIOR_LOGIT = -3.0  # the starting logit: most cells hold nothing


class DetectionOutput(NamedTuple):
    head_logit: Tensor  # [B, h, w]: the cell is the centre of a head
    head_offsets: Tensor  # [B, 4, h, w]: to the edges of that head
    person_offsets: Tensor  # [B, 4, h, w]: to the edges of that person's body
    subject_logit: Tensor  # [B, h, w]: the cell is part of a salient subject
    face_logit: Tensor  # [B, h, w]: that head shows its face, not its back
    facing: Tensor  # [B, h, w]: where the face turns, from -1 (left) to 1 (right)
    context: Tensor  # [B, channels, h / 2, w / 2]: the decoder's own map at stride 16
    raw: Tensor  # [B, 12, h, w]: the last layer's output, which a region head may correct


def _layer(
    inputs: int, outputs: int, kernel: int = 3, dilation: int = 1, stride: int = 1
) -> nn.Module:
    padding = dilation * ((kernel - 1) // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _upsampled(maps: Tensor) -> Tensor:
    upsampled: Tensor = functional.interpolate(maps, scale_factor=2, mode="bilinear")
    return upsampled


def _offsets(raw: Tensor) -> Tensor:
    return 2 * raw.clamp(max=5).exp()


def _detections(raw: Tensor, context: Tensor) -> DetectionOutput:
    head_offsets = _offsets(raw[:, 1:5])
    # A body is measured in its own head's size, which makes it the same at any distance.
    head = head_offsets.detach()
    person_offsets = head + 2 * head.mean(1, keepdim=True) * raw[:, 5:9].clamp(max=4).exp()
    subject, face, facing = raw[:, 9], raw[:, 10], raw[:, 11].tanh()
    return DetectionOutput(
        raw[:, 0] + PRIOR_LOGIT, head_offsets, person_offsets, subject, face, facing, context, raw
    )


class _Residual(nn.Module):
    """It starts as the identity, so it can be added to a trained head."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        norm = nn.BatchNorm2d(channels)
        nn.init.zeros_(norm.weight)
        last = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.layers = nn.Sequential(_layer(channels, channels), last, norm)

    def forward(self, maps: Tensor) -> Tensor:
        return functional.relu(maps + self.layers(maps))


class Decoder(nn.Module):
    """A feature pyramid from the maps at strides 32, 16 and 8 down to stride 8."""

    def __init__(self, tap_channels: Sequence[int], channels: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.tap32 = _layer(tap_channels[-1], channels, 1)
        self.wide = nn.Sequential(_layer(channels, channels), _layer(channels, channels, 3, 2))
        self.tap16 = _layer(tap_channels[-2], channels, 1)
        self.middle = nn.Sequential(_layer(channels, channels), _layer(channels, channels))
        self.narrow = _layer(channels, fine, 1)
        self.tap8 = _layer(tap_channels[-3], fine, 1)
        self.fine = _layer(fine, fine)
        self.blocks = nn.Sequential()
        self.out = nn.Conv2d(fine, outputs, 1)
        # Sizes and subjects follow from wide context, so stride 16 predicts directly too.
        self.coarse_out = nn.Conv2d(channels, outputs, 1)

    def decode(self, at8: Tensor, at16: Tensor, at32: Tensor) -> tuple[Tensor, Tensor]:
        """From the projected maps to the raw outputs and the map at stride 16."""
        context = self.middle(at16 + _upsampled(at32 + self.wide(at32)))
        fine = self.blocks(self.fine(at8 + _upsampled(self.narrow(context))))
        return self.out(fine).float() + _upsampled(self.coarse_out(context).float()), context


class DetectionHead(Decoder):
    """People and the salient subject. It is trained with the trunk, and the scorer reads it."""

    def __init__(self, tap_channels: Sequence[int], channels: int) -> None:
        super().__init__(tap_channels, channels, channels * 3 // 4, DETECTION_OUTPUTS)

    def forward(self, taps: Sequence[Tensor]) -> DetectionOutput:
        projected = self.tap8(taps[-3]), self.tap16(taps[-2]), self.tap32(taps[-1])
        return _detections(*self.decode(*projected))


class RegionHead(Decoder):
    """Further kinds of region. The scorer does not read it, so training it changes no score.

    With `corrects_people` it also adds a residual to the detection head's people.
    """

    def __init__(
        self,
        tap_channels: Sequence[int],
        channels: int,
        blocks: int,
        kinds: int,
        corrects_people: bool,
    ) -> None:
        self.kinds, self.corrects_people = kinds, corrects_people
        outputs = kinds * REGION_OUTPUTS + corrects_people * DETECTION_OUTPUTS
        # Narrower than the detection head, so that it adds little to the network's time.
        coarse, fine = channels * 3 // 4, channels // 2
        super().__init__(tap_channels, coarse, fine, outputs)
        self.blocks.extend(_Residual(fine) for _ in range(blocks))
        # Strokes and small faces need finer detail than stride 8 keeps.
        self.tap4 = _layer(tap_channels[-4], fine, 2, stride=2)
        self.context = nn.Conv2d(channels, coarse, 1)
        for layer in (self.out, self.coarse_out):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    def start_from(self, trained: "RegionHead") -> None:
        """Copy the hidden layers, which already tell heads and objects from background."""
        hidden = {key: value for key, value in trained.state_dict().items() if "out." not in key}
        self.load_state_dict(hidden, strict=False)

    def forward(
        self, taps: Sequence[Tensor], detections: DetectionOutput
    ) -> tuple[Tensor, DetectionOutput]:
        """[B, kinds, 5, h, w] of a logit and its offsets, and the corrected detections."""
        raw, _ = self.decode(
            self.tap8(taps[-3]) + self.tap4(taps[-4]),
            self.tap16(taps[-2]) + self.context(detections.context),
            self.tap32(taps[-1]),
        )
        count = self.kinds * REGION_OUTPUTS
        own = torch.unflatten(raw[:, :count], 1, (self.kinds, REGION_OUTPUTS))
        regions = torch.cat([own[:, :, :1] + PRIOR_LOGIT, _offsets(own[:, :, 1:])], 2)
        if self.corrects_people:
            corrected = _detections(detections.raw + raw[:, count:], detections.context)
            detections = corrected._replace(subject_logit=detections.subject_logit)
        return regions, detections
