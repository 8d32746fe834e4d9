"""Redraw docs/crops.jpg: centre crops above wellframed's, of the samples and of two drawings."""

import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from wellframed import Cropper

ROOT = Path(__file__).parents[1]
HEIGHT, GAP, LABEL = 170, 10, 120


def sample(name: str) -> Image.Image:
    return Image.open(ROOT / "samples" / f"{name}.jpg").convert("RGB")


def bottle() -> Image.Image:
    picture = Image.new("RGB", (600, 900), "#f3ede2")
    ImageDraw.Draw(picture).ellipse((150, 790, 480, 850), "#cdc5b6")
    picture = picture.filter(ImageFilter.GaussianBlur(12))
    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle((260, 110, 340, 400), 20, "#1f6f5c")
    draw.rounded_rectangle((180, 300, 420, 820), 70, "#1f6f5c")
    draw.rounded_rectangle((250, 60, 350, 140), 12, "#c8963e")
    draw.rectangle((180, 470, 420, 690), "#fffaf0")
    draw.text((300, 580), "OIL", "#1f6f5c", ImageFont.load_default(100), anchor="mm")
    return picture


def white_logo() -> Image.Image:
    picture = Image.new("RGBA", (1000, 400))
    draw = ImageDraw.Draw(picture)
    draw.regular_polygon((170, 200, 130), 6, fill="#ffb000")
    draw.text((340, 200), "HONEY", "white", ImageFont.load_default(180), anchor="lm")
    return picture


def centre_crop(photo: Image.Image, size: tuple[int, int]) -> Image.Image:
    on_white = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    return ImageOps.fit(on_white, size)


CROPS = [
    (sample("astronaut"), 16 / 9),
    (sample("cameraman"), 9 / 16),
    (ImageOps.expand(sample("cat"), (0, 70), "black"), 1.2),
    (bottle(), 1.5),
    (white_logo(), 1),
]

cropper = Cropper()
sizes = [(round(HEIGHT * aspect), HEIGHT) for _, aspect in CROPS]
size = LABEL + sum(width + GAP for width, _ in sizes), 2 * HEIGHT + 3 * GAP
sheet = Image.new("RGB", size, "#dfe3e8")
tops = GAP, HEIGHT + 2 * GAP
for top, label in zip(tops, ("centre crop", "wellframed"), strict=True):
    place = GAP, top + HEIGHT // 2
    ImageDraw.Draw(sheet).text(place, label, "black", ImageFont.load_default(18), anchor="lm")
left = LABEL
for (photo, _), size in zip(CROPS, sizes, strict=True):
    sheet.paste(centre_crop(photo, size), (left, tops[0]))
    sheet.paste(Image.open(io.BytesIO(cropper.thumbnail(photo, size, quality=95))), (left, tops[1]))
    left += size[0] + GAP
sheet.save(ROOT / "docs" / "crops.jpg", quality=88)
