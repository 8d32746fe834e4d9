"""A model whose networks run in another process, which serves many workers in shared batches.

Only the networks run there. Decoding their maps and choosing crops take more of a CPU than feeding
a GPU does, so they stay with each worker. The server keeps nothing between requests, and so any
other can take its place.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate, pairwise
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from wellframed.network.base import Arrays, Method, WaitingRunner

if TYPE_CHECKING:
    from wellframed.models.learned import LearnedModel

MAX_BATCH = 128  # photos in one pass of a network


class Request(NamedTuple):
    method: Method | Literal["find_bodies"]
    inputs: Sequence[Any]  # a runner's batches, or views
    has_finder: bool = True  # tells a network without detection heads from its fallback detector


Remote = Callable[[Request], list[Any]]  # gives a result for each input
Device = str | Remote | None  # a torch device, a way to reach a `NetworkServer`, or ONNX Runtime


class RemoteRunner(WaitingRunner):
    def __init__(self, remote: Remote, has_finder: bool) -> None:
        self._remote, self._has_finder = remote, has_finder

    def run(self, method: Method, batches: Sequence[Arrays]) -> list[Arrays]:
        return self._remote(Request(method, batches, self._has_finder))


class NetworkServer:
    """A `Remote` for many threads. What arrives while the device is busy goes into the next run."""

    def __init__(self, model: "LearnedModel") -> None:
        self._model = model
        self._waiting: SimpleQueue[tuple[Request, Future[list[Any]]]] = SimpleQueue()
        self._device_thread = ThreadPoolExecutor(1)

    def __call__(self, request: Request) -> list[Any]:
        answer: Future[list[Any]] = Future()
        self._waiting.put((request, answer))
        self._device_thread.submit(self._serve_waiting)
        return answer.result()

    def _serve_waiting(self) -> None:
        alike = defaultdict(list)
        while not self._waiting.empty():
            request, answer = self._waiting.get()
            alike[request.method, request.has_finder].append((request.inputs, answer))
        for (method, has_finder), requests in alike.items():
            inputs = [one for own, _ in requests for one in own]
            try:
                results = iter(self._run(Request(method, inputs, has_finder)))
            except Exception as error:  # each worker then tries its photos one by one
                for _, answer in requests:
                    answer.set_exception(error)
            else:
                for own, answer in requests:
                    answer.set_result([next(results) for _ in own])

    def _run(self, request: Request) -> list[Any]:
        model, inputs = self._model, request.inputs
        if request.method == "find_bodies":
            assert model.find_bodies is not None
            return list(map(model.find_bodies, inputs))
        runner = (model.fallback_detector or model).runner if request.has_finder else model.runner
        passes = list(_passes(inputs))
        joined = [_joined([inputs[index] for index in indices]) for indices in passes]
        results: dict[int, Arrays] = {}
        for indices, outputs in zip(passes, runner.run(request.method, joined), strict=True):
            bounds = pairwise(accumulate((len(inputs[index][0]) for index in indices), initial=0))
            for index, (start, end) in zip(indices, bounds, strict=True):
                results[index] = own = [output[start:end] for output in outputs]
                if request.method == "score":
                    own[0] = own[0][:, : inputs[index][-1].shape[1]]  # without the padding
        return [results[index] for index in range(len(inputs))]


def _passes(batches: Sequence[Arrays]) -> Iterator[list[int]]:
    """Which batches share a pass. Each view shape has its own: the trunk pools over the whole
    view, so padding would make a photo's crops depend on its neighbours in the batch."""
    by_shape: dict[tuple[int, ...], list[int]] = defaultdict(list)
    photos: dict[tuple[int, ...], int] = defaultdict(int)
    for index, (first, *_) in enumerate(batches):
        shape = first.shape[1:]
        if photos[shape] and photos[shape] + len(first) > MAX_BATCH:
            yield by_shape.pop(shape)
            photos[shape] = 0
        by_shape[shape].append(index)
        photos[shape] += len(first)
    yield from by_shape.values()


def _joined(batches: Sequence[Arrays]) -> Arrays:
    """One batch. Only the numbers of boxes differ, and empty boxes make up for that."""
    if len(batches) == 1:
        return batches[0]
    joined = []
    for parts in zip(*batches, strict=True):
        if len({part.shape[1:] for part in parts}) > 1:
            most = max(part.shape[1] for part in parts)
            parts = tuple(np.pad(one, [(0, 0), (0, most - one.shape[1]), (0, 0)]) for one in parts)
        joined.append(np.concatenate(parts))
    return joined
