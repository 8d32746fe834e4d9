"""Read EXIF and the credit; write the credit and nothing else."""

import re
import struct
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from PIL import Image
from PIL.ExifTags import Base as Tag

EXIF_TAGS = Tag.Orientation, Tag.Artist, Tag.Copyright  # all that is read
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_DUBLIN_CORE = "http://purl.org/dc/elements/1.1/"
_IPTC_BYLINE, _IPTC_COPYRIGHT = 80, 116
_LONGEST_CREDIT = 2000  # characters; a JPEG's metadata segment holds 64 kB
_NOT_TEXT = re.compile(r"[\x00-\x20\ufffe\uffff]+")
# What Pillow raises on broken metadata, which costs no photo.
_BROKEN = (SyntaxError, ValueError, TypeError, LookupError, OSError, struct.error)


@dataclass(frozen=True)
class Credit:
    creator: str = ""
    copyright: str = ""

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


def read_exif(info: dict[str, Any]) -> dict[int, Any]:
    """Not by `getexif`, which decodes a PNG and takes orientation from XMP, as viewers do not."""
    exif, values = Image.Exif(), {}
    with suppress(*_BROKEN):
        # ImageMagick keeps a PNG's EXIF as hexadecimal text below three lines of heading.
        as_text = "".join(info.get("Raw profile type exif", "").split("\n")[3:])
        exif.load(info.get("exif") or bytes.fromhex(as_text))
        for tag in EXIF_TAGS:
            values[int(tag)] = exif.get(tag)
    return values


def read_credit(exif: dict[int, Any], info: dict[str, Any]) -> Credit:
    """Each field from the first of EXIF, XMP, IPTC and PNG's text that has it."""
    xmp, iptc = _xmp_root(info.get("xmp")), info.get("photoshop", {}).get(0x0404)

    def first(tag: int, element: str, dataset: int, keyword: str) -> str:
        places = exif.get(tag), _xmp_text(xmp, element), _iptc_text(iptc, dataset)
        return next(filter(None, map(_text, (*places, info.get(keyword)))), "")[:_LONGEST_CREDIT]

    creator = first(Tag.Artist, "creator", _IPTC_BYLINE, "Author")
    return Credit(creator, first(Tag.Copyright, "rights", _IPTC_COPYRIGHT, "Copyright"))


def _iptc_text(records: object, dataset: int) -> list[bytes]:
    if not isinstance(records, bytes):
        return []
    heads = re.finditer(rb"\x1c\x02%c([\0-\x07].)" % dataset, records, re.S)
    return [records[head.end() : head.end() + int.from_bytes(head[1])] for head in heads]


def _xmp_root(packet: object) -> ElementTree.Element | None:
    # XMP has no document type; one could only serve to declare entities that swell.
    if isinstance(packet, bytes) and _DUBLIN_CORE.encode() in packet and b"<!DOCTYPE" not in packet:
        with suppress(*_BROKEN):
            return ElementTree.fromstring(packet.strip(b"\0 \r\n"))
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
