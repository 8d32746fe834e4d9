"""The losses, each giving one value for each photo. Equations are those of Zhang et al. 2022."""

import torch
from torch import Tensor
from torch.nn import functional

from wellframed.network.detection import DetectionOutput
from wellframed.training.crop_targets import NO_GROUP
from wellframed.training.people_target import (
    FACE,
    FACING,
    HEAD_REACH,
    HEAT,
    KNOWN,
    PERSON_REACH,
    PULL,
)

# What a usual COCO photo holds. Fixed divisors keep a photo's loss free of the rest of its batch.
USUAL_HEAT, USUAL_PULL = 12.0, 5.0


def _mean_where(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum(-1) / counted.sum(-1).clamp(min=1)


def regression_loss(scores: Tensor, ratings: Tensor, groups: Tensor) -> Tensor:
    """Equations 4 and 5. All are [B, K]."""
    errors = functional.smooth_l1_loss(scores, ratings, reduction="none")
    return _mean_where(errors, groups != NO_GROUP)


def ranking_loss(scores: Tensor, ratings: Tensor, groups: Tensor) -> Tensor:
    """Equation 6 within each group. It sums ordered pairs but divides by half their number."""
    true_gap = ratings[:, :, None] - ratings[:, None, :]
    gap = scores[:, :, None] - scores[:, None, :]
    shortfall = (true_gap.sign() * (true_gap - gap)).relu()
    others = ~torch.eye(scores.shape[1], dtype=torch.bool, device=scores.device)
    rivals = (groups[:, :, None] == groups[:, None, :]) & others
    return 2 * _mean_where(_mean_where(shortfall, rivals), groups != NO_GROUP)


def _departures(values: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Errors less their mean in each photo, since only order counts; and where a target is."""
    known = ~targets.isnan()
    errors = values - targets.nan_to_num()
    return errors - _mean_where(errors, known)[..., None], known


def overlap_loss(overlaps: Tensor, targets: Tensor) -> Tensor:
    """Squared, so that the best output is the mean over the crops that people might draw."""
    errors, known = _departures(overlaps, targets)
    return _mean_where(errors**2, known)


def teachers_loss(verdicts: Tensor, taught: Tensor) -> Tensor:
    """Both are [B, K, 2]. Nearly absolute, so that small gaps among good crops count too."""
    errors, known = _departures(verdicts.transpose(1, 2), taught.transpose(1, 2))
    sizes = functional.smooth_l1_loss(errors, torch.zeros_like(errors), reduction="none", beta=0.2)
    return _mean_where(sizes, known).sum(1)


def heatmap_loss(heatmap: Tensor, target: Tensor) -> Tensor:
    """Equation 3, as a mean over the cells."""
    return (heatmap - target).abs().mean((1, 2))


def head_loss(found: DetectionOutput, people: Tensor) -> Tensor:
    """Quality focal loss (Li et al. 2020): the many easy cells count for little."""
    heat = people[:, HEAT]
    error = functional.binary_cross_entropy_with_logits(found.head_logit, heat, reduction="none")
    focus = (found.head_logit.sigmoid() - heat) ** 2
    return (people[:, KNOWN] * focus * error).sum((1, 2)) / USUAL_HEAT


def box_loss(found: DetectionOutput, people: Tensor) -> Tensor:
    """Minus the log of the IoU, for the head and its owner."""
    height, width = people.shape[2:]
    ys, xs = torch.meshgrid(
        *(torch.arange(n, device=people.device) + 0.5 for n in (height, width)), indexing="ij"
    )
    to_frame = torch.stack([xs, ys, width - xs, height - ys])

    def spanned(reach: Tensor) -> Tensor:
        return (reach[:, 0] + reach[:, 2]) * (reach[:, 1] + reach[:, 3])

    def miss(reach: Tensor, true: Tensor) -> Tensor:
        # Where the frame cuts someone off, reaching past it is no error.
        reach = torch.where(true >= to_frame - 0.01, torch.minimum(reach, true), reach)
        shared = spanned(torch.minimum(reach, true))
        return -torch.log((shared + 0.1) / (spanned(reach) + spanned(true) - shared + 0.1))

    misses = miss(found.head_reach, people[:, HEAD_REACH])
    misses = misses + miss(found.person_reach, people[:, PERSON_REACH])
    return (people[:, PULL] * misses).sum((1, 2)) / (2 * USUAL_PULL)


def face_loss(found: DetectionOutput, people: Tensor) -> Tensor:
    """It counts where the network sees a head, since nobody has labelled where their backs are."""
    face, facing = people[:, FACE], people[:, FACING]
    errors = ~face.isnan() * functional.binary_cross_entropy_with_logits(
        found.face_logit, face.nan_to_num(), reduction="none"
    )
    errors = errors + ~facing.isnan() * (found.facing - facing.nan_to_num()) ** 2
    return (found.head_logit.detach().sigmoid() ** 2 * errors).sum((1, 2)) / USUAL_PULL


def subject_loss(found: DetectionOutput, mask: Tensor) -> Tensor:
    """Cross-entropy, and a soft IoU so that a small object counts as much as a large one."""
    labelled, mask = mask[:, 0, 0] >= 0, mask.clamp(min=0)
    error = functional.binary_cross_entropy_with_logits(found.subject_logit, mask, reduction="none")
    chance = found.subject_logit.sigmoid()
    shared, joined = (chance * mask).sum((1, 2)), (chance + mask - chance * mask).sum((1, 2))
    return labelled * (error.mean((1, 2)) + 1 - (shared + 1) / (joined + 1))
