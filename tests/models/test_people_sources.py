from dataclasses import replace

import numpy as np
import pytest

from support import REPOSITORY
from wellframed import Cropper, WellframedError
from wellframed.boxes import iou
from wellframed.models.lookup import find_model, find_people_source
from wellframed.photos import Photo
from wellframed.records import Target

ASTRONAUT = REPOSITORY / "samples" / "astronaut.jpg"


def test_given_boxes_replace_the_models_people_where_a_photo_is_listed(tmp_path):
    table = tmp_path / "people.csv"
    rows = ["z.jpg,400,300,500,512", "empty.jpg,,,,", "z.jpg,0,0,9,30", "big.jpg,0,0,900,900"]
    table.write_text("\n".join(["key,x1,y1,x2,y2", *rows]))
    spec = find_model(people=find_people_source(str(table)))
    model, view = spec.load(), Photo(ASTRONAUT).view(spec.view_size((512, 512)))

    def decide(key):
        return model.decide([replace(view, key=key)], [Target(3.0)])[0]

    given = decide("z.jpg")
    assert [person.box for person in given.people] == [(400, 300, 500, 512), (0, 0, 9, 30)]
    assert given.crops[0].box.y1 <= 300 and given.crops[0].box.y2 >= 370
    assert decide("empty.jpg").people == ()
    assert list(decide("unlisted.jpg").people) == Cropper().people(ASTRONAUT)
    with pytest.raises(WellframedError, match="not inside the 512x512 photo"):
        decide("big.jpg")

    table.write_text("\n".join(["key,x1,y1,x2,y2", *rows[:3]]))
    assert find_model(people=find_people_source(str(table))).identity != spec.identity


def test_detr_gives_the_body_and_the_model_its_head():
    pytest.importorskip("timm")
    main = Cropper(people="facebook/detr-resnet-50").people(ASTRONAUT)[0]
    assert main.confidence > 0.9
    assert iou(np.array([main.box], float), np.array([[20.0, 15, 365, 512]])) > 0.8
    assert main.head == Cropper().people(ASTRONAUT)[0].head


def test_a_folder_that_is_no_detector_is_refused(tmp_path):
    pytest.importorskip("timm")
    with pytest.raises(WellframedError, match="cannot load the detector"):
        Cropper(people=str(tmp_path))
