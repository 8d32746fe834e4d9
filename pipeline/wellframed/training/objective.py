"""The network and its losses as one module, which is what the workers keep in step."""

import numpy as np
import torch
from torch import Tensor, nn

from wellframed.models.people import find_people, partition_box
from wellframed.network.whole import Network, people_map
from wellframed.training import losses
from wellframed.training.lessons import NO_GROUP
from wellframed.training.recipe import LossWeights


class Objective(nn.Module):
    def __init__(
        self, network: Network, weights: LossWeights, mean_rating: float, bfloat16: bool
    ) -> None:
        super().__init__()
        self.network = network
        self.weights = weights
        self.mean_rating = mean_rating
        self.bfloat16 = bfloat16

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Stacked `Lesson`s -> each weighted loss, as a mean over all photos of the batch."""
        pixels = batch["pixels"]
        with torch.autocast(pixels.device.type, torch.bfloat16, enabled=self.bfloat16):
            basic, found = self.network.look(pixels)
        terms = {
            "heads": losses.head_loss(found, batch["people"]),
            "boxes": losses.box_loss(found, batch["people"]),
            "subject": losses.subject_loss(found, batch["subject"]),
        }
        scored = (batch["groups"] != NO_GROUP).any(1)
        if scored.any():
            # The scorer learns with the main person that it will be given later: the finder's.
            size = pixels.shape[2], pixels.shape[1]
            maps = people_map(found)[scored].detach().cpu().numpy()
            person = np.array([partition_box(find_people(one, size), size) for one in maps])
            part = {name: values[scored] for name, values in batch.items()}
            terms |= self._crop_terms(basic[scored].float(), person, part)
        return {
            name: getattr(self.weights, name) * values.sum() / len(pixels)
            for name, values in terms.items()
        }

    def _crop_terms(
        self, basic: Tensor, person: np.ndarray, batch: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        """Equation 7 for rated photos; the others give only an order."""
        crops, ratings, groups, rated = (batch[n] for n in ("crops", "ratings", "groups", "rated"))
        scorer = self.network.scorer
        scores, heatmap = scorer(basic, basic.new_tensor(person), batch["aspect"], crops)
        ranking = losses.ranking_loss(scores, ratings, groups)
        terms = {
            "rating": rated * (losses.regression_loss(scores, ratings, groups) + ranking),
            "preference": ~rated * ranking,
        }
        if scorer.heatmap is not None:
            target = losses.pseudo_heatmap(crops, ratings, groups, self.mean_rating, scorer.side)
            terms["heatmap"] = rated * losses.heatmap_loss(heatmap, target)
        return terms
