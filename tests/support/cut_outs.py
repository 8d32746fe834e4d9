"""Drawn products and logos, on a plain ground or on transparency."""

import io

from PIL import Image, ImageDraw

BALL = (20, 4, 220, 204)  # close to the top of the photo, so that a margin needs a bar


def ball(ground="white", colour="crimson", box=BALL, size=(300, 240)):
    picture = Image.new("RGBA", size) if ground is None else Image.new("RGB", size, ground)
    ImageDraw.Draw(picture).ellipse((*box[:2], box[2] - 1, box[3] - 1), colour)
    return picture


def saved(picture, file_format="png", **options):
    file = io.BytesIO()
    picture.save(file, file_format, **options)
    return file.getvalue()
