"""A crop that can draw itself over its photo."""

import io
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageDraw

from wellframed.boxes import Box, Pixels, Size, frame, to_box
from wellframed.errors import WellframedError
from wellframed.photos import Photo, PhotoSource
from wellframed.records import Crop, Person, Region, RegionKind

LONG_SIDE = 1200  # the most, when drawn over the photo itself
DIMMED = 0.45  # the brightness outside the crop
CROP_COLOUR, PERSON_COLOUR = "#ffd400", "#00c2ff"
REGION_COLOURS = {
    RegionKind.HEAD: "#ff4fa3",
    RegionKind.ANIMAL_HEAD: "#ff8a00",
    RegionKind.TEXT: "#35e06f",
    RegionKind.OBJECT: "#b18cff",
}


def preview_of(pixels: Pixels) -> bytes:
    """A JPEG of bare pixels, so that a list of many results stays small and holds no metadata."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "jpeg", quality=85)
    return file.getvalue()


@dataclass(frozen=True, kw_only=True)
class PhotoCrop(Crop):
    """What `Cropper` returns. It compares by box, score and flags."""

    people: tuple[Person, ...] = field(compare=False, repr=False)
    regions: tuple[Region, ...] = field(compare=False, repr=False)
    photo_size: Size = field(compare=False, repr=False)
    preview: bytes = field(compare=False, repr=False)
    background: str | None = field(default=None, compare=False, repr=False)

    def draw(self, photo: PhotoSource | None = None) -> Image.Image:
        """The crop in yellow, people in blue, and the regions in a colour for each kind.

        It is as small as the model saw it; give the `photo` again for a sharper picture.
        """
        pixels = self._photo_pixels(photo)
        size = pixels.shape[1], pixels.shape[0]

        def scaled(box: Box) -> Box:
            return to_box(np.array(box) / frame(self.photo_size) * frame(size), size)

        picture = Image.fromarray((pixels * DIMMED).astype(np.uint8))
        picture.paste(Image.fromarray(pixels).crop(scaled(self.box)), scaled(self.box))
        outlines = [(person.box, PERSON_COLOUR, 1) for person in self.people]
        outlines += [(one.box, REGION_COLOURS[one.kind], 1) for one in self.regions]
        for box, colour, thickness in [*outlines, (self.box, CROP_COLOUR, 2)]:
            x1, y1, x2, y2 = scaled(box)
            width = thickness * max(max(size) // 400, 1)
            ImageDraw.Draw(picture).rectangle((x1, y1, x2 - 1, y2 - 1), None, colour, width)
        return picture

    def _photo_pixels(self, source: PhotoSource | None) -> Pixels:
        photo = Photo(self.preview if source is None else source)
        if source is not None and photo.size != self.photo_size:
            raise WellframedError(
                f"this is a crop of {self.photo_size} pixels, not of {photo.size}"
            )
        # The model's view may be stretched a little, so the shape comes from the photo's size.
        scale = min(LONG_SIDE, max(photo.size), max(self.photo_size)) / max(self.photo_size)
        width, height = (max(round(side * scale), 1) for side in self.photo_size)
        return photo.view((width, height)).pixels

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.draw().save(file, "png")
        return file.getvalue()


@dataclass(frozen=True, kw_only=True)
class Thumbnail(PhotoCrop):
    """One size of a photo: its crop, and the file that shows it."""

    size: Size
    format: str
    data: bytes = field(repr=False)
