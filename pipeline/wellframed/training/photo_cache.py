"""Each photo is decoded once, by the job's stages. The epochs read a cached copy."""

import math

import numpy as np
import simplejpeg

from wellframed.boxes import Pixels, Size
from wellframed.network.architecture import Architecture
from wellframed.training.cache import Cache

COPY_SCALE = 3  # times the side of the network's view, so that close-ups stay sharp
COPY_QUALITY = 95


def copy_size(architecture: Architecture, size: Size) -> Size:
    view = architecture.view_size(size)
    scale = min(COPY_SCALE * math.sqrt(view[0] * view[1] / (size[0] * size[1])), 1)
    return max(round(scale * size[0]), 1), max(round(scale * size[1]), 1)


def encode_copy(pixels: Pixels) -> list[Pixels]:
    """As a JPEG with full colour resolution, a tenth of the size of the pixels."""
    data = simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), COPY_QUALITY, "RGB", "444")
    return [np.frombuffer(data, np.uint8)]


def read_copy(cache: Cache, key: str | None) -> Pixels:
    assert key is not None
    pixels: Pixels = simplejpeg.decode_jpeg(cache.read(key)[0])
    return pixels
