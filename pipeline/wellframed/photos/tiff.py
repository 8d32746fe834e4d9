"""A TIFF's first full page, in any layout. Camera RAW files built on TIFF are refused."""

import io
import weakref
from itertools import islice
from typing import Any

import cv2
import imagecodecs
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from wellframed.errors import PhotoError
from wellframed.photos.bitmap import Bitmap, as_integers
from wellframed.photos.formats import RAW_MESSAGE
from wellframed.photos.metadata import EXIF_TAGS
from wellframed.photos.orientation import Orientation
from wellframed.photos.padding import MIN_ZEROS, MISSING_PIXELS, check_raw_rows
from wellframed.photos.profiles import SRGB
from wellframed.photos.resample import Rows, Samples, rows_of

# By photometric interpretation: white or black is zero, RGB, palette, inks, YCbCr and Lab.
_CHANNELS = {0: "L", 1: "L", 2: "RGB", 3: "RGB", 5: "CMYK", 6: "RGB", 8: "RGB"}


class Tiff(Bitmap):
    def __init__(self, data: bytes) -> None:
        file = io.BytesIO(data)
        weakref.finalize(self, file.close)  # tifffile's reference cycles would hold the bytes
        pages: Any = tifffile.TiffFile(file, is_ome=False, is_scanimage=False).pages
        first, tags = pages[0], pages[0].tags
        full = (p for p in islice(pages, 32) if p.imagewidth and not p.is_reduced)  # they may loop
        self._page = page = next(full, first)
        # DNG says so; NEF, ARW and their kin put a preview first and the sensor's data below it.
        sensor_data = first.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
        if sensor_data or "DNGVersion" in tags or ("SubIFDs" in tags and first.is_reduced):
            raise PhotoError(RAW_MESSAGE)
        if page.photometric not in _CHANNELS:
            raise ValueError(f"its photometric interpretation is {page.photometric!r}")
        self.data, self.size = data, (int(page.imagewidth), int(page.imagelength))
        self.channels = _CHANNELS[page.photometric]
        value = page.tags.valueof
        self.exif = {tag: value(tag) for tag in EXIF_TAGS}
        self.info = {"icc_profile": value("InterColorProfile"), "xmp": value("XMP")}
        self.info.update(photoshop={0x0404: value("IPTCNAA")}, exif=value("ExifTag") and data)
        self.premultiplied = EXTRASAMPLE.ASSOCALPHA in page.extrasamples

    def rows(self) -> Rows:
        page = self._page
        self._check_whole()
        ycbcr = page.photometric == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG
        if ycbcr or page.compression == COMPRESSION.OJPEG:
            # libtiff knows the variants of these. It flips the pixels by their tag: undo that.
            self.channels = "RGB"
            pixels = imagecodecs.tiff_decode(self.data, page.index, asrgb=True)[..., :3]
            flips = Orientation.of_tag(((self.exif[274] or 1) - 1) % 4 + 1)
            return rows_of(flips.upright(pixels))
        is_plain = page.photometric == PHOTOMETRIC.RGB and page.bitspersample in (8, 16)
        if is_plain and page.compression == COMPRESSION.LZW:  # libtiff's is twice as quick
            planes = imagecodecs.tiff_decode(self.data, page.index).reshape(page.shaped)[:, 0]
        else:
            planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        pixels = np.moveaxis(planes[..., 0], 0, -1) if len(planes) > 1 else planes[0]
        if page.photometric == PHOTOMETRIC.PALETTE:
            palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            pixels = np.dstack([palette.astype(np.uint8).take(pixels[..., 0], 0), pixels[..., 1:]])
            return rows_of(pixels[..., :4].astype(np.uint8))
        colours = len(self.channels)
        # Other extra samples, such as a scanner's infrared or a saved selection, are left out.
        extras = page.extrasamples or [EXTRASAMPLE.UNASSALPHA] * (pixels.shape[2] == colours + 1)
        alpha = [colours + index for index, kind in enumerate(extras) if kind][:1]
        used, white = [*range(colours), *alpha], self._white(pixels)
        kept = slice(None) if len(used) == pixels.shape[2] else used
        return lambda top, bottom: self._standard(pixels[top:bottom, :, kept], white)

    def _white(self, pixels: Samples) -> float:
        """Floats and signed numbers state no range: take the smallest usual one that fits."""
        if pixels.dtype.kind in "ub":
            return float(2 ** np.max(self._page.bitspersample) - 1)
        if pixels.dtype.kind == "f" and self.info["icc_profile"]:
            return 1
        brightest = float(np.nanpercentile(pixels[::4, ::4, :3], 99.9))
        ranges = {1: 16, 255: 510, 65535: 131070}  # highlights may overshoot
        return next((white for white, most in ranges.items() if brightest < most), brightest)

    def _standard(self, strip: Samples, white: float) -> Samples:
        """Unsigned samples at their full range, with 0 for black or for no ink."""
        photometric = self._page.photometric
        if photometric == PHOTOMETRIC.CIELAB:
            return as_integers(np.dstack([self._from_lab(strip), strip[..., 3:] / white]))
        strip = as_integers(strip, white)
        if photometric == PHOTOMETRIC.MINISWHITE:
            return np.dstack([~strip[..., 0], strip[..., 1:]])
        return strip

    def _from_lab(self, strip: Samples) -> Samples:
        """sRGB from 0 to 1."""
        lab = strip[..., :3].astype(np.float32)
        if strip.dtype.kind != "f":
            lab[..., 0] = strip[..., 0].view(f"u{strip.itemsize}") / (256**strip.itemsize - 1) * 100
            lab[..., 1:] = strip[..., 1:3].view(f"i{strip.itemsize}") / 256 ** (strip.itemsize - 1)
        # White is D50 unless stated. libvips, known by its signed samples, means D65 unstated.
        x, over, *_ = self._page.tags.valueof("WhitePoint", (1, 1))
        if x < 0.33 * over or strip.dtype.kind != "u":
            return cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
        profiles = imagecodecs.cms_profile("lab4"), SRGB
        return imagecodecs.cms_transform(lab, *profiles, colorspace="lab", outcolorspace="rgb")

    def _check_whole(self) -> None:
        page = self._page
        start, length = max(zip(page.dataoffsets, page.databytecounts, strict=False))
        lost_tables = (page.jpegtables or b"").endswith(bytes(MIN_ZEROS))
        lost_strips = len(page.dataoffsets) < np.prod(page.chunked) or 0 in page.dataoffsets
        # The other decoders notice a file that ends early, and forgive a wrong byte count.
        cut_short = page.photometric == PHOTOMETRIC.YCBCR and start + length > len(self.data)
        if lost_tables or lost_strips or cut_short:
            raise ValueError(MISSING_PIXELS)
        if page.compression == 1:
            samples = page.shaped[-1] * (page.tilewidth or page.imagewidth)
            row_bytes = -(-samples * int(np.max(page.bitspersample)) // 8)
            end = start + (row_bytes if page.is_tiled else length)  # a tile may be mostly filling
            first = min(page.dataoffsets)
            self.possibly_truncated = check_raw_rows(self.data, first, end, row_bytes)
        elif self.data.endswith(bytes(min(length, MIN_ZEROS) or 1), 0, start + length):
            raise ValueError(MISSING_PIXELS)
