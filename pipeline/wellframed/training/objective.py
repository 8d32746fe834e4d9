"""The network and its losses as one module, which DistributedDataParallel wraps."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn

from wellframed.models.learned import OVERLAP, RATING
from wellframed.models.lookup import OWN_PEOPLE
from wellframed.models.people import find_people, partition_box
from wellframed.network.architecture import FINEST_STRIDE
from wellframed.network.detection import DetectionOutput
from wellframed.network.model import Features, Network, people_map
from wellframed.training import losses
from wellframed.training.crop_targets import NO_GROUP
from wellframed.training.recipe import Recipe
from wellframed.training.samples import FEATURES

Batch = dict[str, Tensor]  # stacked samples


class Objective(nn.Module):
    def __init__(self, network: Network, recipe: Recipe, bfloat16: bool) -> None:
        super().__init__()
        self.network, self.recipe, self.mixed = network, recipe, bfloat16

    def forward(self, batches: list[Batch]) -> dict[str, Tensor]:
        """Each weighted loss, as a mean over all photos: so that workers' means can be averaged."""
        photos = sum(len(batch["crops"]) for batch in batches)
        terms = defaultdict(list)
        for batch in batches:
            for name, values in self._terms(batch).items():
                terms[name].append(values)
        return {
            name: getattr(self.recipe.losses, name) * torch.cat(values).sum() / photos
            for name, values in terms.items()
        }

    def _terms(self, batch: Batch) -> dict[str, Tensor]:
        # Only the convolutions: box coordinates need more digits than bfloat16 has.
        with torch.autocast(batch["crops"].device.type, torch.bfloat16, enabled=self.mixed):
            if self.recipe.frozen:
                names = sorted(name for name in batch if name.startswith(FEATURES))
                encoded = Features([batch[name].float() for name in names], None)
            else:
                encoded = self.network.encode(batch["pixels"])
            basic = self.network.basic_map(encoded.features)
        terms, detections = {}, encoded.detections
        if detections is not None:
            terms["heads"] = losses.head_loss(detections, batch["people"])
            terms["boxes"] = losses.box_loss(detections, batch["people"])
            terms["faces"] = losses.face_loss(detections, batch["people"])
            terms["subject"] = losses.subject_loss(detections, batch["subject"])
        scored = (batch["groups"] != NO_GROUP).any(1) | batch["teacher_targets"].isfinite().any(
            2
        ).any(1)
        if scored.any():
            part = {name: values[scored] for name, values in batch.items() if values.ndim < 4}
            if detections is not None and self.recipe.people == OWN_PEOPLE:
                part["person"] = _main_people(detections, scored)
            terms |= self._crop_terms(basic[scored].float(), part)
        return terms

    def _crop_terms(self, basic: Tensor, batch: Batch) -> dict[str, Tensor]:
        """Equation 7 for rated photos; the others give only an order."""
        ratings, groups, rated = batch["ratings"], batch["groups"], batch["rated"]
        scorer = self.network.scorer
        outputs, heatmap = scorer(basic, batch["person"], batch["aspect"], batch["crops"])
        scores = outputs[..., RATING]
        ranking = losses.ranking_loss(scores, ratings, groups)
        terms = {
            "rating": rated * (losses.regression_loss(scores, ratings, groups) + ranking),
            "preference": ~rated * ranking,
        }
        if self.recipe.architecture.overlap_share:
            terms["overlap"] = losses.overlap_loss(outputs[..., OVERLAP], batch["overlaps"])
        if self.recipe.teachers:
            terms["teachers"] = losses.teachers_loss(outputs, batch["teacher_targets"])
        if scorer.heatmap is not None:
            terms["heatmap"] = rated * losses.heatmap_loss(heatmap, batch["heatmap"])
        return terms


def _main_people(detections: DetectionOutput, chosen: Tensor) -> Tensor:
    """The scorer is trained with the detected main person, as that is what it gets in use."""
    maps = people_map(detections)[chosen].detach()
    size = FINEST_STRIDE * maps.shape[3], FINEST_STRIDE * maps.shape[2]
    boxes = [partition_box(find_people(one, size), size) for one in maps.cpu().numpy()]
    return maps.new_tensor(np.array(boxes))
