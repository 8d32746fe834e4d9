"""Turn whatever a file says of its colours into an ICC profile, and tone-map HDR."""

import re
import struct
from functools import lru_cache
from math import dist
from typing import Any

import imagecodecs
import numpy as np

from wellframed.boxes import Floats
from wellframed.photos.resample import Samples

SRGB = imagecodecs.cms_profile("srgb")
# White, red, green and blue as x and y, by H.273 code: BT.709, BT.601, BT.2020 and two kinds of P3.
_PRIMARIES = {
    1: (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06),
    5: (0.3127, 0.329, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: (0.3127, 0.329, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    12: (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
_ADOBE_RGB = (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
_PQ, _HLG = 16, 18
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, _PQ: 1.0, _HLG: 1.0}  # by H.273 code; HDR once it is tone-mapped
_WHITE_NITS, _PEAK_NITS = 203, 1000  # BT.2408's reference white, and its reference display


def read_profile(info: dict[str, Any]) -> tuple[bytes | None, int | None]:
    """The profile, and for HDR the transfer function that `tone_map` must undo first."""
    icc = info.get("icc_profile") if isinstance(info.get("icc_profile"), bytes) else None
    codes = info.get("cicp")  # H.273 primaries and transfer function
    if icc and (tag := re.search(rb"cicp\0\0\0\0(.[\x10\x12])", icc, re.S)):
        codes = tag[1]
    elif not icc and (box := info.get("nclx_profile")):
        codes = box["color_primaries"], box["transfer_characteristics"]
    if codes:
        primaries, transfer = _PRIMARIES.get(codes[0], _PRIMARIES[1]), codes[1]
        hdr = transfer if transfer in (_PQ, _HLG) else None
        return _profile(primaries, _GAMMAS.get(transfer)), hdr
    if icc or "srgb" in info:
        return icc, None
    if _says_adobe_rgb(info.get("exif") or b""):
        return _profile(_ADOBE_RGB, 563 / 256), None
    primaries, gamma = info.get("chromaticity", _PRIMARIES[1]), 1 / (info.get("gamma") or 1 / 2.2)
    if len(primaries) != 8 or (abs(gamma - 2.2) < 0.03 and dist(primaries, _PRIMARIES[1]) < 0.003):
        return None, None  # how a PNG spells sRGB
    return _profile(primaries, gamma if "gamma" in info else None), None


def _says_adobe_rgb(exif: bytes) -> bool:
    """By ColorSpace and the interoperability index. Parsing all the tags takes milliseconds."""

    def has(layout: str, *entry: object) -> bool:
        return any(struct.pack(f"{order}HHI{layout}", *entry) in exif for order in "<>")

    return has("H", 0xA001, 3, 1, 2) or (
        has("4s", 1, 2, 4, b"R03") and not has("H", 0xA001, 3, 1, 1)
    )


@lru_cache(maxsize=64)
def _profile(xy: tuple[float, ...], gamma: float | None) -> bytes | None:
    """With no gamma, the curve is sRGB's. Impossible values give no profile."""
    curve = None if gamma else srgb_to_linear(np.linspace(0, 1, 1024, dtype=np.float32))
    try:
        return imagecodecs.cms_profile(
            "rgb", whitepoint=xy[:2], primaries=xy[2:], gamma=gamma, transferfunction=curve
        )
    except (ValueError, RuntimeError):
        return None


def srgb_to_linear(signal: Floats) -> Floats:
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def hdr_to_linear(pixels: Samples, transfer: int) -> Floats:
    """Displayed light by BT.2100, with reference white at 1."""
    signal = pixels / np.full(3, np.iinfo(pixels.dtype).max, np.float32)  # grey becomes RGB
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        light = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578)
        return np.asarray(light * 10_000 / _WHITE_NITS)
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    luminance = (scene * np.array([0.2627, 0.678, 0.0593], np.float32)).sum(axis=2, keepdims=True)
    return np.asarray(scene * luminance**0.2 * _PEAK_NITS / _WHITE_NITS)


def tone_map(pixels: Samples, transfer: int, peak: float) -> Samples:
    """HDR to 16-bit linear SDR, as Chromium does it. The brighter the photo's `peak`, the more
    reference white is dimmed, to half at most. Highlights roll off above it and keep their hue."""
    light, peak = hdr_to_linear(pixels, transfer), max(peak, 1.001)
    white = 1 - 0.5 * min(np.log(peak) / np.log(_PEAK_NITS / _WHITE_NITS), 1)
    brightest = light.max(axis=2, keepdims=True).clip(1)
    slope, above = white * (peak - 1) / (1 - white), ((brightest - 1) / (peak - 1)).clip(0, 1)
    mapped = white + (1 - white) * slope * above / (1 + (slope - 1) * above)
    return np.asarray(np.rint(light / brightest * mapped * 65535), np.uint16)
