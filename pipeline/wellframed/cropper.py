"""One photo in, decisions out. No Ray."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from wellframed.boxes import Floats, Size, clip, misplaced, to_box
from wellframed.config import load_settings
from wellframed.drawing import PhotoCrop, Thumbnail, preview_of
from wellframed.errors import WellframedError
from wellframed.framing.windows import resolution_flags
from wellframed.models.base import ModelSpec
from wellframed.models.detector import find_detector
from wellframed.models.lookup import find_model
from wellframed.photos import Photo, PhotoSource, render_all
from wellframed.records import Decision, Flag, Framing, Person, Region, Subject, Target, View
from wellframed.settings import WHITE, CropSettings, Rendition, parse_sizes

Shape = Literal["fixed", "free"]
Pad = bool | Literal["auto"]
Sizes = str | Iterable[str] | Mapping[str, Size | Mapping[str, Any]]


class Cropper:
    """Crops photos given as a path, bytes, a binary file, a Pillow image or an RGB array.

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
        spec = find_model(model, None if people is None else find_detector(people))
        self.__setstate__((spec, device, threads))

    def crop(
        self,
        photo: PhotoSource,
        aspect: float | None = None,
        *,
        size: Size | None = None,
        shape: Shape = "fixed",
        framing: str = "auto",
        pad: Pad = False,
        keep: ArrayLike | None = None,
    ) -> PhotoCrop:
        """The best crop of this `aspect` (width over height); with None, of any shape.

        Give the thumbnail's `size` instead to zoom no further than its pixels allow; with
        `shape="free"` it gives only the bounds. `framing` is "auto", "widest", "tight", "avatar"
        or "whole". The box `keep` stays in. With `pad="auto"`, which is the job's default, so does
        what lies on a plain backdrop, and with `pad=True` every prominent region too. Where the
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
        pad: Pad = False,
        keep: ArrayLike | None = None,
    ) -> list[PhotoCrop]:
        """What `crop` gives, then the next best distinct crops: `count`, if there are so many."""
        if not isinstance(count, Integral) or count < 1:
            raise WellframedError(f"count must be a whole number from 1 on, not {count!r}")
        target = _target(aspect, size, shape, framing, pad)
        return self._crops(photo, replace(target, count=int(count)), keep)

    def thumbnail(
        self, photo: PhotoSource, size: Size, *, keep: ArrayLike | None = None, **settings: Any
    ) -> bytes:
        """The file that the job would write. `settings` are a rendition's, such as `format`."""
        width, height = _checked_size(size)
        rendition = load_settings(Rendition, preset={**settings, "width": width, "height": height})
        return self._thumbnails(photo, {"": rendition}, {"": ""}, keep)[""].data

    def thumbnails(
        self, photo: PhotoSource, sizes: Sizes | None = None, *, keep: ArrayLike | None = None
    ) -> dict[str, Thumbnail]:
        """Every size and variant by name, from one decode and one pass of the network.

        `sizes` are typed as after `--size`, or map each name to `(width, height)` or to a
        rendition's settings. By default they are the job's.
        """
        settings = load_settings(CropSettings, overrides={"renditions": _renditions(sizes)})
        return self._thumbnails(photo, settings.outputs, settings.bases, keep)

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

    def __getstate__(self) -> tuple[ModelSpec, str | None, int | None]:
        """A copy carries the model's files, and loads them again."""
        return self._spec, self._device, self._threads

    def __setstate__(self, state: tuple[ModelSpec, str | None, int | None]) -> None:
        self._spec, self._device, self._threads = state
        self._model = self._spec.load(self._device, self._threads)

    def _crops(self, photo: PhotoSource, target: Target, keep: ArrayLike | None) -> list[PhotoCrop]:
        view = self._view(Photo(photo, [target.size] if target.size else []))
        [decision] = self._model.decide([view], _keeping([target], keep, view.size))
        found, backdrop = _found(view, decision), view.surround.backdrop
        colour = backdrop.colour if backdrop else WHITE
        return [
            PhotoCrop(**vars(one), **found, background=colour if Flag.PADDED in one.flags else None)
            for one in (decision.crops[0], *decision.runners_up[0])
        ]

    def _thumbnails(
        self,
        source: PhotoSource,
        renditions: Mapping[str, Rendition],
        bases: Mapping[str, str],
        keep: ArrayLike | None,
    ) -> dict[str, Thumbnail]:
        photo = Photo(source, [one.decode_size for one in renditions.values()])
        view, targets = (
            self._view(photo),
            {name: renditions[name].target for name in bases.values()},
        )
        [decision] = self._model.decide([view], _keeping(targets.values(), keep, view.size))
        chosen = dict(zip(targets, decision.crops, strict=True))
        crops = [(chosen[bases[name]], rendition) for name, rendition in renditions.items()]
        files = render_all(photo, [(crop.box, rendition, crop.bars) for crop, rendition in crops])
        found, thumbnails = _found(view, decision), {}
        for name, (crop, rendition), data in zip(renditions, crops, files, strict=True):
            flags: list[Flag] = [flag for flag in crop.flags if flag != Flag.LOW_RESOLUTION]
            flags += resolution_flags(crop.box, rendition.target, crop.bars)
            layout = rendition.layout(crop.box, crop.bars)
            thumbnails[name] = Thumbnail(
                **vars(replace(crop, flags=tuple(flags))),
                **found,
                background=rendition.background_for(view.surround.backdrop, layout),
                size=layout.size,
                format=rendition.format,
                data=data,
            )
        return thumbnails

    def _detect(self, photo: PhotoSource) -> Decision:
        return self._model.decide([self._view(Photo(photo))], [])[0]

    def _view(self, photo: Photo) -> View:
        return photo.view(self._spec.view_size(photo.size))


