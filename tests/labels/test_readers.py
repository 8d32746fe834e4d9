import numpy as np
import pytest

from support.labelled import keypoints, write_cpc, write_data_sets, write_flms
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


def test_data_sets_as_their_archives_unpack(data):
    (data / "coco/annotations").mkdir()
    (data / "coco/person_keypoints.json").rename(
        data / "coco/annotations/person_keypoints_val2017.json"
    )
    (data / "coco/images").rename(data / "coco/val2017")
    (data / "gaicd/images/train").rename(data / "gaicd/images/val")
    (data / "gaicd/annotations/val").mkdir()
    (data / "gaicd/annotations/0.txt").rename(data / "gaicd/annotations/val/0.txt")
    (data / "fcdb/cropping_training_set.json").rename(data / "fcdb/cropping_testing_set.json")
    splits = {example.dataset: example.split for example in read_examples([data])}
    assert splits == dict.fromkeys(["coco", "ecssd", "gaicd"], "validation") | {"fcdb": "test"}


def test_cpc_averages_its_scores(tmp_path):
    (example,) = read_examples([write_cpc(tmp_path, count=1)])
    assert example.rated_crops[1].tolist() == [10, 5, 80, 60]
    assert example.ratings.tolist() == [0.5, 2, 1]
    assert example.main_person.tolist() == [30, 10, 50, 60]


def test_flms_puts_y_first_and_drops_missing_crops(tmp_path):
    examples = read_examples([write_flms(tmp_path)])
    assert [example.split for example in examples] == ["test", "test"]
    assert examples[0].best_crops.tolist() == [[10, 5, 80, 60]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2 three 4 5", "expected five numbers"),
        ("1 2 30 40 7", "the score 7 is not from 0 to 5"),
        ("1 2 90 40 3", r"box \(2, 1, 40, 90\) is empty or not inside the 96x64 photo"),
    ],
)
def test_a_wrong_label_is_refused_with_its_file_and_line(data, line, message):
    (data / "gaicd/annotations/0.txt").write_text(f"1 2 30 40 3\r\n\r\n{line}")
    with pytest.raises(WellframedError, match=rf"annotations/0\.txt, line 3: {message}"):
        read_examples([data])


def test_a_folder_without_labels_is_refused(data):
    with pytest.raises(WellframedError, match="holds no labelled photos"):
        read_examples([data / "coco" / "images"])
