"""What every worker of one run is told."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

from wellframed.manifest.snapshot import RunSettings
from wellframed.models.base import ModelSpec
from wellframed.settings import CropSettings
from wellframed.sources import Source
from wellframed.storage import Store


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Job:
    run: str
    source: Source
    dest: Store
    spec: ModelSpec
    settings: CropSettings
    recipe: RunSettings

    @cached_property
    def identities(self) -> dict[str, str]:
        """Each rendition's `settings` column: it changes when its thumbnails must."""
        # Defaults are left out, so that a later release's new fields render nothing again.
        return {
            name: digest(
                name,
                rendition.model_dump(exclude_defaults=True),
                self.settings.stable_names,
                self.recipe.generation,
            )
            for name, rendition in self.settings.renditions.items()
        }
