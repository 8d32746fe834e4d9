"""Redraw docs/crops.jpg: the samples' centre crops above wellframed's."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from wellframed import Cropper

ROOT = Path(__file__).parents[1]
HEIGHT, GAP, LABEL = 190, 10, 120
CROPS = [("astronaut", 16 / 9), ("cameraman", 9 / 16), ("coffee", 4 / 5), ("cameraman", 2.2)]

cropper = Cropper()
sizes = [(round(HEIGHT * aspect), HEIGHT) for _, aspect in CROPS]
size = LABEL + sum(width + GAP for width, _ in sizes), 2 * HEIGHT + 3 * GAP
sheet = Image.new("RGB", size, "white")
tops = GAP, HEIGHT + 2 * GAP
for top, label in zip(tops, ("centre crop", "wellframed"), strict=True):
    place = GAP, top + HEIGHT // 2
    ImageDraw.Draw(sheet).text(place, label, "black", ImageFont.load_default(18), anchor="lm")
left = LABEL
for (name, aspect), size in zip(CROPS, sizes, strict=True):
    path = ROOT / "samples" / f"{name}.jpg"
    photo = Image.open(path).convert("RGB")
    sheet.paste(ImageOps.fit(photo, size), (left, tops[0]))
    sheet.paste(photo.resize(size, box=cropper.crop(path, aspect).box), (left, tops[1]))
    left += size[0] + GAP
sheet.save(ROOT / "docs" / "crops.jpg", quality=88)
