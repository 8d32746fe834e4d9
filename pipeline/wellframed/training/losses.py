"""The losses, each giving one value for each photo. Equations are those of Zhang et al. 2022."""

import torch
from torch import Tensor
from torch.nn import functional

from wellframed.network.detection import DetectionOutput
from wellframed.training.crop_targets import NO_GROUP
from wellframed.training.detection_targets import (
    BOX_WEIGHT,
    FACE,
    FACING,
    HEATMAP,
    OFFSETS,
    PERSON_OFFSETS,
    VALID,
)

# The sums of a typical COCO photo. Fixed divisors make a photo's loss independent of its batch.
HEATMAP_NORMALISER, BOX_NORMALISER = 12.0, 5.0
TEXT_NORMALISER = 150.0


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
    pairs = (groups[:, :, None] == groups[:, None, :]) & others
    return 2 * _mean_where(_mean_where(shortfall, pairs), groups != NO_GROUP)


def _centred_errors(values: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Errors less their mean in each photo, since only order counts; and where a target is."""
    known = ~targets.isnan()
    errors = values - targets.nan_to_num()
    return errors - _mean_where(errors, known)[..., None], known


def overlap_loss(overlaps: Tensor, targets: Tensor) -> Tensor:
    """Squared, so that the best output is the mean over the crops that people might draw."""
    errors, known = _centred_errors(overlaps, targets)
    return _mean_where(errors**2, known)


def teachers_loss(scores: Tensor, teacher_targets: Tensor) -> Tensor:
    """Both are [B, K, 2]. Nearly absolute, so that small gaps among good crops count too."""
    errors, known = _centred_errors(scores.transpose(1, 2), teacher_targets.transpose(1, 2))
    sizes = functional.smooth_l1_loss(errors, torch.zeros_like(errors), reduction="none", beta=0.2)
    return _mean_where(sizes, known).sum(1)


def heatmap_loss(heatmap: Tensor, target: Tensor) -> Tensor:
    """Equation 3, as a mean over the cells."""
    return (heatmap - target).abs().mean((1, 2))


def feature_loss(maps: Tensor, targets: Tensor) -> Tensor:
    """The squared error of [B, C, h, w], as a fraction of the targets' variance."""
    return ((maps - targets) ** 2).mean((1, 2, 3)) / targets.var((0, 2, 3)).mean()


def mask_divergence(logits: Tensor, probabilities: Tensor) -> Tensor:
    """Kullback-Leibler, so it is zero where the two agree."""
    error = functional.binary_cross_entropy_with_logits(logits, probabilities, reduction="none")
    entropy = torch.special.entr(probabilities) + torch.special.entr(1 - probabilities)
    divergence: Tensor = (error - entropy).mean((1, 2))
    return divergence


def centre_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Quality focal loss (Li et al. 2020): the many easy cells count for little."""
    heatmap = target[:, HEATMAP]
    error = functional.binary_cross_entropy_with_logits(logits, heatmap, reduction="none")
    focus = (logits.sigmoid() - heatmap) ** 2
    return (target[:, VALID] * focus * error).sum((1, 2)) / HEATMAP_NORMALISER


def text_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy on the mask of the lines."""
    mask = target[:, HEATMAP]
    error = functional.binary_cross_entropy_with_logits(logits, mask, reduction="none")
    return (target[:, VALID] * error).sum((1, 2)) / TEXT_NORMALISER


def box_loss(offsets: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """Minus the log of the IoU. Offsets are [B, 4, h, w]; true ones are NaN where unknown."""
    height, width = true.shape[2:]
    ys, xs = torch.meshgrid(
        *(torch.arange(n, device=true.device) + 0.5 for n in (height, width)), indexing="ij"
    )
    weights, true = weights * ~true[:, 0].isnan(), true.nan_to_num()
    # Where the frame cuts a box off, reaching past the frame is no error.
    at_frame = true >= torch.stack([xs, ys, width - xs, height - ys]) - 0.01
    offsets = torch.where(at_frame, torch.minimum(offsets, true), offsets)
    shared = _area(torch.minimum(offsets, true))
    errors = -torch.log((shared + 0.1) / (_area(offsets) + _area(true) - shared + 0.1))
    return (weights * errors).sum((1, 2)) / BOX_NORMALISER


def _area(offsets: Tensor) -> Tensor:
    return (offsets[:, 0] + offsets[:, 2]) * (offsets[:, 1] + offsets[:, 3])


def people_losses(detections: DetectionOutput, people: Tensor) -> dict[str, Tensor]:
    heads = box_loss(detections.head_offsets, people[:, OFFSETS], people[:, BOX_WEIGHT])
    bodies = box_loss(detections.person_offsets, people[:, PERSON_OFFSETS], people[:, BOX_WEIGHT])
    return {
        "heads": centre_loss(detections.head_logit, people),
        "boxes": (heads + bodies) / 2,
        "faces": face_loss(detections, people),
    }


def face_loss(detections: DetectionOutput, people: Tensor) -> Tensor:
    """It counts on labelled heads. Backs of heads have no box, so predicted heads stand in."""
    face, facing = people[:, FACE], people[:, FACING]
    errors = ~face.isnan() * functional.binary_cross_entropy_with_logits(
        detections.face_logit, face.nan_to_num(), reduction="none"
    )
    errors = errors + ~facing.isnan() * (detections.facing - facing.nan_to_num()) ** 2
    heatmap = people[:, HEATMAP]
    heads = torch.where(heatmap > 0, heatmap, detections.head_logit.detach().sigmoid())
    return (heads**2 * errors).sum((1, 2)) / BOX_NORMALISER


def subject_loss(detections: DetectionOutput, mask: Tensor) -> Tensor:
    """Cross-entropy, and a soft IoU so that a small object counts as much as a large one."""
    labelled, mask = mask[:, 0, 0] >= 0, mask.clamp(min=0)
    error = functional.binary_cross_entropy_with_logits(
        detections.subject_logit, mask, reduction="none"
    )
    probability = detections.subject_logit.sigmoid()
    shared, joined = (
        (probability * mask).sum((1, 2)),
        (probability + mask - probability * mask).sum((1, 2)),
    )
    return labelled * (error.mean((1, 2)) + 1 - (shared + 1) / (joined + 1))
