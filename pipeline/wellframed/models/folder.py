"""A trained model's folder: settings, safetensors, two ONNX graphs and a card. No pickles."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import ValidationError

from wellframed.boxes import Size
from wellframed.errors import WellframedError
from wellframed.models.learned import LearnedModel
from wellframed.models.people import PeopleSource
from wellframed.models.remote import Device, RemoteRunner
from wellframed.network.architecture import Architecture
from wellframed.network.base import Runner
from wellframed.settings import Settings

if TYPE_CHECKING:
    from wellframed.network.model import Network

DEFAULT_FOLDER = Path(__file__).parent / "default"
SETTINGS, CARD = "settings.json", "README.md"
UNFINISHED = "unfinished-training"  # checkpoints and the default cache, until training ends
WEIGHTS, LOOK_GRAPH, SCORER_GRAPH = "weights.safetensors", "look.onnx", "scorer.onnx"


class FolderSettings(Settings):
    format_version: Literal[1] = 1
    architecture: Architecture
    sha256: dict[str, str]
    """Of each weights file, so that a broken or mixed-up copy is caught before it crops."""


def require_extra(purpose: str, *packages: str) -> None:
    if not all(find_spec(package) for package in packages):
        raise WellframedError(f"{purpose} needs wellframed to be installed with its train extra")


@dataclass(frozen=True)
class ModelFolder:
    """The `ModelSpec` of a trained model. It carries its files, so that it can go to any worker."""

    name: str
    settings: FolderSettings
    files: dict[str, bytes] = field(repr=False)
    people: PeopleSource | None = None

    @classmethod
    def read(cls, name: str | os.PathLike[str] = "default") -> "ModelFolder":
        """The default model, or a folder that is local or in a bucket."""
        # Not at the top: a worker's child process reads no folder, and is 30 MB smaller for it.
        from wellframed.storage import StorageError, open_store

        folder = open_store(DEFAULT_FOLDER if name == "default" else name)
        try:
            settings = FolderSettings.model_validate_json(folder.read(SETTINGS))
            files = {file: folder.read(file) for file in (WEIGHTS, LOOK_GRAPH, SCORER_GRAPH)}
        except StorageError as error:
            raise WellframedError(
                f"model {os.fspath(name)!r} is not default, gbvs or a model's folder: {error}"
            ) from error
        except ValidationError as error:
            first = error.errors()[0]
            place = "".join(f"{part}: " for part in first["loc"])
            raise WellframedError(f"{folder.locate(SETTINGS)}: {place}{first['msg']}") from error
        for file, content in files.items():
            if hashlib.sha256(content).hexdigest() != settings.sha256.get(file):
                raise WellframedError(f"{folder.locate(file)} is damaged, or is another model's")
        return cls("default" if name == "default" else "trained", settings, files)

    @property
    def identity(self) -> str:
        # Unset settings are left out, so that a later release's new ones change nothing.
        stored = self.settings.model_dump_json(exclude_unset=True)
        own = f"{self.name}-{hashlib.sha256(stored.encode()).hexdigest()[:12]}"
        return own if self.people is None else f"{own}+{self.people.identity}"

    def with_only(self, *files: str) -> "ModelFolder":
        """A smaller copy, for a process that runs the networks in one way or not at all."""
        return replace(self, files={name: self.files[name] for name in files})

    def view_size(self, size: Size) -> Size:
        return self.settings.architecture.view_size(size)

    def load(self, device: Device = None, threads: int | None = None) -> LearnedModel:
        runner = self.runner(device, threads)
        return model_around(runner, self.settings.architecture, self.people, device, threads)

    def runner(self, device: Device, threads: int | None) -> Runner:
        if device is None:
            from wellframed.models.onnx_runner import OnnxRunner

            return OnnxRunner(self.files[LOOK_GRAPH], self.files[SCORER_GRAPH], threads)
        if callable(device):
            return RemoteRunner(device, self.settings.architecture.has_finder)
        require_extra(f"device {device!r}", "torch", "timm")
        from wellframed.network.runner import TorchRunner

        return TorchRunner(self.network(), device, threads)

    def network(self) -> "Network":
        from safetensors.torch import load

        from wellframed.network.model import Network

        network = Network(self.settings.architecture)
        network.load_state_dict(load(self.files[WEIGHTS]))
        return network


def model_around(
    runner: Runner,
    architecture: Architecture,
    people: PeopleSource | None,
    device: Device,
    threads: int | None,
) -> LearnedModel:
    """A network without people and subject heads uses the default model's."""
    fallback_detector = (
        None if architecture.has_finder else ModelFolder.read().load(device, threads)
    )
    find_bodies = None if people is None else people.load(device, threads)
    return LearnedModel(runner, architecture, fallback_detector, find_bodies)
