"""The shipped weights, through the public interface."""

import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from support import REPOSITORY
from support.docs import code_blocks, run_python
from wellframed import Cropper, WellframedError
from wellframed.boxes import fraction_inside, iou
from wellframed.photos import Photo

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
    assert fraction_inside(floats(main.box), floats(main.head)) == 1
    assert cropper.people(REPOSITORY / "samples" / "rocket.jpg") == []


@pytest.mark.parametrize("aspect", [3, 16 / 9, 1, 9 / 16, None])
def test_her_face_is_kept(cropper, aspect):
    box = cropper.crop(ASTRONAUT, aspect).box
    assert fraction_inside(floats(box), FACE) == 1
    assert aspect is None or box.width / box.height == pytest.approx(aspect, rel=0.01)


def test_a_crop_through_the_head_scores_lower(cropper):
    whole, beheaded = cropper.score(ASTRONAUT, [(20, 0, 470, 400), (20, 112, 470, 512)])
    assert whole > beheaded + 0.3
    assert cropper.score(ASTRONAUT, []).shape == (0,)


def test_a_crops_score_is_that_of_its_box(cropper):
    crop = cropper.crop(ASTRONAUT, 4 / 3)
    assert cropper.score(ASTRONAUT, [crop.box] * 1500) == pytest.approx(crop.score, abs=0.02)


def test_path_bytes_and_array_give_one_crop(cropper, tmp_path):
    # A PNG, since a JPEG's own decoder gives other pixels than Pillow's, which can tip a tie.
    Image.open(ASTRONAUT).save(file := tmp_path / "astronaut.png")
    sources = [file, str(file), file.read_bytes(), np.array(Image.open(file))]
    assert len({cropper.crop(source, 16 / 9).box for source in sources}) == 1


def test_an_object_at_the_side_is_found_and_kept(cropper):
    scene = Image.new("RGB", (1200, 500), "white")
    cup = Image.open(REPOSITORY / "samples" / "coffee.jpg").crop((70, 10, 490, 395))
    scene.paste(cup.resize((300, 275)), (850, 120))
    pixels, where = np.array(scene), np.array([[850.0, 120, 1150, 395]])
    assert iou(floats(cropper.subjects(pixels)[0].box), where) > 0.6
    assert fraction_inside(floats(cropper.crop(pixels, 1).box), where) > 0.9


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


@pytest.mark.parametrize("model", ["default", "gbvs"])
def test_the_best_crops_begin_with_the_crop_and_differ(model):
    cropper = Cropper(model)
    crops = cropper.crops(ASTRONAUT, 4 / 3, count=3)
    boxes = np.array([crop.box for crop in crops], float)
    assert len(crops) == 3 and crops[0] == cropper.crop(ASTRONAUT, 4 / 3)
    assert np.triu(iou(boxes, boxes), 1).max() < 0.75


@pytest.mark.parametrize("model", ["default", "gbvs"])
def test_both_models_go_widest_and_keep_a_region(model):
    cropper, corner = Cropper(model), (400, 440, 512, 512)
    assert cropper.crop(ASTRONAUT, 2, framing="widest").box.width == 512
    assert fraction_inside(floats(cropper.crop(ASTRONAUT, 2, keep=corner).box), floats(corner)) == 1
    assert cropper.crop(ASTRONAUT, 2, keep=(0, 0, 99, 512)).flags == ("padded",)


def test_an_avatar_zooms_as_far_as_its_pixels_allow(cropper):
    small, large = (cropper.crop(ASTRONAUT, size=(n, n), framing="avatar") for n in (64, 400))
    assert fraction_inside(floats(small.box), FACE) == 1 and small.box.width < 350
    assert (large.box.width, large.flags) == (400, ())


def test_padding_saves_a_head_too_large_for_the_banner(cropper):
    assert cropper.crop(ASTRONAUT, 8).flags == ("head_too_large",)
    padded = cropper.crop(ASTRONAUT, 8, pad=True)
    assert padded.flags == ("padded",) and fraction_inside(floats(padded.box), FACE) == 1
    file = cropper.thumbnail(ASTRONAUT, (400, 50), pad="plain", background="#00ff00", format="png")
    thumbnail = Image.open(io.BytesIO(file))
    assert (thumbnail.size, thumbnail.getpixel((5, 25))) == ((400, 50), (0, 255, 0))


