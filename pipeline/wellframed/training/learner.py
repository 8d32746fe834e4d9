"""The training loop. It knows nothing of Ray."""

import copy
import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from wellframed.network.whole import Network
from wellframed.training.objective import Objective
from wellframed.training.recipe import Recipe

WARM_UP = 0.04  # of all steps
LONGEST_GRADIENT = 5.0


class Learner:
    """Holds the network, its running average and the optimiser.

    `distribute` wraps the objective for several workers; alone, leave it out.
    """

    def __init__(
        self,
        recipe: Recipe,
        mean_rating: float,
        total_steps: int,
        device: torch.device,
        distribute: Callable[[nn.Module], nn.Module] = lambda module: module,
    ) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe, self.total_steps, self.device = recipe, total_steps, device
        self.network = Network(recipe.architecture, recipe.pretrained)
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.network.trunk.tune_late_layers(recipe.trunk_learning_rate > 0)
        self.averaged = copy.deepcopy(self.network).eval()
        bfloat16 = {"auto": device.type == "cuda", "bfloat16": True}.get(recipe.precision, False)
        if bfloat16 and device.type == "cpu":
            for layer in self.network.trunk.modules():
                if isinstance(layer, nn.Conv2d) and layer.groups > 1 and layer.stride != (1, 1):
                    _keep_single_precision(layer)
        self.objective = distribute(Objective(self.network, recipe.losses, mean_rating, bfloat16))
        self.optimiser = torch.optim.AdamW(self._parameter_groups(), fused=True)
        self.steps = 0

    def _parameter_groups(self) -> list[dict[str, Any]]:
        recipe = self.recipe
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            if parameter.requires_grad:
                in_trunk = name.startswith("trunk.")
                rate = recipe.trunk_learning_rate if in_trunk else recipe.learning_rate
                decays = parameter.ndim > 1 and name.endswith("weight")
                groups.setdefault((rate, recipe.weight_decay * decays), []).append(parameter)
        return [
            {"params": parameters, "top_rate": rate, "weight_decay": decay}
            for (rate, decay), parameters in groups.items()
        ]

    def learn(self, batches: Iterable[dict[str, Tensor]]) -> dict[str, float]:
        """One step for each batch. Gives the mean of each loss."""
        self.network.train()
        self.network.trunk.eval()  # its batch norms keep ImageNet's statistics
        totals: Counter[str] = Counter()
        first = self.steps
        for batch in batches:
            terms = self.objective({name: value.to(self.device) for name, value in batch.items()})
            self._step(sum(terms.values()))
            totals.update({name: term.item() for name, term in terms.items()})
        return {name: total / (self.steps - first) for name, total in totals.items()}

    def _step(self, loss: Tensor) -> None:
        self.steps += 1
        done = (self.steps - 0.5) / self.total_steps
        share = min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)
        for group in self.optimiser.param_groups:
            group["lr"] = share * group["top_rate"]
        self.optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(
            self.network.parameters(), LONGEST_GRADIENT, error_if_nonfinite=True
        )
        self.optimiser.step()
        pace = 1 / max(self.recipe.averaging * self.steps, 1)
        current = self.network.state_dict()
        for name, average in self.averaged.state_dict().items():
            if average.is_floating_point():
                average.lerp_(current[name], pace)

    def state(self) -> dict[str, Any]:
        parts = {name: part.state_dict() for name, part in self._parts().items()}
        return parts | {"steps": self.steps}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.steps = state["steps"]

    def _parts(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        return {"network": self.network, "averaged": self.averaged, "optimiser": self.optimiser}


def _keep_single_precision(layer: nn.Module) -> None:
    """A CPU has no quick bfloat16 gradient for a strided depthwise convolution."""
    forward = layer.forward

    def run(maps: Tensor) -> Any:
        if not maps.requires_grad:
            return forward(maps)
        with torch.autocast("cpu", enabled=False):
            return forward(maps.float()).to(maps.dtype)

    layer.forward = run  # type: ignore[method-assign]
