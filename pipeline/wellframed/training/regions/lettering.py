"""Random words in several scripts, drawn in the fonts that a machine has."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from wellframed.boxes import Floats, Pixels
from wellframed.errors import WellframedError


def _letters(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


# Each script's letters, and how often it is drawn. Latin letters repeat by their frequency.
SCRIPTS = {
    "latin": ("eeeetttaaaoooiiinnnsssrrrhhllddccuummfpgwybvkxjqz", 14),
    "digits": ("0123456789", 1),
    "cyrillic": (_letters(0x430, 0x44F), 1),
    "greek": (_letters(0x3B1, 0x3C9), 0.5),
    "arabic": (_letters(0x627, 0x63A) + _letters(0x641, 0x64A), 1.5),
    "hebrew": (_letters(0x5D0, 0x5EA), 0.5),
    "devanagari": (_letters(0x915, 0x928) + _letters(0x92A, 0x930), 1),
    "thai": (_letters(0xE01, 0xE2E), 0.5),
    "han": (_letters(0x4E00, 0x62FF), 2),
    "kana": (_letters(0x3042, 0x3093) + _letters(0x30A2, 0x30F3), 1),
    "hangul": (_letters(0xAC00, 0xD7A3), 1),
}
FONT_SUFFIXES = (".ttf", ".otf", ".ttc")

Fonts = Mapping[str, Sequence[str]]  # font files, by the script that they cover


def find_fonts(folders: Sequence[str]) -> Fonts:
    from matplotlib.ft2font import FT2Font

    fonts: dict[str, list[str]] = {}
    files = (file for folder in folders for file in Path(folder).rglob("*"))
    for file in sorted(str(file) for file in files if file.suffix.lower() in FONT_SUFFIXES):
        font = FT2Font(file)
        for script, (letters, _) in SCRIPTS.items():
            tried = letters[:: len(letters) // 10]
            if font.scalable and all(font.get_char_index(ord(letter)) for letter in tried):
                fonts.setdefault(script, []).append(file)
    if folders and not fonts:
        raise WellframedError(f"fonts: no TrueType or OpenType font is in {', '.join(folders)}")
    return fonts


def text_block(
    fonts: Fonts, size: int, width: int, lines: int, random: Generator
) -> tuple[Pixels, Floats]:
    """Lines of at most `width` pixels in a font of `size`: their alpha mask and boxes [N, 4]."""
    weights = np.array([SCRIPTS[script][1] for script in fonts])
    script = list(fonts)[random.choice(len(fonts), p=weights / weights.sum())]
    font = ImageFont.truetype(str(random.choice(fonts[script])), size)
    case = (str.upper, str.upper, str.title, str.capitalize)[random.integers(4)]
    letter_spacing = " " if random.random() < 0.07 else ""
    alignment, leading = random.choice([0, 0, 0.5, 0.5, 1]), size * random.uniform(0.15, 0.7)
    drawn = []
    for _ in range(lines):
        text = letter_spacing.join(case(_words(SCRIPTS[script][0], 2 * width // size, random)))
        fitting = width * random.uniform(0.6, 1) / max(font.getlength(text), 1)
        drawn.append(_line(text[: max(int(len(text) * fitting), 2)].strip(), font))
    widest, top, boxes = max(line.shape[1] for line in drawn), 0, []
    for line in drawn:
        left = round(alignment * (widest - line.shape[1]))
        boxes.append((left, top, left + line.shape[1], top + line.shape[0]))
        top += line.shape[0] + round(leading)
    mask = np.zeros((boxes[-1][3], widest), np.uint8)
    for line, (x1, y1, x2, y2) in zip(drawn, boxes, strict=True):
        mask[y1:y2, x1:x2] = line
    return mask, np.array(boxes, float)


def _words(letters: str, length: int, random: Generator) -> str:
    text = [letters[index] for index in random.integers(len(letters), size=length + 2)]
    for place in np.cumsum(random.integers(3, 10, length)):
        if place < length:
            text[place] = " "
    return "".join(text)


def _line(text: str, font: ImageFont.FreeTypeFont) -> Pixels:
    left, top, right, bottom = map(int, font.getbbox(text))
    image = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
    ImageDraw.Draw(image).text((-left, -top), text, 255, font)
    return np.asarray(image)
