"""Sizes as they are typed on the command line."""

import re
import unicodedata
from collections.abc import Iterable

from wellframed.errors import WellframedError
from wellframed.records import Framing

Fields = dict[str, str | float]

_SIZE = re.compile(r"(\d{1,9})\s*(?:px)?\s*[x*\N{MULTIPLICATION SIGN}]\s*(\d{1,9})\s*(?:px)?")
_WIDTH = re.compile(r"(\d{1,9})\s*(?:px)?\s*w")
_MARGIN = re.compile(r"margin\s*=\s*(\d*\.?\d+)\s*(%)?")
_ENLARGE = re.compile(r"enlarge\s*=\s*(?:(\d*\.?\d+)x?|auto)")
# What may follow a size, as in `hero=1200x400:tight:blur`.
SIZE_WORDS: dict[str, tuple[str, str | float]] = {
    **{str(framing): ("framing", str(framing)) for framing in Framing},
    **{"pad": ("pad", "plain"), "blur": ("pad", "blur"), "nopad": ("pad", "none")},
    **{"autopad": ("pad", "auto"), "enlarge=never": ("enlarge", 1.0)},
    **{shape: ("shape", shape) for shape in ("free", "fixed")},
}


def parse_sizes(texts: Iterable[str] | str) -> dict[str, Fields]:
    """Renditions from words like `wide=640x360:tight`. A bare `640x360` is its own name."""
    renditions: dict[str, Fields] = {}
    for text in [texts] if isinstance(texts, str) else texts:
        for part in text.split(","):
            size, *words = map(str.strip, unicodedata.normalize("NFKC", part).split(":"))
            name, _, size = size.rpartition("=")
            pixels, own_name = _pixels(size.strip().lower(), text)
            if words and pixels["height"] == "auto":
                raise WellframedError(f"the size {text!r} is never cropped, so it takes no words")
            fields = pixels | _fields(map(str.lower, words), text)
            name = name.strip() or own_name
            if renditions.setdefault(name, fields) != fields:
                raise WellframedError(f"two different sizes are named {name!r}")
    return renditions


def _pixels(size: str, text: str) -> tuple[Fields, str]:
    """The width and height, and the name of a size that has no other."""
    if match := _WIDTH.fullmatch(size):
        return {"width": int(match[1]), "height": "auto"}, f"{int(match[1])}w"
    if match := _SIZE.fullmatch(size):
        width, height = int(match[1]), int(match[2])
        return {"width": width, "height": height}, f"{width}x{height}"
    raise WellframedError(
        f"the size {text!r} should be NAME=WxH or NAME=Ww, like wide=640x360 or page=1200w"
    )


def _fields(words: Iterable[str], text: str) -> Fields:
    fields: Fields = {}
    for word in words:
        if word in SIZE_WORDS:
            name, value = SIZE_WORDS[word]
        elif match := _MARGIN.fullmatch(word):
            # A bare 10 can only be per cent, and a bare 0.1 only a fraction.
            number = float(match[1])
            name, value = "margin", number / 100 if match[2] or number >= 1 else number
        elif match := _ENLARGE.fullmatch(word):
            name, value = "enlarge", float(match[1]) if match[1] else "auto"
        else:
            known = ", ".join([*SIZE_WORDS, "margin=N%", "enlarge=N"])
            raise WellframedError(f"the size {text!r} has {word!r}, which is none of {known}")
        if fields.setdefault(name, value) != value:
            raise WellframedError(f"the size {text!r} sets its {name} twice")
    return fields
