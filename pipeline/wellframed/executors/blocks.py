"""Cut the work into blocks: large while much is left, small at the end so that no core idles."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from wellframed.settings import CropSettings

WAVE_PHOTOS = 500_000  # handed to Ray Data at once, with their earlier rows
BLOCKS_AT_ONCE = 2  # in each CPU worker: one computes while the other reads or writes
BLOCKS_AT_ONCE_WITH_GPUS = 3  # and the third waits for a GPU

_LARGEST, _SMALLEST = 64, 2
_BLOCK_PIXELS = 64_000_000  # a block's thumbnails wait in memory until all are made


def largest_block(settings: CropSettings) -> int:
    # A width-only size is taken to be square.
    sizes = (
        (one.width,) * 2 if one.is_width_only else one.size for one in settings.outputs.values()
    )
    pixels = sum(width * height for width, height in sizes)
    return min(_LARGEST, max(_BLOCK_PIXELS // pixels, 1)) if settings.render else _LARGEST


def useful_workers(available: int, photos: int) -> int:
    return min(available, -(-photos // _SMALLEST))


def waves(
    work: Iterable[pa.Table], photos: int, workers: int, settings: CropSettings
) -> Iterator[list[pa.Table]]:
    largest = largest_block(settings)
    wave: list[pa.Table] = []
    in_wave = 0
    for table in work:
        start = 0
        while start < len(table):
            left = min(photos, WAVE_PHOTOS - in_wave)
            block = table.slice(start, min(largest, max(left // (4 * workers), _SMALLEST)))
            wave.append(block)
            start, photos, in_wave = start + len(block), photos - len(block), in_wave + len(block)
            if in_wave >= WAVE_PHOTOS:
                yield wave
                wave, in_wave = [], 0
    if wave:
        yield wave
