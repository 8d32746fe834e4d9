import numpy as np
import pytest

from support.labelled import keypoints, write_data_sets
from wellframed import WellframedError
from wellframed.labels import read_examples
from wellframed.labels.coco import head_box
from wellframed.labels.example import split_of


@pytest.fixture
def data(tmp_path):
    return write_data_sets(tmp_path, count=1)


def test_gaicd_puts_y_first_and_marks_unrated_crops(data):
    (example,) = read_examples([data / "gaicd"])
    assert example.rated_crops[0].tolist() == [2, 4, 62, 60]
    assert example.ratings.min() == 1.2


def test_fcdb_gives_corners_with_the_preferred_crop_first(data):
    (example,) = read_examples([data / "fcdb"])
    assert example.best_crops.tolist() == [[10, 4, 70, 49]]
    assert example.pairs.tolist() == [[[20, 10, 60, 50], [0, 0, 40, 40]]]
    assert example.pair_margins.tolist() == [0.6]


def test_head_boxes_by_hand():
    def head(**points):
        return head_box(np.reshape(keypoints(**points), (17, 3)), np.array([0, 35, 200, 200]))

    ears = {"p3": (90, 50), "p4": (110, 50)}
    assert head(**ears) == pytest.approx([88, 35, 112, 63.2])
    assert head(**ears, p5=(70, 90), p6=(130, 90)) == pytest.approx([82, 35, 118, 69.8])
    assert head(p0=(100, 50)) is None


def test_the_split_follows_the_names_sha1():
    # These digests are 1, 2 and 3 modulo 10.
    assert [split_of(f"{name}.jpg") for name in (5, 0, 2)] == ["test", "validation", "train"]


def test_a_folder_without_labels_and_a_broken_file_are_named(data):
    with pytest.raises(WellframedError, match="holds no data set"):
        read_examples([data / "coco" / "images"])
    (data / "gaicd/annotations/0.txt").write_text("1 2 three 4 5")
    with pytest.raises(WellframedError, match=r"gaicd.*three"):
        read_examples([data])
