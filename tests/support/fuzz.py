"""Fuzz the parsing that this project does itself. Bad input may only raise WellframedError.

    pip install atheris
    PYTHONPATH=tests python -m support.fuzz photo -max_total_time=300

The targets are `photo`, `table`, `parquet` and `sizes`; further options go to libFuzzer. Keep what
it finds as a test.
"""

import logging
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path


def photo(data):
    from wellframed.boxes import Box
    from wellframed.photos import Photo, render
    from wellframed.settings import Limits, Rendition

    opened = Photo(data, limits=Limits(max_pixels=100_000))
    assert opened.view((12, 9)).pixels.shape == (9, 12, 3)
    render(opened, Box(0, 0, *opened.size), Rendition(width=8, height=8))


def table(data):
    from wellframed.tables.parse import has_header, parse_lines

    has_header("a.txt", data, "key")
    parse_lines("a.txt", data, "key")
    _boxes("a.csv", data)


def parquet(data):
    _boxes("a.parquet", data)


def _boxes(name, data):
    from wellframed.tables.numbers import boxes_in, numbers_in
    from wellframed.tables.parse import parse_table

    rows = parse_table(name, data, ["key"], ["x1", "y1", "x2", "y2", "score"])
    rows.table["key"].to_pylist()
    numbers_in(rows, "score")
    boxes_in(rows, required=False)


def sizes(data):
    from wellframed.settings import parse_sizes

    parse_sizes([data.decode(errors="surrogateescape")])


def seeds(target):
    if target is table:
        return [b'sep=;\nkey;x1;y1;x2;y2;score\n"a.jpg";1;2;30;40;0,5\n', b"Key\tX1\na\t1,000\n"]
    if target is parquet:
        return list(_parquet_seeds())
    if target is sizes:
        return [b"wide=640x360:tight,page=1200w,card@2x=1200x800:whole"]

    import imagecodecs
    import numpy as np

    from photos import files
    from wellframed.photos.metadata import Credit

    pixels, credit = files.texture(16, 16), Credit("A", "C")
    deep, tags = pixels * np.uint16(257), {"exif": credit.exif(), "xmp": credit.xmp()}
    frames = {"save_all": True, "append_images": [files.Image.fromarray(pixels)]}
    return [
        *(files.encode(pixels, name, **tags) for name in ("JPEG", "WEBP", "AVIF", "HEIC", "PNG")),
        *(files.encode(pixels * 0, name, **frames) for name in ("GIF", "PNG", "WEBP")),
        files.encode(pixels, "JPEG", progressive=True)[:-2],
        files.encode(pixels, "BMP"),
        files.encode(pixels, "TIFF", exif=tags["exif"], compression="jpeg"),
        files.lossless_jpeg(16, 16),
        files.png_with(deep, (b"cICP", bytes([9, 16, 0, 1]))),
        files.png_with(deep, (b"gAMA", b"\0\1\0\0"), (b"cHRM", b"\0\0\x70\0" * 8)),
        files.tiff_of(deep, photometric="cielab"),
        files.tiff_of(pixels, photometric="rgb", planarconfig="separate", tile=(16, 16)),
        files.tiff_of(deep / np.float32(65535), photometric="minisblack", extrasamples=[0, 1]),
        files.tiff_of(pixels, compression="lzw", extratags=[(700, 1, None, tags["xmp"])]),
        bytes(imagecodecs.jpegxl_encode(pixels, usecontainer=True)),
    ]


def _parquet_seeds():
    import pyarrow as pa
    import pyarrow.parquet as pq

    numbers = [pa.array([1, None]).cast(kind) for kind in ("int64", "float32", "string", "bool")]
    others = [pa.array([[1], []]), pa.array([b"\xff", b"1"]), pa.array([1, 2], pa.timestamp("s"))]
    for column in [*numbers, numbers[2].dictionary_encode(), *others]:
        columns = {"key": ["a.jpg", "b.jpg"], "x1": column, "y1": [1, 2], "score": column}
        sink = pa.BufferOutputStream()
        table = pa.table(columns | {"x2": [5, 6], "y2": [7.5, 8]})
        pq.write_table(table, sink, compression="none", store_schema=False, write_statistics=False)
        yield bytes(sink.getvalue())


def main():
    import atheris

    target = {each.__name__: each for each in (photo, table, parquet, sizes)}[sys.argv[1]]
    logging.disable()
    warnings.simplefilter("ignore")
    corpus = Path(tempfile.mkdtemp(prefix="wellframed-fuzz-"))

    def attempt(data):
        with suppress(WellframedError):
            target(data)

    with atheris.instrument_imports(include=["wellframed"]):
        from wellframed.errors import WellframedError

        for number, seed in enumerate(seeds(target)):
            (corpus / str(number)).write_bytes(seed)
            attempt(seed)  # imports all that the target needs
    atheris.Setup([sys.argv[0], *sys.argv[2:], str(corpus)], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
