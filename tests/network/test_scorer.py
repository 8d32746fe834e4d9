import math

import pytest
import torch

from wellframed.network.architecture import ScorerSettings
from wellframed.network.content import SIMILARITY_SHARPNESS, ContentEncoder, GraphConvolution
from wellframed.network.partition import PartitionAware, partition_masks
from wellframed.network.pooling import cover
from wellframed.network.scorer import Scorer

MIDDLE = torch.tensor([[1 / 3, 1 / 3, 2 / 3, 2 / 3]])
NOBODY = torch.zeros(1, 4)


def test_each_partition_has_its_own_transform_and_a_residual():
    layer = PartitionAware(ScorerSettings(channels=2))
    torch.nn.init.zeros_(layer.transforms.weight)
    layer.transforms.bias.data = torch.arange(9.0).repeat_interleave(2)
    aware = layer(torch.full((2, 2, 3, 3), 10.0), torch.cat([MIDDLE, NOBODY]))
    torch.testing.assert_close(aware[0, 0], 10 + torch.arange(9.0).reshape(3, 3))
    assert (aware[1] == 10).all(), "a photo without a person keeps the basic map"


@pytest.mark.parametrize("count", [1, 2, 9])
def test_partitions_cover_the_map_once(count):
    masks = partition_masks(torch.tensor([[0.0, 0.31, 0.02, 0.77]]), count, 5, 7)
    torch.testing.assert_close(masks.sum(1), torch.ones(1, 5, 7))
    assert masks.shape[1] == count


def test_graph_convolution_by_hand():
    layer = GraphConvolution(2)
    layer.theta.weight.data = torch.tensor([[1.0, 0], [0, -1]])
    two_orthogonal_nodes = torch.tensor([[2.0, 0], [0, 3]]).T.reshape(1, 2, 1, 2)
    own = 1 / (1 + math.exp(-SIMILARITY_SHARPNESS))
    expected = torch.tensor([[2 * own, 2 * (1 - own)], [0, 0]])
    torch.testing.assert_close(layer(two_orthogonal_nodes)[0, :, 0], expected)


def test_the_content_feature_is_that_of_the_heatmap_joined_with_a_drawn_mask():
    torch.manual_seed(0)
    encoder = ContentEncoder(ScorerSettings())
    heatmap, boxes = (
        torch.rand(2, 16, 16),
        0.4 * torch.rand(2, 5, 4) + torch.tensor([0, 0, 0.6, 0.6]),
    )
    boxes[:, 0] = torch.tensor([0, 0, 1, 1])
    x1, y1, x2, y2 = boxes.unbind(-1)
    masks = cover(y1, y2, 16)[..., :, None] * cover(x1, x2, 16)[..., None, :]
    pairs = torch.stack([heatmap[:, None].expand_as(masks), masks], 2).flatten(0, 1)
    torch.testing.assert_close(encoder(heatmap, boxes).flatten(0, 1), encoder.layers(pairs))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"partitions": 0, "content": "none", "geometry": False},
        {"partitions": 2, "human_feature": False, "residual": False, "content": "conv"},
        {"partitions": 1, "content": "mask"},
        {"region": False, "heatmap_prior": False, "heatmap_side": 32},
    ],
)
def test_a_score_depends_on_no_other_crop_or_photo(settings):
    torch.manual_seed(0)
    scorer = Scorer(ScorerSettings(**settings)).eval()
    basic, person, aspect = torch.randn(2, 16, 6, 9), torch.cat([NOBODY, MIDDLE]), torch.ones(2)
    boxes = 0.4 * torch.rand(2, 5, 4) + torch.tensor([0, 0, 0.6, 0.6])
    together, _ = scorer(basic, person, aspect, boxes)
    alone, _ = scorer(basic[1:], person[1:], aspect[1:], boxes[1:, 3:4])
    torch.testing.assert_close(together[1, 3], alone[0, 0])
    assert len(together[1, :, 0].unique()) == 5
