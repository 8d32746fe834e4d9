"""What every model offers to `Cropper`, the job and evaluation."""

from collections.abc import Sequence
from typing import Protocol

from wellframed.boxes import Floats, Size
from wellframed.models.remote import Device
from wellframed.records import Decision, Target, View


class Model(Protocol):
    def decide(self, views: Sequence[View], targets: Sequence[Target]) -> list[Decision]:
        """One decision for each view. Views may differ in shape."""

    def score(self, view: View, boxes: Floats) -> Floats:
        """[N, 4] in pixels of the full-size photo -> [N], higher is better."""


class ModelSpec(Protocol):
    """A model before its weights are loaded: cheap to make and to send to workers."""

    @property
    def identity(self) -> str:
        """Changes whenever the model's decisions may."""

    def view_size(self, size: Size) -> Size:
        """The input size that the model wants for a photo of this size."""

    def load(self, device: Device = None, threads: int | None = None) -> Model:
        """With no device it runs on the CPU without torch; otherwise its networks run there."""
