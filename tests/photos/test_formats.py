import io
import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image
from PIL.ExifTags import Base as Tag

from photos.files import (
    CHART,
    CORNERS,
    chart,
    corners,
    distance,
    encode,
    lossless_jpeg,
    png_chunk,
    png_of,
    quadrants,
    texture,
    whole,
)
from wellframed.errors import PhotoError
from wellframed.photos import Photo

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIC", "TIFF", "GIF", "BMP"]


@pytest.mark.parametrize("file_format", FORMATS)
def test_the_format_is_told_by_content(file_format, tmp_path):
    path = tmp_path / "photo.JpG"
    path.write_bytes(encode(quadrants(), file_format))
    assert Photo(path).size == (96, 64)
    assert distance(corners(whole(path)), CORNERS) <= 6


@pytest.mark.parametrize(
    ("file_format", "mode", "options"),
    [
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "RGB", {"keep_rgb": True}),
        ("JPEG", "L", {}),
        ("PNG", "P", {}),
        ("PNG", "1", {}),
        ("PNG", "LA", {}),
        ("TIFF", "1", {"compression": "group4"}),
        ("TIFF", "RGB", {"compression": "jpeg"}),
        ("TIFF", "RGB", {"big_tiff": True}),
        ("BMP", "P", {}),
    ],
)
def test_every_mode_gives_its_colours(file_format, mode, options):
    image = Image.fromarray(quadrants()).convert(mode, dither=Image.Dither.NONE)
    wanted = corners(np.asarray(image.convert("RGB")))
    assert distance(corners(whole(encode(image, file_format, **options))), wanted) <= 3


@pytest.mark.parametrize("file_format", ["GIF", "PNG", "WEBP", "AVIF", "TIFF", "MPO"])
def test_the_first_frame_is_used(file_format):
    later = [Image.new("RGB", (96, 64))]
    data = encode(quadrants(), file_format, save_all=True, append_images=later)
    assert distance(corners(whole(data)), CORNERS) <= 6


def test_a_tiff_preview_page_is_passed_over():
    page = Image.fromarray(quadrants())
    page.encoderinfo = {"tiffinfo": {Tag.NewSubfileType: 0}}
    preview = {"tiffinfo": {Tag.NewSubfileType: 1}}
    data = encode(Image.new("RGB", (12, 8)), "TIFF", save_all=True, append_images=[page], **preview)
    assert distance(whole(data), quadrants()) == 0


