"""libvips's side of formats.py, which runs it with any Python that has pyvips.

Each line of input is a JSON request, and each line of output the CPU milliseconds that it took.
"""

import json
import math
import sys
import time
from pathlib import Path

import pyvips


def thumbnails(data: bytes, sizes: list[list[int]]) -> bytes:
    """One reduced decode, then a centre crop of each size. It keeps the colour profile."""
    upright = pyvips.Image.new_from_buffer(data, "").autorot()  # lazy: decodes nothing
    scale = max(max(width / upright.width, height / upright.height) for width, height in sizes)
    side = math.ceil(scale / 0.9 * max(upright.width, upright.height))
    base = pyvips.Image.thumbnail_buffer(data, side).copy_memory()
    crops = (base.thumbnail_image(width, height=height, crop="centre") for width, height in sizes)
    return b"".join(crop.jpegsave_buffer(Q=85, keep="icc") for crop in crops)


def encode(data: bytes, size: list[int], suffix: str) -> bytes:
    return pyvips.Image.new_from_memory(data, *size, 3, "uchar").write_to_buffer(suffix)


if __name__ == "__main__":
    pyvips.cache_set_max(0)
    for line in sys.stdin:
        name, path, *arguments = json.loads(line)
        data, began = Path(path).read_bytes(), time.process_time()
        try:
            made = {"thumbnails": thumbnails, "encode": encode}[name](data, *arguments)
        except pyvips.Error:  # this build lacks the format
            print("inf", flush=True)
        else:
            took = time.process_time() - began
            Path(f"{path}.made").write_bytes(made)
            print(1000 * took, flush=True)
