"""A trained model's folder: settings, safetensors, two ONNX graphs and a card. No pickles."""

import hashlib
import os
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import ValidationError

from wellframed.boxes import Size
from wellframed.errors import WellframedError
from wellframed.models.architecture import Architecture
from wellframed.models.learned import LearnedModel
from wellframed.settings import Settings

if TYPE_CHECKING:
    from wellframed.network.whole import Network

DEFAULT_FOLDER = Path(__file__).parent / "default"
SETTINGS, CARD = "settings.json", "README.md"
WEIGHTS, LOOK_GRAPH, SCORER_GRAPH = "weights.safetensors", "look.onnx", "scorer.onnx"


class FolderSettings(Settings):
    format_version: Literal[1] = 1
    architecture: Architecture
    sha256: dict[str, str]
    """Of each weights file, so that a broken or mixed-up copy is caught before it crops."""


def require_torch(purpose: str) -> None:
    if not all(find_spec(package) for package in ("torch", "timm")):
        raise WellframedError(f'{purpose} needs the train extra: pip install ".[train]"')


@dataclass(frozen=True)
class ModelFolder:
    """The `ModelSpec` of a trained model. It carries its files, so that it can go to any worker."""

    name: str
    settings: FolderSettings
    files: dict[str, bytes] = field(repr=False)

    @classmethod
    def read(cls, folder: str | os.PathLike[str]) -> "ModelFolder":
        path = Path(folder).expanduser()
        try:
            settings = FolderSettings.model_validate_json((path / SETTINGS).read_bytes())
            files = {
                name: (path / name).read_bytes() for name in (WEIGHTS, LOOK_GRAPH, SCORER_GRAPH)
            }
        except OSError as error:
            raise WellframedError(
                f"model {os.fspath(folder)!r} is not default, gbvs or a model's folder: "
                f"{error.filename}: {error.strerror}"
            ) from error
        except ValidationError as error:
            first = error.errors()[0]
            place = "".join(f"{part}: " for part in first["loc"])
            raise WellframedError(f"{path / SETTINGS}: {place}{first['msg']}") from error
        for name, content in files.items():
            if hashlib.sha256(content).hexdigest() != settings.sha256.get(name):
                raise WellframedError(f"{path / name} is damaged, or belongs to another model")
        return cls("default" if path == DEFAULT_FOLDER else "trained", settings, files)

    @property
    def identity(self) -> str:
        # Unset settings are left out, so that a later release's new ones change nothing.
        stored = self.settings.model_dump_json(exclude_unset=True)
        return f"{self.name}-{hashlib.sha256(stored.encode()).hexdigest()[:12]}"

    def view_size(self, size: Size) -> Size:
        return self.settings.architecture.view_size(size)

    def load(self, device: str | None = None, threads: int | None = None) -> LearnedModel:
        architecture = self.settings.architecture
        if device is None:
            from wellframed.models.onnx_runner import OnnxRunner

            graphs = self.files[LOOK_GRAPH], self.files[SCORER_GRAPH]
            return LearnedModel(OnnxRunner(*graphs, threads), architecture)
        require_torch(f"device {device!r}")
        from wellframed.network.runner import TorchRunner

        return LearnedModel(TorchRunner(self.network(), device, threads), architecture)

    def network(self) -> "Network":
        from safetensors.torch import load

        from wellframed.network.whole import Network

        network = Network(self.settings.architecture)
        network.load_state_dict(load(self.files[WEIGHTS]))
        return network
