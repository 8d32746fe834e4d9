import numpy as np
import pytest
from scipy.stats import spearmanr

from wellframed.boxes import Box
from wellframed.evaluation.heads import head_cut, head_traits, prominent_heads
from wellframed.evaluation.ranking import srcc, top_accuracy
from wellframed.evaluation.report import summarise
from wellframed.labels.example import PeopleLabels
from wellframed.records import View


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


def test_a_head_is_cut_below_nine_tenths_and_impossible_cases_do_not_count():
    heads, size = np.array([[10.0, 10, 30, 30], [80, 10, 100, 30]]), (200, 100)
    assert head_cut(Box(11, 0, 111, 100), heads, size, 1) is False
    assert head_cut(Box(13, 0, 113, 100), heads, size, 1) is True
    assert head_cut(Box(0, 0, 56, 100), heads, size, 9 / 16) is None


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
    traits = head_traits(np.array([[600.0, 100, 700, 200]]), View(pixels, (1000, 500)))
    assert traits == {"size": [0.02], "brightness": [pytest.approx(40)]}
