"""The shipped weights, through the public interface."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from support import REPOSITORY
from wellframed import Cropper, WellframedError
from wellframed.boxes import iou, share_inside

ASTRONAUT = REPOSITORY / "samples" / "astronaut.jpg"
FACE = np.array([[178.0, 70, 272, 175]])


@pytest.fixture(scope="module")
def cropper():
    return Cropper()


def floats(box):
    return np.array([box], float)


def test_the_astronaut_is_found(cropper):
    main = cropper.people(ASTRONAUT)[0]
    assert iou(floats(main.head), FACE) > 0.45
    assert share_inside(floats(main.box), floats(main.head)) == 1
    assert cropper.people(REPOSITORY / "samples" / "rocket.jpg") == []


@pytest.mark.parametrize("aspect", [3, 16 / 9, 1, 9 / 16, None])
def test_her_face_is_kept(cropper, aspect):
    box = cropper.crop(ASTRONAUT, aspect).box
    assert share_inside(floats(box), FACE) == 1
    assert aspect is None or box.width / box.height == pytest.approx(aspect, rel=0.01)


def test_a_crop_through_the_head_scores_lower(cropper):
    whole, beheaded = cropper.score(ASTRONAUT, [(20, 0, 470, 400), (20, 112, 470, 512)])
    assert whole > beheaded + 0.3
    assert cropper.score(ASTRONAUT, []).shape == (0,)


def test_a_crops_score_is_that_of_its_box(cropper):
    crop = cropper.crop(ASTRONAUT, 4 / 3)
    assert cropper.score(ASTRONAUT, [crop.box] * 1500) == pytest.approx(crop.score, abs=0.02)


def test_path_bytes_and_array_give_one_crop(cropper):
    sources = [ASTRONAUT, str(ASTRONAUT), ASTRONAUT.read_bytes(), np.array(Image.open(ASTRONAUT))]
    assert len({cropper.crop(source, 16 / 9).box for source in sources}) == 1


def test_an_object_at_the_side_is_found_and_kept(cropper):
    scene = Image.new("RGB", (1200, 500), "white")
    cup = Image.open(REPOSITORY / "samples" / "coffee.jpg").crop((70, 10, 490, 395))
    scene.paste(cup.resize((300, 275)), (850, 120))
    pixels, where = np.array(scene), np.array([[850.0, 120, 1150, 395]])
    assert iou(floats(cropper.subjects(pixels)[0].box), where) > 0.6
    assert share_inside(floats(cropper.crop(pixels, 1).box), where) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (200, 300)])
@pytest.mark.parametrize("aspect", [1, 3, None])
def test_blank_and_thin_photos_get_a_crop(cropper, shape, aspect):
    crop = cropper.crop(np.zeros((*shape, 3), np.uint8), aspect)
    x1, y1, x2, y2 = crop.box
    assert 0 <= x1 < x2 <= shape[1] and 0 <= y1 < y2 <= shape[0]
    assert np.isfinite(crop.score)


@pytest.mark.parametrize("aspect", [0, -1, float("nan"), float("inf"), "16:9"])
def test_a_bad_aspect_is_refused(cropper, aspect):
    with pytest.raises(WellframedError, match="aspect must be"):
        cropper.crop(ASTRONAUT, aspect)


@pytest.mark.parametrize(
    "boxes", [(0, 0, 9, 9), [(9, 9, 5, 20)], [(0, 0, 900, 9)], [(0, 0, 9)], [(0.1, 0.1, 0.9, 1)]]
)
def test_bad_boxes_are_refused(cropper, boxes):
    with pytest.raises(WellframedError, match="box"):
        cropper.score(ASTRONAUT, boxes)


def test_cropping_imports_neither_torch_nor_ray():
    program = (
        "import sys, wellframed; wellframed.Cropper().crop(sys.argv[1]);"
        "print({'torch', 'ray'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, ASTRONAUT]).strip() == b"set()"
