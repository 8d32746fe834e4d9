import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from support import REPOSITORY
from support.processes import wait_until
from wellframed.models import remote
from wellframed.models.folder import ModelFolder
from wellframed.models.remote import NetworkServer, Request
from wellframed.photos import Photo
from wellframed.records import Target


class HeldRunner:
    """Its first run lasts until `go` is set, so that requests pile up behind it."""

    def __init__(self, runner):
        self.runner, self.runs, self.go = runner, [], threading.Event()

    def run(self, method, batches):
        self.runs.append(sorted(len(batch[0]) for batch in batches))
        self.go.wait()
        return self.runner.run(method, batches)


def served_together(runner, requests):
    """The results of all requests but the first, and the size of each pass that they took."""
    held = HeldRunner(runner)
    server = NetworkServer(SimpleNamespace(runner=held, fallback_detector=None))
    with ThreadPoolExecutor(len(requests)) as workers:
        workers.submit(server, requests[0])
        wait_until(lambda: held.runs, "the first run")
        answers = [workers.submit(server, request) for request in requests[1:]]
        wait_until(lambda: server._waiting.qsize() == len(answers), "the other requests")
        held.go.set()
    return [answer.result() for answer in answers], held.runs[1:]


@pytest.fixture(scope="module")
def model():
    return ModelFolder.read().load(threads=1)


def noise(*shape):
    return np.random.default_rng(shape).integers(0, 256, (*shape, 3), np.uint8)


@pytest.mark.parametrize(("most", "passes"), [(128, [3, 4]), (3, [1, 3, 3])])
def test_one_run_serves_all_workers_and_shapes(model, monkeypatch, most, passes):
    monkeypatch.setattr(remote, "MAX_BATCH", most)
    inputs = [[noise(1, 64, 96)], [noise(2, 96, 64)]], [[noise(1, 96, 64)], [noise(3, 64, 96)]]
    requests = [Request("infer", one) for one in (inputs[0], *inputs)]
    results, runs = served_together(model.runner, requests)
    assert runs == [passes]
    for own, batches in zip(results, inputs, strict=True):
        for outputs, (pixels,) in zip(own, batches, strict=True):
            for output, alone in zip(outputs, model.runner.infer(pixels), strict=True):
                np.testing.assert_allclose(output, alone, atol=1e-3)


def test_workers_with_different_numbers_of_boxes_share_a_pass(model):
    def arguments(count):
        corners = np.random.default_rng(count).random((1, count, 4), np.float32) * 0.4
        basic = model.runner.infer(noise(count, 64, 96)[:1])[0]
        boxes = corners + np.float32([0, 0, 0.6, 0.6])
        return basic, np.zeros((1, 4), np.float32), np.ones(1, np.float32), boxes

    inputs = [arguments(count) for count in (1, 2, 5)]
    results, runs = served_together(model.runner, [Request("score", [one]) for one in inputs])
    assert runs == [[2]]
    for [(scores, _)], own in zip(results, inputs[1:], strict=True):
        np.testing.assert_allclose(scores, model.runner.score(*own)[0], atol=1e-4)


def test_a_remote_model_crops_as_a_local_one_with_one_trunk_request(model):
    server, methods = NetworkServer(model), []

    def ask(request):
        methods.append(request.method)
        return server(request)

    sizes = {"cat": (96, 64), "rocket": (64, 96), "coffee": (96, 64)}
    views = [Photo(REPOSITORY / "samples" / f"{x}.jpg").view(size) for x, size in sizes.items()]
    together = ModelFolder.read().load(ask).decide(views, [Target(1.0)])
    alone = [model.decide([view], [Target(1.0)])[0] for view in views]
    assert [one.crops[0].box for one in together] == [one.crops[0].box for one in alone]
    assert methods.count("infer") == 1 and len(methods) <= 3


def test_a_fault_reaches_the_worker_and_the_server_goes_on(model):
    server = NetworkServer(model)
    with pytest.raises(Exception, match="pixels"):
        server(Request("infer", [[np.zeros((1, 2), np.uint8)]]))
    assert server(Request("infer", [[noise(1, 64, 64)]]))
