"""Convert pixels to sRGB, and lay transparent ones on a background."""

import io
import itertools
from collections.abc import Callable
from functools import lru_cache, partial

import cv2
import numpy as np
from PIL import Image, ImageCms

from wellframed.boxes import Floats, Pixels

# An ICC profile; or, as HEIC and AVIF may give it instead, the H.273 code of the primaries.
Profile = bytes | int | None
Conversion = Callable[[Pixels], Pixels]

# Red, green, blue and white as (x, y), by H.273 code: sRGB, BT.2020 and Display P3.
_D65 = (0.3127, 0.3290)
_PRIMARIES = {
    1: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060), _D65),
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046), _D65),
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060), _D65),
}
_LIGHT_STEPS = 2**14  # of linear light: a fifth of an sRGB level apart where those are closest
_RAMP = np.arange(256, dtype=np.uint8)[None]
_PROBES = np.array([list(itertools.product(range(0, 256, 17), repeat=3))], np.uint8)


def to_srgb(pixels: Pixels, mode: str, profile: Profile) -> Pixels:
    """L, RGB or CMYK to RGB; premultiplied RGBa to straight RGBA, or to RGB if all is opaque."""
    convert = _conversion(mode, profile)
    if mode != "RGBa":
        return convert(pixels)
    straight = np.array(_image(pixels, "RGBa").convert("RGBA"))
    colours = convert(np.ascontiguousarray(straight[..., :3]))
    if straight[..., 3].min() == 255:
        return colours
    straight[..., :3] = colours
    return straight


def flatten(pixels: Pixels, background: str) -> Pixels:
    """RGB or RGBA to RGB."""
    if pixels.shape[2] == 3:
        return pixels
    image = Image.fromarray(pixels)
    flat = Image.new("RGB", image.size, background)
    flat.paste(image, mask=image)
    return np.array(flat)


@lru_cache(maxsize=64)
def _conversion(mode: str, profile: Profile) -> Conversion:
    """A profile that is broken or made for other channels is ignored, as viewers ignore it."""
    if isinstance(profile, bytes):
        try:
            return _icc_conversion(mode, ImageCms.ImageCmsProfile(io.BytesIO(profile)))
        except (OSError, ValueError, ImageCms.PyCMSError):
            pass
    elif profile in _PRIMARIES and profile != 1 and mode.startswith("RGB"):
        matrix = np.linalg.solve(_xyz_of_primaries(1), _xyz_of_primaries(profile))
        return _matrix_conversion(_light(_RAMP), matrix)
    return partial(_plain_rgb, mode)


def _icc_conversion(mode: str, profile: ImageCms.ImageCmsProfile) -> Conversion:
    space = profile.profile.xcolor_space.strip()
    if mode == "CMYK":
        return _littlecms(profile, "CMYK")
    if space == "GRAY" and mode != "RGB":  # grey with alpha is held as RGBa
        tones = _littlecms(profile, "L")(_RAMP)[..., 1].copy()
        return lambda pixels: _plain_rgb(mode, np.asarray(cv2.LUT(pixels, tones), np.uint8))
    convert = _fastest_equal(_littlecms(profile, "RGB"), profile)
    return lambda pixels: convert(_plain_rgb(mode, pixels))


def _fastest_equal(exact: Conversion, profile: ImageCms.ImageCmsProfile) -> Conversion:
    """LittleCMS takes longer than scaling and encoding together. Most profiles are sRGB, or one
    curve and a matrix; such a shortcut is taken where it gives what LittleCMS gives."""
    wanted = exact(_PROBES)
    unchanged = partial(_plain_rgb, "RGB")
    if cv2.absdiff(wanted, _PROBES).max() <= 1:
        return unchanged
    if profile.profile.is_matrix_shaper:
        curve = _light(exact(_plain_rgb("L", _RAMP))[..., 1])
        matrix = np.linalg.solve(_colorants(_srgb()), _colorants(profile))
        shortcut = _matrix_conversion(curve, matrix)
        if cv2.absdiff(wanted, shortcut(_PROBES)).max() <= 2:
            return shortcut
    return exact


def _littlecms(profile: ImageCms.ImageCmsProfile, mode: str) -> Conversion:
    # Without its one-pixel cache, a transform is safe to share between threads.
    transform = ImageCms.buildTransform(profile, _srgb(), mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    return lambda pixels: np.array(transform.apply(_image(pixels, mode)))


def _matrix_conversion(curve: Floats, matrix: Floats) -> Conversion:
    """Levels to linear light by `curve`, to sRGB's primaries by `matrix`, and back to levels."""
    to_light = np.rint(curve * _LIGHT_STEPS).astype(np.uint16)
    between_levels = _light(np.arange(255) + 0.5) * _LIGHT_STEPS
    to_level = np.searchsorted(between_levels, np.arange(2**16)).astype(np.uint8)

    def convert(pixels: Pixels) -> Pixels:
        light = cv2.transform(cv2.LUT(pixels, to_light), matrix)
        return np.asarray(cv2.LUT(light, to_level), np.uint8)

    return convert


def _srgb() -> ImageCms.ImageCmsProfile:
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))


def _light(levels: Pixels | Floats) -> Floats:
    """sRGB levels to linear light from 0 to 1."""
    shares = levels / 255
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)


def _colorants(profile: ImageCms.ImageCmsProfile) -> Floats:
    """The matrix from linear RGB to XYZ."""
    tags = profile.profile
    colorants = (tags.red_colorant, tags.green_colorant, tags.blue_colorant)
    return np.array([colorant[0] for colorant in colorants if colorant]).T


def _xyz_of_primaries(code: int) -> Floats:
    """The matrix from linear RGB to XYZ."""
    xyz = np.array([(x / y, 1, (1 - x - y) / y) for x, y in _PRIMARIES[code]]).T
    matrix: Floats = xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3])
    return matrix


def _plain_rgb(mode: str, pixels: Pixels) -> Pixels:
    if mode == "L":
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB), np.uint8)
    return np.array(_image(pixels, mode).convert("RGB")) if mode == "CMYK" else pixels


def _image(pixels: Pixels, mode: str) -> Image.Image:
    return Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes())