def _target(
    aspect: float | None, size: Size | None, shape: Shape, framing: str, pad: Pad
) -> Target:
    if framing not in list(Framing):
        raise WellframedError(f"framing must be one of {', '.join(Framing)}, not {framing!r}")
    if shape not in ("fixed", "free"):
        raise WellframedError(f"shape must be fixed or free, not {shape!r}")
    if pad not in (True, False, "auto"):
        raise WellframedError(f"pad must be True, False or auto, not {pad!r}")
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
    bars = framing == Framing.WHOLE if pad == "auto" else bool(pad)
    return Target(aspect, size, Framing(framing), bars, extend=bool(pad))


def _renditions(sizes: Sizes | None) -> Mapping[str, Any] | None:
    if sizes is None:
        return None
    if isinstance(sizes, Mapping):
        renditions: Mapping[str, Any] = {
            name: size
            if isinstance(size, Mapping)
            else dict(zip(("width", "height"), _checked_size(size), strict=True))
            for name, size in sizes.items()
        }
    else:
        texts = [sizes] if isinstance(sizes, str) or not isinstance(sizes, Iterable) else [*sizes]
        if not all(isinstance(text, str) for text in texts):
            raise WellframedError(
                f"sizes must be like ['card=600x400'] or {{'card': (600, 400)}}, not {sizes!r}"
            )
        renditions = parse_sizes(texts)
    if not (renditions and all(renditions.values())):
        raise WellframedError("sizes must name at least one size, and give each a width")
    return renditions


def _keeping(targets: Iterable[Target], keep: ArrayLike | None, size: Size) -> list[Target]:
    box = None if keep is None else to_box(_checked_boxes(np.array([keep], object), size)[0], size)
    return [replace(target, keep=box) for target in targets]


def _found(view: View, decision: Decision) -> dict[str, Any]:
    """What all of a photo's crops share."""
    return {
        "people": decision.people,
        "regions": decision.regions,
        "photo_size": view.size,
        "preview": preview_of(view.pixels),
    }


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
