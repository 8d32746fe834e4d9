"""DINOv2 as a frozen trunk. At thirty times the light trunk's cost, it serves as a teacher."""

from torch import Tensor, nn
from torch.nn import functional

PATCH, STRIDE = 14, 16
WIDTH = 384
# The blocks that stand for strides 8, 16 and 32. The last says the most, so it keeps its own grid.
TAPPED_BLOCKS = (6, 12, 9)


class Dinov2(nn.Module):
    """A normalised image -> three maps of the shapes that a convolutional trunk gives."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        from transformers import Dinov2Config, Dinov2Model

        if pretrained:
            self.model = Dinov2Model.from_pretrained("facebook/dinov2-small", use_safetensors=True)
        else:
            shape = {"hidden_size": WIDTH, "num_attention_heads": 6, "image_size": 518}
            self.model = Dinov2Model(Dinov2Config.from_dict(shape))

    def forward(self, image: Tensor) -> list[Tensor]:
        grid = image.shape[2] // STRIDE, image.shape[3] // STRIDE
        image = functional.interpolate(image, (grid[0] * PATCH, grid[1] * PATCH), mode="bilinear")
        states = self.model(image, output_hidden_states=True).hidden_states
        fine, middle, coarse = (
            self.model.layernorm(states[block][:, 1:]).transpose(1, 2).unflatten(2, grid)
            for block in TAPPED_BLOCKS
        )
        return [
            functional.interpolate(fine, scale_factor=2),
            middle,
            functional.avg_pool2d(coarse, 2),
        ]
