"""From what the user typed after `--model` to a model."""

import os

from wellframed.models.base import ModelSpec


def find_model(name: str | os.PathLike[str] = "default") -> ModelSpec:
    if name == "gbvs":
        from wellframed.models.gbvs import GbvsSpec

        return GbvsSpec()
    from wellframed.models.folder import DEFAULT_FOLDER, ModelFolder

    return ModelFolder.read(DEFAULT_FOLDER if name == "default" else name)
