"""People from a Hugging Face object detector, such as facebook/detr-resnet-50."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from wellframed.boxes import to_box
from wellframed.errors import WellframedError
from wellframed.models.folder import require_extra
from wellframed.models.people import Body, BodyDetector, importance
from wellframed.models.remote import Device, Request
from wellframed.records import View

THRESHOLD = 0.7  # of confidence


@dataclass(frozen=True)
class Detector:
    """A `PeopleSource`. Each worker loads it by name, from the hub or a folder that all share."""

    name: str
    identity: str
    least_confidence: float = THRESHOLD
    enlarges: bool = True  # to the size that it was trained at, which takes ten times as long

    def load(self, device: Device, threads: int | None) -> BodyDetector:
        if callable(device):
            return lambda view: device(Request("find_bodies", [view]))[0]
        import torch
        import transformers

        if threads:
            torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        detect: Any = transformers.pipeline(
            "object-detection",
            self.name,
            device=device or "cpu",
            model_kwargs={"use_safetensors": True},  # never a pickle
        )
        detect.image_processor.do_resize &= self.enlarges

        def find(view: View) -> list[Body]:
            scale = np.tile(np.divide(view.size, view.pixels.shape[1::-1]), 2)
            bodies = []
            for found in detect(Image.fromarray(view.pixels), threshold=self.least_confidence):
                if found["label"].lower() == "person":
                    box = [found["box"][edge] for edge in ("xmin", "ymin", "xmax", "ymax")]
                    bodies.append(Body(to_box(scale * box, view.size), found["score"]))
            return sorted(
                bodies, key=lambda one: -importance(one.box, one.box, one.confidence, view.size)
            )

        return find


def find_detector(name: str) -> Detector:
    """Fails at once, not in a worker, if there is no such detector or it knows no people."""
    require_extra("a people detector", "torch", "transformers")
    from transformers import AutoConfig

    try:
        labels = AutoConfig.from_pretrained(name).id2label or {}
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise WellframedError(f"people: cannot load the detector {name!r}: {cause}") from error
    if "person" not in {str(label).lower() for label in labels.values()}:
        raise WellframedError(f"people: {name!r} has no class named person")
    folder = Path(name)
    if not folder.is_dir():
        return Detector(name, name)
    digest = hashlib.sha256()
    for file in sorted([*folder.glob("*.json"), *folder.glob("*.safetensors")]):
        digest.update(file.read_bytes())
    return Detector(str(folder.absolute()), f"detector-{digest.hexdigest()[:12]}")
