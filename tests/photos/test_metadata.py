import io
from xml.etree import ElementTree

import pytest
from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.PngImagePlugin import PngInfo

from photos.files import encode, exif_of, quadrants, thumbnail
from wellframed.boxes import Box
from wellframed.photos import EXTENSIONS, Photo, render
from wellframed.photos.metadata import Credit
from wellframed.settings import Rendition

CREDIT = Credit("Zoë 写真 <studio> & co", "© 2024 Zoë")
XMP = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="SECRET"/>
<r:Description xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:creator><r:Seq> <r:li>Zoë</r:li> <r:li>Studio</r:li> </r:Seq></dc:creator>
<dc:rights><r:Alt><r:li xml:lang="x-default">© Zoë</r:li><r:li xml:lang="de">de</r:li></r:Alt>
</dc:rights></r:Description></r:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()


@pytest.mark.parametrize("file_format", EXTENSIONS)
def test_only_the_credit_is_kept(file_format):
    tags = {
        Tag.Artist: CREDIT.creator.encode(),
        Tag.Copyright: CREDIT.copyright.encode(),
        Tag.Model: "SECRET",
        IFD.GPSInfo: {18: "SECRET"},
        IFD.Exif: {Tag.BodySerialNumber: "SECRET"},
    }
    source = encode(quadrants(), "JPEG", exif=exif_of(tags), xmp=XMP, comment="SECRET")
    data = render(Photo(source), Box(0, 0, 9, 9), Rendition(width=8, height=8, format=file_format))
    assert source.count(b"SECRET") == 5
    assert b"SECRET" not in data
    made = Image.open(io.BytesIO(data))
    assert set(made.getexif()) == {Tag.Artist, Tag.Copyright}
    assert Photo(data).credit == CREDIT
    assert list(ElementTree.fromstring(made.info["xmp"]).itertext()) == list(vars(CREDIT).values())


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIC", "TIFF"])
def test_credit_is_read_from_exif(file_format):
    data = encode(quadrants(), file_format, exif=exif_of({Tag.Artist: "A", Tag.Copyright: "C"}))
    assert Photo(data).credit == Credit("A", "C")


def test_xmp_stands_in_for_blank_exif():
    data = encode(quadrants(), "JPEG", exif=exif_of({Tag.Artist: "    "}), xmp=XMP)
    assert Photo(data).credit == Credit("Zoë; Studio", "© Zoë")


def test_credit_is_read_from_iptc_in_latin_1():
    records = b"\x1c\x02\x50\0\3Zo\xeb\x1c\x02\x74\0\3\xa9 Z"
    block = b"Photoshop 3.0\08BIM\4\4\0\0" + len(records).to_bytes(4) + records
    data = encode(quadrants(), "JPEG", extra=b"\xff\xed" + (len(block) + 2).to_bytes(2) + block)
    assert Photo(data).credit == Credit("Zoë", "© Z")


def test_credit_is_read_from_png_text_and_cut_to_fit():
    text = PngInfo()
    text.add_text("Author", "A")
    text.add_text("Copyright", "&" * 100_000)
    made = thumbnail(encode(quadrants(), "PNG", pnginfo=text))
    assert dict(made.getexif()) == {Tag.Artist: "A", Tag.Copyright: "&" * 2000}


def test_broken_xmp_costs_no_photo_and_leaves_no_metadata():
    made = thumbnail(encode(quadrants(), "JPEG", xmp=XMP[:-60]))
    assert [name for name, _ in made.applist] == ["APP0"]
