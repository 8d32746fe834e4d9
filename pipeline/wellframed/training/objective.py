"""The network and its losses as one module, which DistributedDataParallel wraps."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wellframed.labels.example import TEXT
from wellframed.models.learned import OVERLAP, RATING
from wellframed.models.lookup import OWN_PEOPLE
from wellframed.models.people import find_people, partition_box
from wellframed.network.architecture import FINEST_STRIDE
from wellframed.network.detection import DetectionOutput
from wellframed.network.model import Features, Network, people_map
from wellframed.training import losses
from wellframed.training.crop_targets import NO_GROUP
from wellframed.training.detection_targets import BOX_WEIGHT, FACE, HEATMAP, OFFSETS, VALID
from wellframed.training.recipe import Recipe
from wellframed.training.samples import FEATURES

POSSIBLE_HEAD = 0.3
FACELESS_WEIGHT = 0.25  # of a faceless head as background, where only faces are labelled
DISTILLED_EVERY = 3  # photos; the starting network's pass takes a third as long as a step

Batch = dict[str, Tensor]  # stacked samples


class Objective(nn.Module):
    """`start` is a frozen network whose basic map and subject mask this one is held to."""

    def __init__(
        self, network: Network, recipe: Recipe, bfloat16: bool, start: Network | None = None
    ) -> None:
        super().__init__()
        self.network, self.recipe, self.mixed, self.start = network, recipe, bfloat16, start

    def forward(self, batches: list[Batch]) -> dict[str, Tensor]:
        """Each weighted loss, as a mean over all photos: so that workers' means can be averaged."""
        photos = sum(len(next(iter(batch.values()))) for batch in batches)
        return {name: values.sum() / photos for name, values in self.by_photo(batches).items()}

    def by_photo(self, batches: list[Batch]) -> dict[str, Tensor]:
        """Each weighted loss, for each photo that it applies to."""
        terms = defaultdict(list)
        for batch in batches:
            compute = self._region_terms if self.recipe.region_head else self._terms
            for name, values in compute(batch).items():
                terms[name].append(getattr(self.recipe.losses, name) * values)
        return {name: torch.cat(values) for name, values in terms.items()}

    def _autocast(self, like: Tensor) -> torch.autocast:
        """Only for the convolutions: box coordinates need more digits than bfloat16 has."""
        return torch.autocast(like.device.type, torch.bfloat16, enabled=self.mixed)

    def _region_terms(self, batch: Batch) -> dict[str, Tensor]:
        with self._autocast(batch["pixels"]):
            encoded = self.network.encode(batch["pixels"], detach_cues=False)
        regions, detections = encoded.regions, encoded.detections
        assert regions is not None and detections is not None
        kinds = self.recipe.architecture.region_kinds
        terms: dict[str, Tensor] = defaultdict(lambda: regions.new_zeros(len(regions)))
        for index, kind in enumerate(self.recipe.trained_kinds):
            maps, target = regions[:, kinds.index(kind)], batch["regions"][:, index]
            if kind == TEXT:
                terms["text"] += losses.text_loss(maps[:, 0], target)
            else:
                terms["regions"] += losses.centre_loss(maps[:, 0], target)
            weights = target[:, BOX_WEIGHT]
            terms["region_boxes"] += losses.box_loss(maps[:, 1:], target[:, OFFSETS], weights)
        if self.recipe.region_head == "standard":
            people = with_backs_of_heads(batch["people"], batch["faces_only"], detections)
            terms |= losses.people_losses(detections, people)
        if self.start is not None:
            terms |= self._distillation_terms(self.start, batch["pixels"], encoded)
        return terms

    def _distillation_terms(
        self, start: Network, pixels: Tensor, encoded: Features
    ) -> dict[str, Tensor]:
        """Learning without forgetting (Li and Hoiem 2016), for the outputs that get no labels."""
        assert encoded.detections is not None
        some = slice(None, None, DISTILLED_EVERY)
        with self._autocast(pixels):
            with torch.no_grad():
                old_basic, _, old_subject, *_ = start(pixels[some])
            basic = self.network.basic_map([one[some] for one in encoded.features])
        terms = {name: old_subject.new_zeros(len(pixels)) for name in ("basic_map", "subject")}
        terms["basic_map"][some] = losses.feature_loss(basic.float(), old_basic.float())
        terms["subject"][some] = losses.mask_divergence(
            encoded.detections.subject_logit[some], old_subject
        )
        return {name: values * len(pixels) / len(old_subject) for name, values in terms.items()}

    def _terms(self, batch: Batch) -> dict[str, Tensor]:
        with self._autocast(batch["crops"]):
            if self.recipe.frozen:
                names = sorted(name for name in batch if name.startswith(FEATURES))
                encoded = Features([batch[name].float() for name in names])
            else:
                encoded = self.network.encode(batch["pixels"])
            basic = self.network.basic_map(encoded.features)
        terms, detections = {}, encoded.detections
        if detections is not None:
            terms = losses.people_losses(detections, batch["people"])
            terms["subject"] = losses.subject_loss(detections, batch["subject"])
        distilled = batch["teacher_targets"].isfinite().flatten(1).any(1)
        scored = (batch["groups"] != NO_GROUP).any(1) | distilled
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


def with_backs_of_heads(people: Tensor, faces_only: Tensor, found: DetectionOutput) -> Tensor:
    """Labels of faces omit them. So an unlabelled head shows no face, but may well be a head."""
    head, face = found.head_logit.detach().sigmoid(), found.face_logit.detach().sigmoid()
    unlabelled = (people[:, HEATMAP] == 0) & (people[:, VALID] > 0) & faces_only[:, None, None]
    possible = unlabelled & (functional.max_pool2d(head, 3, stride=1, padding=1) > POSSIBLE_HEAD)
    people = people.clone()
    people[:, FACE] = torch.where(possible, 0, people[:, FACE])
    people[:, VALID] *= torch.where(possible, face.clamp(min=FACELESS_WEIGHT), 1)
    return people


def _main_people(detections: DetectionOutput, chosen: Tensor) -> Tensor:
    """The scorer is trained with the detected main person, as that is what it gets in use."""
    maps = people_map(detections)[chosen].detach()
    size = FINEST_STRIDE * maps.shape[3], FINEST_STRIDE * maps.shape[2]
    boxes = [partition_box(find_people(one, size), size) for one in maps.cpu().numpy()]
    return maps.new_tensor(np.array(boxes))
