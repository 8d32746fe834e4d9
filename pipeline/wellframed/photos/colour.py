"""Convert pixels to sRGB, and lay transparent ones on a background."""

import io
import itertools
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from PIL import Image, ImageCms

from wellframed.boxes import Floats, Pixels
from wellframed.photos.profiles import SRGB, srgb_to_linear
from wellframed.photos.resample import Samples

Conversion = Callable[[Samples], Samples]

_STEPS = 2**14  # of linear light: a fifth of an sRGB level apart where those are closest
_RAMP = np.arange(256, dtype=np.uint8)[None]
_PROBES = np.array([list(itertools.product(range(0, 256, 17), repeat=3))], np.uint8)


def to_srgb(pixels: Samples, channels: str, convert: Conversion) -> Pixels:
    """To RGB; or, from premultiplied alpha that is not opaque everywhere, to straight RGBA."""
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] == len(channels):
        return convert(pixels)
    *planes, alpha = cv2.split(pixels)
    white, opacity = np.iinfo(pixels.dtype).max, _to_8_bits(alpha)
    straight = cv2.merge([cv2.divide(plane, alpha, scale=white) for plane in planes])
    colours = convert(np.atleast_3d(straight))
    if opacity.min() == 255:
        return colours
    return np.asarray(cv2.merge([*cv2.split(colours), opacity]), np.uint8)


def flatten(pixels: Pixels, background: str) -> Pixels:
    """RGB or RGBA to RGB."""
    if pixels.shape[2] == 3:
        return pixels
    image = Image.fromarray(pixels)
    flat = Image.new("RGB", image.size, background)
    flat.paste(image, mask=image)
    return np.array(flat)


@lru_cache(maxsize=64)
def conversion(channels: str, profile: bytes | None) -> Conversion:
    """A profile that is broken or made for other channels is ignored, as viewers ignore it."""
    if channels == "L" and not (profile and profile[16:20] == b"GRAY"):
        from_rgb = conversion("RGB", profile)
        return lambda pixels: from_rgb(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))
    with suppress(OSError, ValueError, RuntimeError, ImageCms.PyCMSError):
        if profile:
            return _icc_conversion(channels, profile, ImageCms.Intent.PERCEPTUAL)
    if channels != "CMYK":
        return _to_8_bits
    # Graeme W. Gill's "Chemical proof", in the public domain. libvips has the same default.
    press = Path(__file__).with_name("cmyk.icc").read_bytes()
    return _icc_conversion(channels, press, ImageCms.Intent.RELATIVE_COLORIMETRIC)


def _icc_conversion(channels: str, profile: bytes, intent: ImageCms.Intent) -> Conversion:
    parsed, srgb = (ImageCms.ImageCmsProfile(io.BytesIO(each)) for each in (profile, SRGB))
    # Without its one-pixel cache, a transform is safe to share between threads.
    built = ImageCms.buildTransform(parsed, srgb, channels, "RGB", intent, ImageCms.Flags.NOCACHE)
    space = "gray" if channels == "L" else channels.lower()

    def exact(pixels: Samples) -> Samples:
        if pixels.dtype == np.uint8:
            image = Image.frombytes(channels, pixels.shape[1::-1], pixels.tobytes())
            return np.array(built.apply(image))
        # Pillow stops at 8 bits. LittleCMS's optimised tables would lose the deepest shadows.
        return imagecodecs.cms_transform(
            *(np.ascontiguousarray(pixels[..., 0] if channels == "L" else pixels), profile, SRGB),
            colorspace=space,
            outcolorspace="rgb",
            outdtype=np.uint8,
            intent=int(intent),
            flags=int(ImageCms.Flags.NOOPTIMIZE),
        )

    if channels != "RGB" or not parsed.profile.is_matrix_shaper:
        return exact
    # LittleCMS takes longer than scaling and encoding together. Most profiles are sRGB, or one
    # curve and a matrix; such a shortcut is taken where it gives what LittleCMS gives.
    wanted = exact(_PROBES)
    if cv2.absdiff(wanted, _PROBES).max() <= 1:
        return _to_8_bits
    curve = srgb_to_linear(exact(np.dstack([_RAMP] * 3))[..., 1] / 255)
    to_light = np.rint(curve * _STEPS).astype(np.uint16)
    matrix = np.linalg.solve(_colorants(srgb), _colorants(parsed))
    between_levels = srgb_to_linear((np.arange(255) + 0.5) / 255) * _STEPS
    to_level = np.searchsorted(between_levels, np.arange(2**16)).astype(np.uint8)

    def shortcut(pixels: Samples) -> Samples:
        if pixels.dtype != np.uint8:
            return exact(pixels)
        return cv2.LUT(cv2.transform(cv2.LUT(pixels, to_light), matrix), to_level)

    return shortcut if cv2.absdiff(wanted, shortcut(_PROBES)).max() <= 2 else exact


def _colorants(profile: ImageCms.ImageCmsProfile) -> Floats:
    """The matrix from linear RGB to XYZ."""
    tags = profile.profile
    colorants = (tags.red_colorant, tags.green_colorant, tags.blue_colorant)
    return np.array([colorant[0] for colorant in colorants if colorant]).T


def _to_8_bits(pixels: Samples) -> Pixels:
    return pixels if pixels.dtype == np.uint8 else np.rint(pixels / 257).astype(np.uint8)
