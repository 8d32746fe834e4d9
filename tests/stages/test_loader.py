import numpy as np
import pytest

from support import centre_model
from support.catalogue import jpeg
from support.centre_model import CentreSpec
from wellframed.boxes import Box
from wellframed.errors import PhotoError, WellframedError
from wellframed.photos import Photo
from wellframed.records import Target
from wellframed.stages.infer import infer
from wellframed.stages.loader import Loader


def test_it_gives_the_jobs_view_and_outlives_a_photo_that_crashes_the_decoder(tmp_path):
    good, bad = tmp_path / "good.jpg", tmp_path / "bad.jpg"
    good.write_bytes(jpeg())
    bad.write_bytes(jpeg(centre_model.ABORTS))
    loader = Loader(CentreSpec().view_size)
    with pytest.raises(PhotoError, match=r"bad\.jpg: the decoder crashed"):
        loader.view(str(bad))
    with pytest.raises(WellframedError, match=r"none\.jpg"):
        loader.view(str(tmp_path / "none.jpg"))
    view, part = loader.view(str(good)), loader.cut(str(good), Box(0, 0, 60, 30), (8, 4))
    loader.close()
    assert np.array_equal(view.pixels, Photo(good).view((16, 16)).pixels)
    assert np.array_equal(part.pixels, Photo(good).cut(Box(0, 0, 60, 30), (8, 4)))
    assert infer(CentreSpec(), view, [Target(1.0)]).crops[0].box == (15, 0, 105, 90)
