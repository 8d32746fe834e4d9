"""Run the torch module on numpy arrays, as the ONNX runner runs its export."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
import torch

from wellframed.boxes import Floats, Pixels
from wellframed.errors import WellframedError
from wellframed.network.base import Arrays, Method, WaitingRunner
from wellframed.network.model import Features, Network

_TYPES = {"uint8": torch.uint8, "float32": torch.float32}
_ENCODER_VALUES = 2**28  # in E^g's first map, which is the scorer's largest: 1 GB


class TorchRunner(WaitingRunner):
    """With `half`, the default on CUDA, the trunk runs in half precision. The scorer always has
    full single precision, without TF32: good crops differ by less than that could tell apart.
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
    def run(self, method: Method, batches: Sequence[Arrays]) -> list[Arrays]:
        """Every pass is queued on the device before the first result is fetched."""
        with _without_tf32():
            queued = [self._maps(*x) if method == "infer" else self._scores(*x) for x in batches]
        return [[np.asarray(tensor.float().cpu()) for tensor in outputs] for outputs in queued]

    @torch.inference_mode()
    def encode(self, pixels: Pixels) -> Features:
        return self.network.encode(self._to_device(pixels))

    def _maps(self, pixels: Pixels) -> list[torch.Tensor]:
        with torch.autocast(self.device.type, torch.float16, enabled=self._half):
            return self.network.maps(self.encode(pixels))

    def _scores(self, *inputs: Floats) -> list[torch.Tensor]:
        *photos, boxes = map(self._to_device, inputs)
        settings = self.network.architecture.scorer
        per_box = len(boxes) * settings.encoder_channels[0] * settings.heatmap_side**2
        parts = torch.split(boxes, max(_ENCODER_VALUES // per_box, 1), dim=1)
        scores, heatmaps = zip(*(self.network.scorer(*photos, one) for one in parts), strict=True)
        return [torch.cat(scores, dim=1), heatmaps[0]]

    def _to_device(self, array: Pixels | Floats) -> torch.Tensor:
        """Pinned memory makes the copy to a GPU asynchronous."""
        tensor = torch.empty(array.shape, dtype=_TYPES[array.dtype.name], pin_memory=self._on_cuda)
        tensor.numpy()[...] = array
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


@contextmanager
def _without_tf32() -> Iterator[None]:
    """CUDA's convolutions use it by default. The settings are process-wide, so they go back."""
    backends = [cast(Any, torch.backends.cudnn).conv, torch.backends.cuda.matmul]
    before = [backend.fp32_precision for backend in backends]
    for backend in backends:
        backend.fp32_precision = "ieee"
    try:
        yield
    finally:
        for backend, precision in zip(backends, before, strict=True):
            backend.fp32_precision = precision
