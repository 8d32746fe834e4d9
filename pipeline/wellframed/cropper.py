"""One photo in, decisions out. No Ray."""

import math
import os
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from wellframed.boxes import Floats, Size, clip, misplaced, to_box
from wellframed.drawing import PhotoCrop, preview_of
from wellframed.errors import WellframedError
from wellframed.models.detector import find_detector
from wellframed.models.lookup import find_model
from wellframed.photos import Photo, PhotoSource, render
from wellframed.records import Decision, Framing, Person, Region, Subject, Target, View
from wellframed.settings import Rendition

Shape = Literal["fixed", "free"]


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
        self,
        photo: PhotoSource,
        aspect: float | None = None,
        *,
        size: Size | None = None,
        shape: Shape = "fixed",
        framing: str = "auto",
        pad: bool = False,
        keep: ArrayLike | None = None,
    ) -> PhotoCrop:
        """The best crop of this `aspect` (width over height); with None, of any shape.

        Give the thumbnail's `size` instead to get the job's crop, which never needs enlarging;
        with `shape="free"` it gives only the bounds. `framing` is "auto", "widest", "tight" or
        "avatar". The box `keep` stays in and, with `pad`, so does every prominent region: where the
        ratio cannot hold them, the crop has another and is flagged "padded".
        """
        return self._crops(photo, _target(aspect, size, shape, framing, pad), keep)[0]

    def crops(
        self,
        photo: PhotoSource,
        aspect: float | None = None,
        *,
        count: int = 3,
        size: Size | None = None,
        shape: Shape = "fixed",
        framing: str = "auto",
        pad: bool = False,
        keep: ArrayLike | None = None,
    ) -> list[PhotoCrop]:
        """What `crop` gives, then the next best distinct crops: `count`, if there are so many."""
        if not isinstance(count, Integral) or count < 1:
            raise WellframedError(f"count must be a whole number from 1 on, not {count!r}")
        target = _target(aspect, size, shape, framing, pad)
        return self._crops(photo, replace(target, count=int(count)), keep)

    def thumbnail(self, photo: PhotoSource, size: Size, **settings: Any) -> bytes:
        """The file that the job would write. `settings` are a rendition's, such as `format`."""
        width, height = _checked_size(size)
        try:
            rendition = Rendition(width=width, height=height, **settings)
        except ValidationError as error:
            first = error.errors()[0]
            raise WellframedError(f"{first['loc'][0]}: {first['msg']}") from error
        opened = Photo(photo, [rendition.size])
        [decision] = self._model.decide([self._view(opened)], [rendition.target])
        return render(opened, decision.crops[0].box, rendition)

    def score(self, photo: PhotoSource, boxes: ArrayLike) -> Floats:
        """One score for each box; higher is better."""
        view = self._view(Photo(photo))
        return self._model.score(view, _checked_boxes(boxes, view.size))

    def people(self, photo: PhotoSource) -> list[Person]:
        """The main person first."""
        return list(self._detect(photo).people)

    def regions(self, photo: PhotoSource) -> list[Region]:
        """All that a crop should keep whole, the highest weight first."""
        return list(self._detect(photo).regions)

    def subjects(self, photo: PhotoSource) -> list[Subject]:
        """The most salient first."""
        return list(self._detect(photo).subjects)

    def _crops(self, photo: PhotoSource, target: Target, keep: ArrayLike | None) -> list[PhotoCrop]:
        view = self._view(Photo(photo, [target.size] if target.size else []))
        if keep is not None:
            [box] = _checked_boxes(np.array([keep], object), view.size)
            target = replace(target, keep=to_box(box, view.size))
        [decision] = self._model.decide([view], [target])
        preview = preview_of(view.pixels)
        return [
            PhotoCrop(
                **vars(one),
                people=decision.people,
                regions=decision.regions,
                photo_size=view.size,
                preview=preview,
            )
            for one in (decision.crops[0], *decision.runners_up[0])
        ]

    def _detect(self, photo: PhotoSource) -> Decision:
        return self._model.decide([self._view(Photo(photo))], [])[0]

    def _view(self, photo: Photo) -> View:
        return photo.view(self._spec.view_size(photo.size))


def _target(
    aspect: float | None, size: Size | None, shape: Shape, framing: str, pad: bool
) -> Target:
    if framing not in list(Framing):
        raise WellframedError(f"framing must be one of {', '.join(Framing)}, not {framing!r}")
    if shape not in ("fixed", "free"):
        raise WellframedError(f"shape must be fixed or free, not {shape!r}")
    if pad not in (True, False):
        raise WellframedError(f"pad must be True or False, not {pad!r}")
    if aspect is not None:
        if size is not None:
            raise WellframedError("give aspect or size, not both")
        if shape == "free":
            raise WellframedError("a free shape takes no aspect")
        if not isinstance(aspect, Real) or not 0 < float(aspect) < math.inf:
            raise WellframedError(f"aspect must be a positive number, such as 16/9, not {aspect!r}")
        aspect = float(aspect)
    elif size is not None:
        size = _checked_size(size)
        aspect = None if shape == "free" else size[0] / size[1]
    return Target(aspect, size, Framing(framing), bool(pad))


def _checked_size(size: Size) -> Size:
    if np.shape(size) != (2,) or not all(isinstance(n, Integral) and n > 0 for n in size):
        raise WellframedError(f"size must be (width, height) in pixels, not {size!r}")
    return int(size[0]), int(size[1])


def _checked_boxes(boxes: ArrayLike, size: Size) -> Floats:
    try:
        corners = np.array(boxes, dtype=float).reshape(len(boxes), 4)  # type: ignore[arg-type]
    except (TypeError, ValueError) as error:
        raise WellframedError("boxes must be a list of (x1, y1, x2, y2)") from error
    if wrong := misplaced(corners, size):
        raise WellframedError(wrong[1])
    return clip(corners, size)
