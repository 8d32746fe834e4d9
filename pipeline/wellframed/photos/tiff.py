"""Open a TIFF's first full page, and tell TIFFs from the camera RAW files built on them."""

import io

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from wellframed.errors import PhotoError

RAW_MESSAGE = "camera RAW files are unsupported: export the photo as JPEG or TIFF"
_SENSOR_DATA = (32803, 34892)  # photometric interpretations: colour filter array, linear raw


class _StoredTiff(TiffImageFile):
    """Pixels as stored, like every other format's. Pillow's own class turns the full-size image
    upright while loading it, and applies its process-wide pixel limit."""

    def load_prepare(self) -> None:
        self.im = Image.new(self.mode, self.size, None).im
        super().load_prepare()

    def load_end(self) -> None:
        pass

    def _setup(self) -> None:
        super()._setup()
        self._size = self.tag_v2[Tag.ImageWidth], self.tag_v2[Tag.ImageLength]


def open_tiff(data: bytes) -> TiffImageFile:
    file = io.BytesIO(data)
    # The tags come first, because Pillow cannot open every RAW file's first page.
    tags = ImageFileDirectory_v2(data[: 16 if b"+" in data[2:4] else 8])
    file.seek(tags.next or 0)
    tags.load(file)
    if _is_raw(tags):
        raise PhotoError(RAW_MESSAGE)
    file.seek(0)
    image = _StoredTiff(file)
    while _is_preview(image.tag_v2) and image.tell() + 1 < image.n_frames:
        image.seek(image.tell() + 1)
    return image


def _is_preview(tags: ImageFileDirectory_v2) -> bool:
    return bool(tags.get(Tag.NewSubfileType, 0) & 1) or Tag.ImageWidth not in tags


def _is_raw(tags: ImageFileDirectory_v2) -> bool:
    """DNG says so; NEF, ARW and their kin put a preview first and the sensor's data below it."""
    return (
        Tag.DNGVersion in tags
        or tags.get(Tag.PhotometricInterpretation) in _SENSOR_DATA
        or (Tag.SubIFDs in tags and _is_preview(tags))
    )
