"""What every worker of one run is told."""

from dataclasses import dataclass

from wellframed.manifest.schema import RunFingerprint
from wellframed.models.base import ModelSpec
from wellframed.settings import CropSettings
from wellframed.sources import Source
from wellframed.storage import Store


@dataclass(frozen=True)
class Job:
    run: str
    source: Source
    dest: Store
    spec: ModelSpec
    settings: CropSettings
    fingerprint: RunFingerprint
