"""What runs a network on NumPy arrays. It needs no torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal

from numpy.typing import NDArray

from wellframed.boxes import Floats, Pixels

Method = Literal["infer", "score"]
Arrays = Sequence[NDArray[Any]]  # a method's arguments or results, with a row for each photo


class Runner(ABC):
    """The network's two halves on a batch of one shape; see `Network` and `Scorer`."""

    @abstractmethod
    def infer(self, pixels: Pixels) -> Sequence[Floats]:
        """The basic map, then those that the network has of the people, subject and region maps."""

    @abstractmethod
    def score(
        self, basic: Floats, person: Floats, aspect: Floats, boxes: Floats
    ) -> Sequence[Floats]:
        """The scores and the content heatmap."""

    def run(self, method: Method, batches: Sequence[Arrays]) -> list[Arrays]:
        """Batches of any shapes. A runner that has to wait for its device waits once for all."""
        return [getattr(self, method)(*arguments) for arguments in batches]


class WaitingRunner(Runner):
    """One that defines `run`, from which the two halves follow."""

    @abstractmethod
    def run(self, method: Method, batches: Sequence[Arrays]) -> list[Arrays]: ...

    def infer(self, pixels: Pixels) -> Sequence[Floats]:
        return self.run("infer", [[pixels]])[0]

    def score(
        self, basic: Floats, person: Floats, aspect: Floats, boxes: Floats
    ) -> Sequence[Floats]:
        return self.run("score", [[basic, person, aspect, boxes]])[0]