@pytest.mark.parametrize(
    "data",
    [
        encode(quadrants(), "TIFF", tiffinfo={Tag.DNGVersion: b"\1\4\0\0"}),
        encode(quadrants(), "TIFF", tiffinfo={Tag.NewSubfileType: 1, Tag.SubIFDs: 8}),
        b"II*\0\x10\0\0\0CR\2\0" + bytes(64),
        b"\0\0\0\x18ftypcrx " + bytes(64),
        b"FUJIFILMCCD-RAW " + bytes(64),
    ],
    ids=["DNG", "NEF", "CR2", "CR3", "RAF"],
)
def test_camera_raw_is_refused_and_gives_no_preview(data):
    with pytest.raises(PhotoError, match="camera RAW"):
        Photo(data)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n<!DOCTYPE html><title>404</title>", "HTML"),
        (b"%PDF-1.7", "supported format"),
        (b"\xff\xd8\xff\xe0\0", "truncated"),
        ("no/such/photo.jpg", "no/such/photo.jpg: No such file"),
        (".", "directory"),
        (np.zeros((4, 4, 3)), "float64"),
        (np.zeros((4, 4), np.uint8), r"shape \(4, 4\)"),
        (np.zeros((3, 4, 4), np.uint8), r"shape \(3, 4, 4\)"),
        (np.zeros((0, 4, 3), np.uint8), "not empty"),
        (None, "not NoneType"),
    ],
)
def test_what_is_no_photo_names_the_cause(source, cause):
    with pytest.raises(PhotoError, match=cause):
        Photo(source)


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_truncated_file_is_an_error(file_format):
    data = encode(texture(192, 128), file_format)
    with pytest.raises(PhotoError, match="truncated"):
        whole(data[: len(data) * 2 // 3])


def test_a_heic_that_lacks_its_last_tiles_is_an_error(shared_data):
    data = (shared_data / "formats" / "IMG_2682.heic").read_bytes()
    with pytest.raises(PhotoError, match="pixels are missing"):
        whole(data[: len(data) * 3 // 4])


def with_stray_bytes(data):
    """libjpeg warns of these before it sees any pixel."""
    return data.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1)


JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"optimize": True}]


@pytest.mark.parametrize("options", JPEG_KINDS)
@pytest.mark.parametrize(
    "change",
    [
        lambda data: data[:-2],
        lambda data: data[:-1],
        lambda data: data[:-2] + bytes(1000),
        lambda data: data[:-2] + bytes(40) + data[-2:],
        lambda data: data + b"\0\0\0\x18ftypmp42" + bytes(range(256)),
        lambda data: data + encode(quadrants()[..., 0], "JPEG"),
        lambda data: data[:-2] + b"\0\0\1\x0aPanorama\xff\x9d\xff\xc0\0\2SEFT",
        with_stray_bytes,
        lambda data: with_stray_bytes(data)[:-2],
    ],
    ids=[
        "no end",
        "half an end",
        "zeros",
        "padding",
        "video",
        "gain map",
        "trailer",
        "stray",
        "both",
    ],
)
def test_a_jpeg_with_all_its_pixels_is_accepted(change, options):
    data = encode(texture(192, 128), "JPEG", **options)
    assert distance(whole(change(data)), whole(data)) == 0


@pytest.mark.parametrize("options", JPEG_KINDS)
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9", bytes(20_000)], ids=["cut", "ended", "zeros"])
@pytest.mark.parametrize("warns_first", [False, True])
@pytest.mark.parametrize("kept", [0.3, 0.98])
def test_a_jpeg_with_missing_pixels_is_refused(kept, warns_first, ending, options):
    data = encode(texture(192, 128), "JPEG", **options)
    data = with_stray_bytes(data) if warns_first else data
    photo = Photo(data[: int(len(data) * kept)] + ending)
    with pytest.raises(PhotoError, match="pixels are missing"):
        photo.view((48, 32))


@pytest.mark.parametrize("warns_first", [False, True])
def test_a_jpeg_cut_at_a_restart_marker_is_refused(warns_first):
    data = encode(texture(192, 128), "JPEG", restart_marker_rows=1)
    data = with_stray_bytes(data) if warns_first else data
    with pytest.raises(PhotoError, match="pixels are missing"):
        whole(data[: data.index(b"\xff\xd3")])


def test_a_progressive_jpeg_cut_between_scans_is_refused():
    data = encode(texture(192, 128), "JPEG", progressive=True)
    second_scan = data.index(b"\xff\xda", data.index(b"\xff\xda") + 2)
    with pytest.raises(PhotoError, match="pixels are missing"):
        whole(data[:second_scan])


@pytest.mark.parametrize("start", [b"", b"\xff\xfe\0\4\xff\xc0", b"\xff\xfe\0\2\0\0"])
def test_a_large_lossless_jpeg_is_not_decoded_at_reduced_scale(start):
    data = b"\xff\xd8" + start + lossless_jpeg(2001, 1931)[2:]
    assert distance(Photo(data).view((300, 300)).pixels, 128) == 0


@pytest.mark.filterwarnings("error")
def test_pillows_own_pixel_limit_does_not_count_for_a_jpeg(monkeypatch):
    data = encode(texture(192, 128), "JPEG")
    wanted = whole(data)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert [distance(whole(one), wanted) for one in (data, with_stray_bytes(data))] == [0, 0]


def test_a_large_jpeg_that_warns_is_reduced_like_a_clean_one():
    data = encode(texture(2001, 1931, grain=16), "JPEG")
    clean, odd = (Photo(file).view((300, 300)).pixels for file in (data, with_stray_bytes(data)))
    assert distance(clean, odd) <= 1


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data[:-12],
        lambda data: data + b"trailing bytes",
        lambda data: data[:33] + struct.pack(">I4s3sI", 3, b"tEXt", b"a\0b", 0) + data[33:],
        lambda data: (
            data[:33] + png_chunk(b"zTXt", b"log\0\0" + zlib.compress(bytes(2**21))) + data[33:]
        ),
    ],
    ids=["no end", "trailer", "bad checksum on text", "huge text"],
)
def test_a_png_with_all_its_pixels_is_accepted(change):
    assert distance(whole(change(encode(quadrants(), "PNG"))), quadrants()) == 0


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "I;16"])
def test_strips_join_without_a_seam(mode):
    ramp = np.tile(np.arange(2048)[:, None] // 8, (1, 1924))
    image = Image.fromarray(ramp.astype("u2") * 257 if mode == "I;16" else ramp.astype("u1"))
    data = encode(image.convert(mode), "PNG", compress_level=1)
    assert distance(Photo(data).view((240, 256)).pixels, np.arange(256)[:, None, None]) <= 1


def test_a_png_with_missing_pixels_is_refused():
    data = encode(texture(96, 64), "PNG")
    with pytest.raises(PhotoError, match="checksum"):
        whole(data[: len(data) // 2].ljust(len(data), b"\0"))
    with pytest.raises(PhotoError, match="truncated"):
        whole(png_of(8, 64, 8, 0, zlib.compress(bytes(9 * 63))))
    assert whole(png_of(8, 64, 8, 0, zlib.compress(bytes(9 * 64)))).max() == 0


def test_a_gif_without_its_end_marker_is_accepted():
    assert distance(whole(encode(quadrants(), "GIF")[:-1]), quadrants()) == 0


def test_real_files_match_their_upright_twins(shared_data):
    def view(name):
        return Photo(shared_data / "formats" / name).view((64, 64)).pixels.astype(int)

    assert np.abs(view("rot0mir0.avif") - view("rot1mir0.avif")).mean() < 6
    assert np.abs(view("portrait.jpg") - view("portrait-orientation-6.jpg")).mean() < 6


def test_every_real_file_opens(shared_data):
    paths = list((shared_data / "formats").iterdir())
    assert paths
    for path in paths:
        assert Photo(path).view((48, 32)).pixels.shape == (32, 48, 3)


def test_pillow_is_left_as_it_was():
    program = """
import sys
from PIL import Image, ImageFile
state = lambda: (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, "HEIF" in Image.OPEN)
before = state()
from wellframed.photos import Photo
Photo(sys.stdin.buffer.read()).view((8, 8))
assert state() == before
"""
    subprocess.run([sys.executable, "-c", program], input=encode(quadrants(), "HEIC"), check=True)


def test_a_jpeg_needs_no_other_decoder():
    program = """
import sys
from wellframed.photos import Photo
Photo(sys.stdin.buffer.read()).view((8, 8))
assert not {"pillow_heif", "tifffile", "pillow_jxl"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], input=encode(quadrants(), "JPEG"), check=True)


@pytest.mark.parametrize("file_format", ["GIF", "PNG", "WEBP", "AVIF"])
@pytest.mark.parametrize("blank", ["white", "black", (0, 0, 0, 0)])
def test_an_animation_that_fades_in_shows_its_picture(file_format, blank):
    start, end = Image.new("RGBA", (96, 64), blank), Image.fromarray(quadrants()).convert("RGBA")
    later = [Image.blend(start, end, 0.2), end, start]
    data = encode(start, file_format, save_all=True, append_images=later)
    assert distance(corners(whole(data)), CORNERS) <= 6


@pytest.mark.parametrize("depth", [8, 10])
@pytest.mark.parametrize("file_format", ["AVIF", "HEIC"])
def test_the_crop_box_is_obeyed(file_format, depth):
    pixels = chart(128).astype("u2") * 4 if depth == 10 else chart(128)
    if file_format == "AVIF":
        data = bytes(imagecodecs.avif_encode(pixels, 90, speed=10, bitspersample=depth))
    else:
        file, mode = io.BytesIO(), "RGB;10" if depth == 10 else "RGB"
        pillow_heif.encode(mode, (128, 128), pixels.tobytes(), file, quality=95)
        data = file.getvalue()
    top_right = struct.pack(">8i", 48, 1, 40, 1, 32, 1, -32, 1)  # size, and offset of the centre
    cropped = with_property(data, b"clap", top_right)
    assert Photo(cropped).size == (48, 40)
    assert distance(whole(cropped), CHART[1]) <= 4
    turned = with_property(cropped, b"irot", b"\1")
    assert Photo(turned).size == (40, 48)
    assert distance(whole(turned), CHART[1]) <= 4


def with_property(data, kind, body):
    """A HEIF file of one item, with one more essential property."""
    box, data = (len(body) + 8).to_bytes(4) + kind + body, bytearray(data)

    def add(at, count, width=4):
        data[at : at + width] = (int.from_bytes(data[at : at + width]) + count).to_bytes(width)

    pixels_at = (data.index(b"mdat") + 4).to_bytes(4)
    add(data.index(pixels_at, data.index(b"iloc")), len(box) + 1)
    ipma = data.index(b"ipma") - 4
    at, count = data.index(b"ipco") + 4, 0
    while at < ipma:
        at, count = at + int.from_bytes(data[at : at + 4]), count + 1
    data.insert(ipma + 19 + data[ipma + 18], 0x80 + count + 1)
    add(ipma + 18, 1, width=1)
    add(ipma, 1)
    data[ipma:ipma] = box
    for name, count in (b"ipco", len(box)), (b"iprp", len(box) + 1), (b"meta", len(box) + 1):
        add(data.index(name) - 4, count)
    return bytes(data)


def test_files_that_were_misread(shared_data):
    paths = [path for path in (shared_data / "misread").glob("chart*") if path.suffix != ".jxl"]
    assert len(paths) > 10
    for path in paths:
        wanted = np.array(CHART)[:, 1:2] if "grey" in path.name else CHART
        assert distance(corners(whole(path)), wanted) <= (10 if "cmyk" in path.name else 5), path


@pytest.mark.parametrize(
    "chunks", [png_chunk(b"tEXt", b"Title\0a") * 1500, png_chunk(b"PLTE", b"\0\0")], ids=len
)
def test_odd_optional_chunks_cost_no_png(chunks):
    data = encode(quadrants(), "PNG")
    assert distance(whole(data[:33] + chunks + data[33:]), quadrants()) == 0


def test_a_deep_avif_keeps_its_levels_where_libheif_refuses_its_header():
    data = bytes(imagecodecs.avif_encode(np.full((32, 32, 3), 512, np.uint16), bitspersample=10))
    at = data.index(b"nclx") + 4
    odd = data[:at] + b"\0\x63" + data[at + 2 :]  # primaries that H.273 does not list
    with pytest.raises((ValueError, RuntimeError)):
        pillow_heif.open_heif(odd)
    assert distance(whole(odd), 128) <= 2
