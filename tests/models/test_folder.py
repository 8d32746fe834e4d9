import shutil

import numpy as np
import pytest

from support import REPOSITORY
from wellframed import Cropper, WellframedError
from wellframed.models.folder import DEFAULT_FOLDER, LOOK_GRAPH, SETTINGS
from wellframed.models.lookup import find_model
from wellframed.photos import Photo
from wellframed.records import Target


def test_the_shipped_model_is_within_25_mb_and_names_no_machine():
    files = [path.read_bytes() for path in DEFAULT_FOLDER.iterdir()]
    assert sum(map(len, files)) <= 25_000_000
    assert not any(b"site-packages" in content for content in files)


def test_torch_on_a_batch_agrees_with_onnx_photo_by_photo():
    pytest.importorskip("timm")
    spec = find_model()
    photos = [Photo(path) for path in sorted((REPOSITORY / "samples").glob("*.jpg"))]
    views = [photo.view(spec.view_size(photo.size)) for photo in photos]
    targets = [Target(1.0), Target(3.0), Target(None)]
    onnx = spec.load()
    for view, batched in zip(views, spec.load("cpu").decide(views, targets), strict=True):
        (alone,) = onnx.decide([view], targets)
        np.testing.assert_allclose(alone.heatmap, batched.heatmap, atol=1e-3)
        for first, second in zip(alone.crops, batched.crops, strict=True):
            np.testing.assert_allclose(first.box, second.box, atol=1)
            assert first.score == pytest.approx(second.score, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (LOOK_GRAPH, b"half a download", "look.onnx is damaged"),
        (SETTINGS, b"{", "settings.json: Invalid JSON"),
        (SETTINGS, b'{"format_version": 9}', "format_version"),
    ],
)
def test_a_broken_folder_is_named(tmp_path, name, content, message):
    folder = shutil.copytree(DEFAULT_FOLDER, tmp_path / "model")
    (folder / name).write_bytes(content)
    with pytest.raises(WellframedError, match=message):
        find_model(folder)


def test_an_unknown_model_is_refused():
    with pytest.raises(WellframedError, match="'gvbs' is not default, gbvs or a model's folder"):
        find_model("gvbs")


def test_gbvs_takes_its_fraction_in_its_name():
    photo = REPOSITORY / "samples" / "coffee.jpg"
    half, most = (Cropper(name).crop(photo, 1).box for name in ("gbvs", "gbvs:0.95"))
    assert most.width > half.width
    with pytest.raises(WellframedError, match="a fraction from 0 to 1"):
        find_model("gbvs:95")
