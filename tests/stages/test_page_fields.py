import blurhash
import numpy as np

from wellframed.boxes import Box
from wellframed.records import Decision, Region, RegionKind, View
from wellframed.settings import Rendition
from wellframed.stages.page_fields import page_fields

RED, BLUE = (200, 30, 30), (20, 40, 180)


def fields(box, regions=(), **rendition):
    """Of an 800x400 photo whose left 300 pixels are red, and the rest blue."""
    pixels = np.full((100, 200, 3), BLUE, np.uint8)
    pixels[:, :75] = RED
    heads = tuple(Region(RegionKind.HEAD, Box(*one), 1, 1) for one in regions)
    decision = Decision((), (), (), np.zeros((1, 1)), None, regions=heads)
    size = Rendition(**{"width": 100, "height": 100} | rendition)
    return page_fields(View(pixels, (800, 400)), decision, Box(*box), size, with_placeholder=True)


def test_the_colour_is_the_crops_commonest_and_counts_its_bars():
    assert fields((0, 0, 400, 400))["colour"] == "#c81e1e"
    assert fields((200, 0, 600, 400))["colour"] == "#1428b4"
    assert fields((0, 0, 800, 200), background="#102030")["colour"] == "#102030"


def test_the_focal_point_is_the_weightiest_region_in_the_thumbnail():
    def focus(*arguments):
        found = fields(*arguments)
        return found["focus_x"], found["focus_y"]

    regions = (700, 0, 780, 80), (260, 60, 340, 140)
    assert focus((200, 0, 600, 400), regions) == (0.25, 0.25)
    assert focus((0, 0, 800, 400), regions) == (0.925, 0.3)  # between bars
    assert focus((0, 0, 400, 400)) == (0.5, 0.5)


def test_the_placeholder_decodes_to_a_blur_of_the_crop():
    blurred = np.array(blurhash.decode(fields((100, 0, 500, 400))["placeholder"], 8, 8))
    left, right = blurred[:, :2].mean((0, 1)), blurred[:, -2:].mean((0, 1))
    assert np.abs(left - RED).max() < 35 and np.abs(right - BLUE).max() < 35
