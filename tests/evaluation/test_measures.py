import json
import shutil

import numpy as np
import pytest
from scipy.stats import spearmanr

from support import REPOSITORY
from wellframed.boxes import Box
from wellframed.cli import main
from wellframed.evaluation.ranking import srcc, top_accuracy
from wellframed.evaluation.regions import counted_boxes, head_attributes, losses, prominent_heads
from wellframed.evaluation.report import summarise
from wellframed.labels.example import PeopleLabels, RegionLabels
from wellframed.records import Crop, Flag, View


def test_srcc_agrees_with_scipy_on_ties():
    scores, ratings = np.random.default_rng(0).integers(0, 8, (2, 90)).astype(float)
    assert srcc(scores, ratings) == pytest.approx(spearmanr(scores, ratings).statistic)


def test_top_accuracy_by_hand():
    ratings = np.arange(20.0)[::-1]
    scores = ratings.copy()
    scores[19] = 18.5  # the worst crop comes second
    assert top_accuracy(scores, ratings, 5) == pytest.approx((1 + 1 / 2 + 2 / 3 + 3 / 4) / 4)


def test_constant_scores_earn_nothing_from_a_sorted_file():
    ratings = np.arange(20.0)[::-1]
    assert top_accuracy(np.ones(20), ratings, 5) == pytest.approx(5 / 20)
    assert srcc(np.ones(20), ratings) == 0


def test_only_large_people_with_labelled_heads_are_prominent():
    bodies = np.array([[0, 0, 50, 50], [0, 0, 33, 33], [0, 0, 30, 30], [0, 0, 99, 99]], float)
    people = PeopleLabels(
        bodies / 4, bodies, np.array([0, 0, 0, 1], bool), np.zeros((0, 4)), np.zeros(4)
    )
    assert len(prominent_heads(people, (100, 100))) == 2
    assert len(prominent_heads(people, (200, 200))) == 1


@pytest.mark.parametrize(
    ("box", "flags", "expected"),
    [
        ((11, 0, 111, 100), (), (False, False, False, False)),
        ((11, 0, 111, 100), (Flag.TEXT_CUT,), (False, False, False, True)),
        ((11, 0, 111, 100), (Flag.LOW_RESOLUTION,), (False, False, False, False)),
        ((13, 0, 113, 100), (Flag.PADDED,), (True, True, True, None)),
        ((29, 0, 129, 100), (Flag.HEAD_LEFT_OUT,), (True, False, False, None)),
        ((0, 0, 56, 100), (), (None, False, True, None)),  # no window of this ratio holds both
        ((10, 0, 20, 100), (), (None, False, True, None)),  # nor could either box fit this one
    ],
)
def test_cut_sliced_silent_and_false_alarms_by_hand(box, flags, expected):
    boxes, crop = np.array([[10.0, 10, 30, 30], [80, 10, 100, 30]]), Crop(Box(*box), 0, flags)
    assert losses(crop, boxes, (200, 100), crop.box.width / crop.box.height)[:4] == expected


def test_tiny_lesser_and_ignored_faces_and_words_do_not_count():
    boxes = np.array([[0, 0, 8, 20], [0, 0, 30, 10], [0, 0, 30, 9], [0, 0, 9, 4], [0, 0, 90, 90.0]])
    labels = RegionLabels(boxes, np.arange(5) == 4)
    counted = [counted_boxes(kind, labels, (200, 100)) for kind in ("face", "text", "logo")]
    assert [one[:, 3].tolist() for one in counted] == [[20, 10], [20, 10, 9], [20, 10, 9, 4]]


def test_evaluate_reports_on_a_table_of_boxes(tmp_path, capsys):
    shutil.copy(REPOSITORY / "samples" / "astronaut.jpg", tmp_path)
    rows = ["astronaut.jpg,face,178,70,272,175", "astronaut.jpg,logo,470,470,512,512"]
    (tmp_path / "boxes.csv").write_text("\n".join(["image,kind,x1,y1,x2,y2", *rows]))
    assert main(["evaluate", str(tmp_path / "boxes.csv"), "--split", "all", "--json"]) == 0
    figures = {name: one["value"] for name, one in json.loads(capsys.readouterr().out).items()}
    assert [figures[f"face_{name}"] for name in ("cut", "silent", "found")] == [0, 0, 1]
    assert figures["logo_cut"] >= 0.5 and figures["logo_found"] == 0


def test_intervals_draw_photos_not_cases():
    once = summarise([{"cut": [float(index % 2)]} for index in range(100)])["cut"]
    fourfold = summarise([{"cut": [float(index % 2)] * 4} for index in range(100)])["cut"]
    assert (once.value, once.low, once.high) == pytest.approx((0.5, 0.4, 0.6), abs=0.015)
    assert (fourfold.low, fourfold.high, fourfold.cases) == (once.low, once.high, 400)


def test_a_median_is_not_a_mean():
    figure = summarise([{"median_kept": [value]} for value in (0.1, 0.2, 0.9)])["median_kept"]
    assert figure.value == 0.2


def test_thirds_are_taken_over_all_photos():
    photos = [
        {"found": [float(shade >= 30), 1.0], "brightness of found": [shade, shade + 60]}
        for shade in range(60)
    ]
    figures = summarise(photos)
    assert {name: (one.value, one.cases) for name, one in figures.items()} == {
        "found": (0.75, 120),
        "found_dark": (0.25, 40),
        "found_middling": (1, 40),
        "found_bright": (1, 40),
    }


def test_brightness_is_the_faces_and_not_the_backgrounds():
    pixels = np.full((50, 100, 3), 250, np.uint8)
    pixels[12:19, 62:69] = 40
    attributes = head_attributes(np.array([[600.0, 100, 700, 200]]), View(pixels, (1000, 500)))
    assert attributes == {"size": [0.02], "brightness": [pytest.approx(40)]}
