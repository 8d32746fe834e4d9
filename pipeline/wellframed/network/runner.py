"""Run the torch module on numpy arrays, as the ONNX runner runs its export."""

import hashlib
from typing import Any

import numpy as np
import torch

from wellframed.boxes import Floats, Pixels
from wellframed.errors import WellframedError
from wellframed.network.model import Features, Network

_ENCODER_VALUES = 2**28  # in E^g's first map, which is the scorer's largest: 1 GB


class TorchRunner:
    """A batch synchronises with the device twice: for its maps, and for its scores.

    With `half`, the default on CUDA, the trunk runs in half precision. The scorer never does:
    good crops differ by less than it could tell apart.
    """

    def __init__(
        self, network: Network, device: str, threads: int | None = None, half: bool | None = None
    ) -> None:
        if threads:
            torch.set_num_threads(threads)
        try:
            self.device = torch.device(device)
            self.network = network.to(self.device).eval()
        except (RuntimeError, AssertionError) as error:
            raise WellframedError(f"device {device!r}: {str(error).splitlines()[0]}") from error
        self._on_cuda = self.device.type == "cuda"
        self._half = self._on_cuda if half is None else half

    @torch.inference_mode()
    def infer(self, pixels: Pixels) -> list[Any]:
        """The basic map, which only `score` reads, stays a tensor on the device."""
        with torch.autocast(self.device.type, torch.float16, enabled=self._half):
            basic, *maps = self.network.maps(self.encode(pixels))
        return [basic.float(), *map(_array, maps)]

    @torch.inference_mode()
    def encode(self, pixels: Pixels) -> Features:
        return self.network.encode(self._to_device(pixels))

    @torch.inference_mode()
    def score(
        self, basic: Any, person: Floats, aspect: Floats, boxes: Floats
    ) -> tuple[Floats, Floats]:
        settings = self.network.architecture.scorer
        per_box = len(boxes) * settings.encoder_channels[0] * settings.heatmap_side**2
        photos = basic, self._to_device(person), self._to_device(aspect)
        parts = torch.split(self._to_device(boxes), max(_ENCODER_VALUES // per_box, 1), dim=1)
        scores, heatmaps = zip(*(self.network.scorer(*photos, one) for one in parts), strict=True)
        return _array(torch.cat(scores, dim=1)), _array(heatmaps[0])

    def _to_device(self, array: Pixels | Floats) -> torch.Tensor:
        """Pinned memory makes the copy to a GPU asynchronous."""
        tensor = torch.tensor(array)
        if self._on_cuda:
            tensor = tensor.pin_memory()
        return tensor.to(self.device, non_blocking=self._on_cuda)


class CachingRunner(TorchRunner):
    """For validating over a frozen trunk, whose features are the same in each epoch."""

    def __init__(self, network: Network, device: str, cached: dict[bytes, Features]) -> None:
        super().__init__(network, device)
        self.cached = cached

    def encode(self, pixels: Pixels) -> Features:
        digest = hashlib.sha256(pixels.tobytes() + bytes(str(pixels.shape), "ascii")).digest()
        if digest not in self.cached:
            self.cached[digest] = super().encode(pixels)
        return self.cached[digest]


def _array(tensor: torch.Tensor) -> Floats:
    return np.asarray(tensor.float().cpu())