def test_a_result_draws_itself_and_stays_small(cropper):
    photo = np.array(Image.open(ASTRONAUT).resize((2048, 2048)))
    crop = cropper.crop(photo, 3)
    copy = pickle.loads(pickled := pickle.dumps(crop))
    assert copy == crop and len(pickled) < 100_000 and len(repr(crop)) < 200
    for picture in (Image.open(io.BytesIO(copy._repr_png_())), crop.draw(photo)):
        top = round(crop.box.y1 * picture.height / 2048)
        assert picture.getpixel((picture.width // 2, top)) == (255, 212, 0)
        assert not picture.info
    with pytest.raises(WellframedError, match="a crop of"):
        crop.draw(ASTRONAUT)


@pytest.mark.parametrize(
    "option",
    [{"framing": "close"}, {"shape": "free"}, {"pad": "blur"}, {"count": 0}, {"keep": (0, 0, 9)}],
)
def test_bad_options_are_refused(cropper, option):
    with pytest.raises(WellframedError, match=r"must be|takes no"):
        cropper.crops(ASTRONAUT, 1, **option)


def test_a_bad_thumbnail_setting_is_named(cropper):
    with pytest.raises(WellframedError, match="format"):
        cropper.thumbnail(ASTRONAUT, (64, 64), format="bmp")


def test_files_and_pillow_images_give_what_their_bytes_give(cropper):
    exif = Image.Exif()
    exif[274] = 6  # orientation
    for mode, kind in (("RGB", "png"), ("P", "png"), ("LA", "png"), ("CMYK", "tiff")):
        file = io.BytesIO()
        Image.open(ASTRONAUT).resize((96, 64)).convert(mode).save(file, kind, exif=exif)
        sources = file.getvalue(), file, file, Image.open(io.BytesIO(file.getvalue()))
        assert len({cropper.thumbnail(one, (20, 30), format="png") for one in sources}) == 1
    with ASTRONAUT.open() as text, pytest.raises(WellframedError, match="mode 'rb'"):
        cropper.crop(text)


def test_all_sizes_come_from_one_pass_and_are_what_each_gives_alone(cropper, monkeypatch):
    sizes = {"a": {"width": 90, "height": 60, "scales": [2], "formats": ["jpeg", "png"]}}
    cuts, cut = [], Photo.cut
    monkeypatch.setattr(Photo, "cut", lambda *call: cuts.append(call[2]) or cut(*call))
    made = cropper.thumbnails(ASTRONAUT, sizes | {"b": (40, 80)})
    assert list(made) == ["a", "a.png", "a@2x", "a@2x.png", "b"]
    assert sorted(cuts[1:]) == [(40, 80), (90, 60), (180, 120)]  # after the network's one view
    assert made["a@2x"].box == made["a"].box == cropper.crop(ASTRONAUT, size=(90, 60)).box
    assert made["b"].data == cropper.thumbnail(ASTRONAUT, (40, 80))
    for wrong in ([(40, 80)], {}, "a=40", {"a": 40}):
        with pytest.raises(WellframedError, match="size"):
            cropper.thumbnails(ASTRONAUT, wrong)


def test_a_thumbnail_keeps_a_box(cropper):
    pixels = np.array(Image.open(ASTRONAUT))
    pixels[480:, :32] = 0, 255, 0
    file = cropper.thumbnail(pixels, (512, 128), keep=(0, 480, 32, 512), format="png")
    assert Image.open(io.BytesIO(file)).getpixel((9, 120)) == (0, 255, 0)


def test_a_cropper_can_be_pickled(cropper):
    assert pickle.loads(pickle.dumps(cropper)).crop(ASTRONAUT, 2) == cropper.crop(ASTRONAUT, 2)


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    (tmp_path / "samples").symlink_to(REPOSITORY / "samples")
    monkeypatch.chdir(tmp_path)
    names = run_python(*code_blocks("docs/cropping.md", "python"))
    assert Image.open(io.BytesIO(names["avatar"])).format == "WEBP"
    assert names["one"].size[0] == 400 and (tmp_path / "crop.png").exists()


def test_cropping_imports_neither_torch_nor_ray():
    program = (
        "import sys, wellframed; wellframed.Cropper().crop(sys.argv[1]);"
        "print({'torch', 'ray'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, ASTRONAUT]).strip() == b"set()"
