"""The training loop. It does not depend on Ray."""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wellframed.network.model import Network
from wellframed.training.objective import Objective
from wellframed.training.recipe import Recipe
from wellframed.training.samples import Sample

MAX_GRADIENT_NORM = 5.0


class Trainer:
    """Holds the network, its running average and the optimiser.

    `distribute` wraps the objective for several workers; a single worker leaves it out.
    """

    def __init__(
        self,
        network: Network,
        recipe: Recipe,
        total_steps: int,
        device: torch.device,
        distribute: Callable[[nn.Module], nn.Module] = lambda module: module,
    ) -> None:
        self.network, self.recipe = network, recipe
        self.total_steps, self.device = total_steps, device
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        # These stay in evaluation mode, so that their batch norms keep their statistics.
        self._fixed: list[nn.Module] = [network.trunk]
        self._start = None
        if recipe.tune == "detection":
            assert network.finder is not None
            self._start = copy.deepcopy(network).eval().requires_grad_(False)
            self._fixed += [network.finder, network.basic_map, network.scorer]
            network.scorer.requires_grad_(False)
            network.trunk.freeze_early_layers(stride=4)  # small faces show only at stride 8
        elif not recipe.trains_trunk:
            heads = [
                head for name, head in network.region_heads.items() if name != recipe.region_head
            ]
            self._fixed += [network.finder, *heads] if network.finder else []
            self._fixed += [network.basic_map, network.scorer] if recipe.region_head else []
            for part in self._fixed:
                part.requires_grad_(False)
        elif recipe.tune == "late_trunk":
            network.trunk.freeze_early_layers()
        self.averaged = copy.deepcopy(network).eval()
        self._averages = list(zip(_changing(self.averaged), _changing(network), strict=True))
        self._trainable = [
            parameter for parameter in network.parameters() if parameter.requires_grad
        ]
        bfloat16 = recipe.uses_bfloat16(device.type)
        if bfloat16 and device.type == "cpu":
            for layer in network.trunk.modules():
                if isinstance(layer, nn.Conv2d) and layer.groups > 1 and layer.stride != (1, 1):
                    _keep_single_precision(layer)
        self.objective = distribute(Objective(network, recipe, bfloat16, self._start))
        optimiser = torch.optim.AdamW if recipe.optimiser == "adamw" else torch.optim.Adam
        self.optimiser = optimiser(self._parameter_groups(), fused=True)
        self.steps = 0

    def _parameter_groups(self) -> list[dict[str, Any]]:
        recipe = self.recipe
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            if parameter.requires_grad:
                # What the frozen scorer reads moves as gently as the trunk, and is not shrunk.
                is_held = self._start is not None and not name.startswith("region_heads.")
                is_slow = is_held or name.startswith("trunk.")
                rate = recipe.trunk_learning_rate if is_slow else recipe.learning_rate
                decays = parameter.ndim > 1 and name.endswith("weight") and not is_held
                groups.setdefault((rate, recipe.weight_decay * decays), []).append(parameter)
        return [
            {"params": parameters, "peak_lr": rate, "weight_decay": decay}
            for (rate, decay), parameters in groups.items()
        ]

    def fit(self, batches: Iterable[Sequence[Sample]]) -> dict[str, float]:
        """One step for each batch. Gives the mean of each loss."""
        self.network.train()
        for part in self._fixed:
            part.eval()
        totals: Counter[str] = Counter()
        first = self.steps
        for samples in batches:
            terms = self.objective(_stacked_by_shape(samples, self.device))
            self._step(torch.stack(list(terms.values())).sum())
            totals.update({name: term.item() for name, term in terms.items()})
        return {name: total / (self.steps - first) for name, total in totals.items()}

    @torch.no_grad()
    def losses(self, batches: Iterable[Sequence[Sample]]) -> dict[str, list[float]]:
        """Each loss of the averaged network, photo by photo."""
        bfloat16 = self.recipe.uses_bfloat16(self.device.type)
        objective = Objective(self.averaged, self.recipe, bfloat16, self._start)
        values: dict[str, list[float]] = defaultdict(list)
        for samples in batches:
            for name, term in objective.by_photo(_stacked_by_shape(samples, self.device)).items():
                values[name] += term.tolist()
        return values

    def _step(self, loss: Tensor) -> None:
        self.steps += 1
        done = (self.steps - 0.5) / self.total_steps
        factor = min(done / self.recipe.warm_up, (1 + math.cos(math.pi * done)) / 2)
        for group in self.optimiser.param_groups:
            group["lr"] = factor * group["peak_lr"]
        self.optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self._trainable, MAX_GRADIENT_NORM, error_if_nonfinite=True)
        self.optimiser.step()
        weight = 1 / max(self.recipe.averaging * self.steps, 1)
        with torch.no_grad():
            for average, current in self._averages:
                average.lerp_(current, weight)

    def state(self) -> dict[str, Any]:
        parts = {name: part.state_dict() for name, part in self._parts().items()}
        return parts | {"steps": self.steps}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.steps = state["steps"]

    def _parts(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        return {"network": self.network, "averaged": self.averaged, "optimiser": self.optimiser}


def _changing(network: Network) -> list[Tensor]:
    statistics = [
        *(network.finder.buffers() if network.finder else ()),
        *network.region_heads.buffers(),
    ]
    trainable = [parameter for parameter in network.parameters() if parameter.requires_grad]
    return [*trainable, *(buffer for buffer in statistics if buffer.is_floating_point())]


def _stacked_by_shape(samples: Sequence[Sample], device: torch.device) -> list[dict[str, Tensor]]:
    """A frozen trunk's features keep each photo's own shape, so one batch may have several."""
    groups = defaultdict(list)
    for sample in samples:
        groups[tuple(map(np.shape, sample.values()))].append(sample)
    return [
        {
            name: torch.from_numpy(np.stack([one[name] for one in group])).to(device)
            for name in group[0]
        }
        for group in groups.values()
    ]


def _keep_single_precision(layer: nn.Module) -> None:
    """A CPU has no quick bfloat16 gradient for a strided depthwise convolution."""
    forward = layer.forward

    def run(maps: Tensor) -> Any:
        if not maps.requires_grad:
            return forward(maps)
        with torch.autocast("cpu", enabled=False):
            return forward(maps.float()).to(maps.dtype)

    layer.forward = run
