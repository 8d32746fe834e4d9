"""Run the torch module on numpy arrays, as the ONNX runner runs its export."""

import numpy as np
import torch

from wellframed.boxes import Floats, Pixels
from wellframed.network.whole import Network


class TorchRunner:
    def __init__(self, network: Network, device: str, threads: int | None = None) -> None:
        if threads:
            torch.set_num_threads(threads)
        self.device = torch.device(device)
        self.network = network.to(self.device).eval()

    @torch.inference_mode()
    def look(self, pixels: Pixels) -> tuple[Floats, Floats, Floats]:
        basic, people, subjects = self.network(torch.tensor(pixels, device=self.device))
        return _array(basic), _array(people), _array(subjects)

    @torch.inference_mode()
    def score(
        self, basic: Floats, person: Floats, aspect: Floats, boxes: Floats
    ) -> tuple[Floats, Floats]:
        inputs = (torch.tensor(a, device=self.device) for a in (basic, person, aspect, boxes))
        scores, heatmap = self.network.scorer(*inputs)
        return _array(scores), _array(heatmap)


def _array(tensor: torch.Tensor) -> Floats:
    return np.asarray(tensor.float().cpu())
