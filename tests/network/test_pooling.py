import torch
import torchvision

from wellframed.network.pooling import cover, rod_align, roi_align

BOXES = torch.tensor([[[0.1, 0.2, 0.7, 0.9], [0, 0, 1, 1], [0.5, 0.5, 0.55, 0.6]]]).repeat(2, 1, 1)
MAPS = torch.randn(2, 3, 8, 12, generator=torch.Generator().manual_seed(0))


def reference(maps, boxes, bins):
    in_cells = list(boxes * torch.tensor([12, 8, 12, 8]))
    pooled = torchvision.ops.roi_align(maps, in_cells, bins, sampling_ratio=2, aligned=True)
    return pooled.unflatten(0, boxes.shape[:2]).transpose(2, 3)


def test_roi_align_agrees_with_torchvision():
    torch.testing.assert_close(roi_align(MAPS, BOXES, 5), reference(MAPS, BOXES, 5))


def test_rod_align_pools_the_whole_map_with_the_crop_erased():
    erased = MAPS.clone()
    erased[:, :, 2:6, 3:9] = 0
    crop = torch.tensor([[[0.25, 0.25, 0.75, 0.75]]]).repeat(2, 1, 1)
    torch.testing.assert_close(rod_align(MAPS, crop, 4), reference(erased, BOXES[:, 1:2], 4))


def test_a_cell_on_an_edge_is_covered_in_part():
    assert cover(torch.tensor([0.25, 0]), torch.tensor([1, 0.5]), 2).tolist() == [[0.5, 1], [1, 0]]
