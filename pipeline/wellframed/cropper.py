"""One photo in, decisions out. No Ray."""

import math
import os
from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from wellframed.boxes import Floats, Size, clip, misplaced
from wellframed.errors import WellframedError
from wellframed.models.detector import find_detector
from wellframed.models.lookup import find_model
from wellframed.photos import Photo, PhotoSource
from wellframed.records import Crop, Decision, Person, Subject, Target, View


class Cropper:
    """Crops photos given as a path, as bytes or as an RGB array.

    `model` is "default", "gbvs" or a trained model's folder. `people` names a Hugging Face object
    detector to use in place of the model's own. Without that or a `device` it runs on the CPU and
    needs no torch.

    Boxes are (x1, y1, x2, y2) in pixels of the upright, full-size photo.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "default",
        *,
        people: str | None = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> None:
        self._spec = find_model(model, None if people is None else find_detector(people))
        self._model = self._spec.load(device, threads)

    def crop(
        self, photo: PhotoSource, aspect: float | None = None, *, size: Size | None = None
    ) -> Crop:
        """The best crop of this `aspect` (width over height); with None, of any shape.

        Give the thumbnail's `size` instead to get the job's crop, which never needs enlarging.
        """
        return self._decide(photo, [_target(aspect, size)]).crops[0]

    def score(self, photo: PhotoSource, boxes: ArrayLike) -> Floats:
        """One score for each box; higher is better."""
        view = self._view(photo)
        return self._model.score(view, _checked_boxes(boxes, view.size))

    def people(self, photo: PhotoSource) -> list[Person]:
        """The main person first."""
        return list(self._decide(photo, []).people)

    def subjects(self, photo: PhotoSource) -> list[Subject]:
        """The most salient first."""
        return list(self._decide(photo, []).subjects)

    def _decide(self, photo: PhotoSource, targets: Sequence[Target]) -> Decision:
        sizes = [target.size for target in targets if target.size]
        return self._model.decide([self._view(photo, sizes)], targets)[0]

    def _view(self, source: PhotoSource, sizes: Sequence[Size] = ()) -> View:
        photo = Photo(source, sizes)
        return photo.view(self._spec.view_size(photo.size))


def _target(aspect: float | None, size: Size | None) -> Target:
    if size is not None:
        if aspect is not None:
            raise WellframedError("give aspect or size, not both")
        if np.shape(size) != (2,) or not all(isinstance(n, Integral) and n > 0 for n in size):
            raise WellframedError(f"size must be (width, height) in pixels, not {size!r}")
        return Target.of_size((int(size[0]), int(size[1])))
    if aspect is None:
        return Target(None)
    if not isinstance(aspect, Real) or not 0 < float(aspect) < math.inf:
        raise WellframedError(f"aspect must be a positive number, such as 16/9, not {aspect!r}")
    return Target(float(aspect))


def _checked_boxes(boxes: ArrayLike, size: Size) -> Floats:
    try:
        corners = np.array(boxes, dtype=float).reshape(len(boxes), 4)  # type: ignore[arg-type]
    except (TypeError, ValueError) as error:
        raise WellframedError("boxes must be a list of (x1, y1, x2, y2)") from error
    if wrong := misplaced(corners, size):
        raise WellframedError(wrong[1])
    return clip(corners, size)
