"""Run the torch module on numpy arrays, as the ONNX runner runs its export."""

import hashlib

import numpy as np
import torch

from wellframed.boxes import Floats, Pixels
from wellframed.errors import WellframedError
from wellframed.network.whole import Network, Sight


class TorchRunner:
    def __init__(self, network: Network, device: str, threads: int | None = None) -> None:
        if threads:
            torch.set_num_threads(threads)
        try:
            self.device = torch.device(device)
            self.network = network.to(self.device).eval()
        except (RuntimeError, AssertionError) as error:
            raise WellframedError(f"device {device!r}: {str(error).splitlines()[0]}") from error

    @torch.inference_mode()
    def look(self, pixels: Pixels) -> list[Floats]:
        return [_array(one) for one in self.network.maps(self.see(pixels))]

    @torch.inference_mode()
    def see(self, pixels: Pixels) -> Sight:
        return self.network.see(torch.tensor(pixels, device=self.device))

    @torch.inference_mode()
    def score(
        self, basic: Floats, person: Floats, aspect: Floats, boxes: Floats
    ) -> tuple[Floats, Floats]:
        inputs = (torch.tensor(a, device=self.device) for a in (basic, person, aspect, boxes))
        scores, heatmap = self.network.scorer(*inputs)
        return _array(scores), _array(heatmap)


class RememberingRunner(TorchRunner):
    """For validating over a frozen trunk, which sees the same in each epoch."""

    def __init__(self, network: Network, device: str, seen: dict[bytes, Sight]) -> None:
        super().__init__(network, device)
        self.seen = seen

    def see(self, pixels: Pixels) -> Sight:
        digest = hashlib.sha256(pixels.tobytes() + bytes(str(pixels.shape), "ascii")).digest()
        if digest not in self.seen:
            self.seen[digest] = super().see(pixels)
        return self.seen[digest]


def _array(tensor: torch.Tensor) -> Floats:
    return np.asarray(tensor.float().cpu())
