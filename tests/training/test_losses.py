"""The paper's equations, on cases worked by hand."""

import pytest
import torch

from wellframed.network.detection import DetectionOutput
from wellframed.training.crop_targets import NO_GROUP
from wellframed.training.detection_targets import FACE, FACING, HEATMAP
from wellframed.training.losses import (
    BOX_NORMALISER,
    face_loss,
    heatmap_loss,
    overlap_loss,
    ranking_loss,
    regression_loss,
    teachers_loss,
)

GROUPS = torch.tensor([[0, 0, 0, NO_GROUP]])
RATINGS = torch.tensor([[1.0, 2, 4, 99]])


def test_regression_is_smooth_l1():
    loss = regression_loss(torch.tensor([[1.5, 2, 1, 0]]), RATINGS, GROUPS)
    assert loss.item() == pytest.approx((0.125 + 0 + 2.5) / 3)


def test_ranking_charges_gaps_that_are_too_small():
    # True gaps 1, 3 and 2; predicted 2, 1 and -1; each pair counts in both orders.
    loss = ranking_loss(torch.tensor([[0.0, 2, 1, 0]]), RATINGS, GROUPS)
    assert loss.item() == pytest.approx(2 * (0 + 2 + 3) / 3)


def test_crops_of_different_groups_are_not_ranked():
    scores, ratings = torch.tensor([[9.0, 8, 1, 0]]), torch.tensor([[1.0, 0, 5, 4]])
    assert ranking_loss(scores, ratings, torch.tensor([[0, 0, 1, 1]])).item() == 0


def test_heatmap_loss_is_the_mean_absolute_error():
    assert heatmap_loss(torch.tensor([[[1, 0.5], [0, 0]]]), torch.eye(2)[None]).item() == 1.5 / 4


def test_overlaps_and_teachers_count_up_to_a_shift_and_only_where_known():
    targets = torch.tensor([[1.0, 3, torch.nan]])
    assert overlap_loss(torch.tensor([[6.0, 8, 99]]), targets).item() == 0
    assert overlap_loss(torch.zeros(1, 3), targets).item() == 1
    teacher_targets = torch.stack([targets, torch.full((1, 3), torch.nan)], 2)
    assert teachers_loss(torch.zeros(1, 3, 2), teacher_targets).item() == pytest.approx(0.9)


def test_faces_count_only_where_a_head_is_labelled_or_predicted():
    people = torch.full((1, FACING + 1, 1, 3), torch.nan)
    people[0, FACE, 0, :2], people[0, FACING, 0, :2] = 1, -1

    def loss(head, face, facing):
        maps = [torch.tensor([[one]], dtype=torch.float32) for one in (head, face, facing)]
        detections = DetectionOutput(maps[0], None, None, None, *maps[1:], None, None)
        return face_loss(detections, people).item()

    seen = [30, -30, 30]
    assert loss(seen, [30, -30, -30], [-1, 1, 1]) == pytest.approx(0)
    assert loss(seen, [-30, 30, 30], [-1] * 3) > loss(seen, [30] * 3, [1, -1, -1]) > 0.1
    people[0, HEATMAP, 0, 1] = 1
    assert loss(seen, [30, -30, -30], [-1, -1, 1]) == pytest.approx(30 / BOX_NORMALISER)
