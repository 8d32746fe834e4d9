"""One Ray actor for each GPU, which runs the networks for all the CPU workers."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import ray
from ray.exceptions import RayActorError

from wellframed.errors import TransientError
from wellframed.executors.cluster import restore_home
from wellframed.models.base import ModelSpec
from wellframed.models.learned import LearnedModel
from wellframed.models.remote import NetworkServer, Request
from wellframed.stages.isolation import StartFailed

_SPARE_TRIES = 3  # beyond one for each actor, as a lost node takes many at once


class NetworkActor:
    def __init__(self, spec: ModelSpec, device: str) -> None:
        restore_home()
        self._server = NetworkServer(cast(LearnedModel, spec.load(device, threads=1)))

    def run(self, request: Request) -> list[Any]:
        return self._server(request)

    def ping(self) -> None:
        pass


@contextmanager
def network_actors(spec: ModelSpec, device: str, gpus: int, callers: int) -> Iterator[list[Any]]:
    """Ray starts a lost one again as soon as a GPU is free."""
    options = {"num_cpus": 0, "num_gpus": 1, "max_restarts": -1, "max_concurrency": callers}
    actor_class: Any = ray.remote(NetworkActor)
    kept_spec = ray.put(spec)  # a restart needs it again, and Ray would not keep its own copy
    actors = [actor_class.options(**options).remote(kept_spec, device) for _ in range(gpus)]
    try:
        yield actors
    finally:
        for actor in actors:
            ray.kill(actor)


class AnyActor:
    """A `Remote` that asks any actor that is up, and another if that one is lost."""

    def __init__(self, actors: list[Any]) -> None:
        self._actors = actors
        self._pings = [_ping(actor) for actor in actors]

    def __call__(self, request: Request) -> list[Any]:
        for _ in range(len(self._actors) + _SPARE_TRIES):
            index = self.pick()
            try:
                results: list[Any] = ray.get(self._actors[index].run.remote(request))
            except RayActorError:
                self._pings[index] = _ping(self._actors[index])
            else:
                return results
        raise TransientError("the GPU actors kept dying while they held the photo")

    def pick(self) -> int:
        """Waits until an actor is up."""
        pings = list(self._pings)
        answered, _ = ray.wait(pings, num_returns=len(pings), timeout=0)
        ping = random.choice(answered or ray.wait(pings)[0])
        try:
            ray.get(ping)
        except RayActorError as error:
            cause = str(error).strip().splitlines()[-1]
            raise StartFailed(f"a GPU actor could not start: {cause}") from error
        return pings.index(ping)


def _ping(actor: Any) -> Any:
    """It is answered once the actor has started, or started again."""
    return actor.ping.options(max_task_retries=-1).remote()
