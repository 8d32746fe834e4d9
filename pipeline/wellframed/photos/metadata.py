"""Read what a header says of orientation, colour and credit; write the credit and nothing else."""

import io
import re
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import Base as Tag
from PIL.ImageFile import ImageFile

from wellframed.photos.colour import Profile
from wellframed.photos.orientation import Orientation

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_DUBLIN_CORE = "http://purl.org/dc/elements/1.1/"
_IPTC_BYLINE, _IPTC_COPYRIGHT = (2, 80), (2, 116)
_LONGEST_CREDIT = 2000  # characters; a JPEG's metadata segment holds 64 kB
_NOT_TEXT = re.compile(r"[\x00-\x20\ufffe\uffff]+")
# What Pillow raises on broken metadata, which costs no photo.
_BROKEN = (SyntaxError, ValueError, TypeError, LookupError, OSError, struct.error)


@dataclass(frozen=True)
class Credit:
    creator: str = ""
    copyright: str = ""

    def __bool__(self) -> bool:
        return bool(self.creator or self.copyright)

    def exif(self) -> bytes:
        exif = Image.Exif()
        fields = {Tag.Artist: self.creator, Tag.Copyright: self.copyright}
        exif.update({tag: text.encode() for tag, text in fields.items() if text})
        return exif.tobytes()

    def xmp(self) -> bytes:
        fields = ""
        if self.creator:
            item = f"<rdf:li>{escape(self.creator)}</rdf:li>"
            fields += f"<dc:creator><rdf:Seq>{item}</rdf:Seq></dc:creator>"
        if self.copyright:
            item = f'<rdf:li xml:lang="x-default">{escape(self.copyright)}</rdf:li>'
            fields += f"<dc:rights><rdf:Alt>{item}</rdf:Alt></dc:rights>"
        return (
            f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}">'
            f'<rdf:Description rdf:about="" xmlns:dc="{_DUBLIN_CORE}">{fields}'
            "</rdf:Description></rdf:RDF></x:xmpmeta>"
        ).encode()


def read_orientation(image: ImageFile) -> Orientation:
    """HEIC and AVIF turn by their container, never by EXIF. libheif does so while decoding, and
    Pillow puts an AVIF container's turn in the EXIF tag's place."""
    if image.format == "HEIF":
        return Orientation()
    return Orientation.of_tag(_exif_value(image, Tag.Orientation))


def read_profile(image: ImageFile, data: bytes) -> Profile:
    profile = image.info.get("icc_profile")
    if profile and isinstance(profile, bytes):
        return profile
    if image.format == "AVIF":  # Pillow does not pass the colour box on
        box = re.search(rb"colrnclx(..)", data[:4096], re.S)
        return int.from_bytes(box[1]) if box else None
    colour_box: dict[str, int] = image.info.get("nclx_profile", {})
    return colour_box.get("color_primaries")


def read_credit(image: ImageFile) -> Credit:
    """Each field from the first of EXIF, XMP, IPTC and PNG's text that has it."""
    xmp, iptc = _xmp_root(image), _iptc(image)

    def first(tag: int, element: str, record: tuple[int, int], keyword: str) -> str:
        places = _exif_value(image, tag), _xmp_text(xmp, element), iptc.get(record)
        texts = map(_text, (*places, image.info.get(keyword)))
        return next(filter(None, texts), "")[:_LONGEST_CREDIT]

    return Credit(
        first(Tag.Artist, "creator", _IPTC_BYLINE, "Author"),
        first(Tag.Copyright, "rights", _IPTC_COPYRIGHT, "Copyright"),
    )


def _exif_value(image: ImageFile, tag: int) -> object:
    """Not by `getexif`, which decodes a PNG and takes orientation from XMP, as viewers do not."""
    with suppress(*_BROKEN):
        if hasattr(image, "tag_v2"):
            return image.tag_v2.get(tag)
        exif = Image.Exif()
        # ImageMagick keeps a PNG's EXIF as hexadecimal text below three lines of heading.
        as_text = "".join(image.info.get("Raw profile type exif", "").split("\n")[3:])
        exif.load(image.info.get("exif") or bytes.fromhex(as_text))
        return exif.get(tag)
    return None


def _iptc(image: ImageFile) -> Mapping[tuple[int, int], Any]:
    with suppress(*_BROKEN):
        return IptcImagePlugin.getiptcinfo(image) or {}
    return {}


def _xmp_root(image: ImageFile) -> ElementTree.Element | None:
    packet = image.info.get("xmp")
    # XMP has no document type; one could only serve to declare entities that swell.
    if isinstance(packet, bytes) and _DUBLIN_CORE.encode() in packet and b"<!DOCTYPE" not in packet:
        with suppress(*_BROKEN):
            return ElementTree.parse(io.BytesIO(packet.strip(b"\0 \r\n"))).getroot()
    return None


def _xmp_text(root: ElementTree.Element | None, element: str) -> list[str]:
    """All creators; or the copyright in its first language."""
    name = f"{{{_DUBLIN_CORE}}}{element}"
    for description in () if root is None else root.iter(f"{{{_RDF}}}Description"):
        field = description.find(name)
        if field is not None:
            items = [text for text in field.itertext() if text.strip()]
            return items if element == "creator" else items[:1]
        if name in description.attrib:
            return [description.attrib[name]]
    return []


def _text(value: object) -> str:
    """EXIF and IPTC text is UTF-8 or, from older software, Latin-1, as which Pillow reads both."""
    if isinstance(value, list | tuple):
        return "; ".join(filter(None, map(_text, value)))
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    if not isinstance(text, str):
        return ""
    with suppress(UnicodeError):
        text = text.encode("latin-1").decode()
    return _NOT_TEXT.sub(" ", text).strip()
