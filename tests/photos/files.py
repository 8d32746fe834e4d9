"""Photos and colour profiles made for the tests."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
import tifffile
from PIL import Image

from wellframed.boxes import Box
from wellframed.photos import Photo, render
from wellframed.settings import Rendition

CORNERS = [(220, 30, 30), (30, 200, 30), (30, 30, 220), (230, 220, 40)]
CHART = [(200, 40, 40), (40, 160, 60), (224, 172, 140), (118, 118, 118)]


def quadrants(width=96, height=64):
    cells = np.array(CORNERS, np.uint8).reshape(2, 2, 3)
    return np.array(Image.fromarray(cells).resize((width, height), Image.Resampling.NEAREST))


def chart(side=64):
    cells = np.array(CHART, np.uint8).reshape(2, 2, 3)
    return cells.repeat(side // 2, axis=0).repeat(side // 2, axis=1)


def texture(width, height, grain=4):
    noise = np.random.default_rng(0).integers(0, 256, (height // grain, width // grain, 3), "u1")
    return np.array(Image.fromarray(noise).resize((width, height), Image.Resampling.BICUBIC))


def encode(image, file_format, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    file = io.BytesIO()
    if file_format == "HEIC":
        pillow_heif.from_pillow(image).save(file, quality=95, **options)
    else:
        image.save(file, file_format, **options)
    return file.getvalue()


def exif_of(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png_of(width, height, depth, colour_type, compressed):
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    chunks = (b"IHDR", header), (b"IDAT", compressed), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def png_with(pixels, *chunks):
    """16-bit RGB, with these chunks before the pixels."""
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    data = png_of(pixels.shape[1], len(pixels), 16, 2, zlib.compress(rows))
    return data[:33] + b"".join(png_chunk(*chunk) for chunk in chunks) + data[33:]


def tiff_of(samples, **options):
    file = io.BytesIO()
    if options.get("planarconfig") == "separate":
        samples = np.moveaxis(samples, -1, 0)
    tifffile.imwrite(file, samples, metadata=None, **options)
    return file.getvalue()


def linear(levels):
    signal = np.asarray(levels) / 255
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def whole(source):
    """The photo's pixels at full size."""
    photo = Photo(source)
    return photo.view(photo.size).pixels


def thumbnail(source, **options):
    photo = Photo(source)
    rendition = Rendition(**{"width": 48, "height": 32, **options})
    return Image.open(io.BytesIO(render(photo, Box(0, 0, *photo.size), rendition)))


def corners(pixels):
    height, width = pixels.shape[:2]
    return [pixels[height * y // 4, width * x // 4] for y in (1, 3) for x in (1, 3)]


def distance(first, second):
    return np.abs(np.asarray(first, int) - np.asarray(second, int)).max()


def _xyz(values):
    return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in values))


def _curve(light):
    return b"curv\0\0\0\0" + struct.pack(">I", len(light)) + (light * 65535).astype(">u2").tobytes()


def _profile(device, space, connection, tags):
    white = _xyz((0.9642, 1, 0.8249))
    tags = {b"wtpt": white, **tags}
    start, table, body = 132 + 12 * len(tags), b"", b""
    for name, value in tags.items():
        table += name + struct.pack(">II", start + len(body), len(value))
        body += value + bytes(-len(value) % 4)
    header = struct.pack(">I4xI", start + len(body), 0x02100000) + device + space + connection
    header = (header + bytes(12) + b"acsp").ljust(68, b"\0") + white[8:]
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + body


_FRACTIONS = np.linspace(0, 1, 1024)
_SRGB_CURVE = linear(_FRACTIONS * 255)


def _rgb_profile(light, red, green, blue):
    tags = {b"rXYZ": _xyz(red), b"gXYZ": _xyz(green), b"bXYZ": _xyz(blue)}
    curves = dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), _curve(light))
    return _profile(b"mntr", b"RGB ", b"XYZ ", tags | curves)


def _cmyk_profile():
    """A press on which all four inks together print black, and any fewer L*=50 grey."""
    ramp = bytes(range(256))
    lab = bytes([255, 128, 128]) + bytes([128, 128, 128]) * 14 + bytes([0, 128, 128])
    identity = (np.eye(3) * 65536).astype(">i4").tobytes()
    table = b"mft1\0\0\0\0" + bytes([4, 3, 2, 0]) + identity + ramp * 4 + lab + ramp * 3
    return _profile(b"prtr", b"CMYK", b"Lab ", {b"A2B0": table})


RGB_PROFILES = {
    "Display P3": _rgb_profile(
        _SRGB_CURVE, (0.5151, 0.2412, -0.0011), (0.292, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)
    ),
    "Adobe RGB": _rgb_profile(
        _FRACTIONS**2.2,
        (0.6097, 0.3111, 0.0195),
        (0.2053, 0.6257, 0.0609),
        (0.1492, 0.0632, 0.7446),
    ),
    "ProPhoto": _rgb_profile(
        _FRACTIONS**1.8, (0.7977, 0.288, 0), (0.1352, 0.7119, 0), (0.0313, 0.0001, 0.8249)
    ),
}
LINEAR_PROFILE = _rgb_profile(
    _FRACTIONS, (0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)
)
LINEAR_GREY_PROFILE = _profile(b"mntr", b"GRAY", b"XYZ ", {b"kTRC": _curve(_FRACTIONS)})
CMYK_PROFILE = _cmyk_profile()


def lossless_jpeg(width, height):
    """Mid-grey RGB: every sample equals its prediction, so each takes the one-bit code for 0."""

    def segment(marker, body):
        return bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body

    frame = segment(0xC3, struct.pack(">BHHB", 8, height, width, 3) + b"R\x11\0G\x11\0B\x11\0")
    table = segment(0xC4, b"\0\1" + bytes(16))
    scan = segment(0xDA, b"\3R\0G\0B\0\1\0\0") + bytes(-(-width * height * 3 // 8))
    return b"\xff\xd8" + frame + table + scan + b"\xff\xd9"
