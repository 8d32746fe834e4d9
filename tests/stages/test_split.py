from contextlib import closing

import pytest

from support import centre_model
from support.catalogue import SIZES, NotIsolated, jpeg
from support.centre_model import CentreSpec
from wellframed.photos.jpeg import Jpeg
from wellframed.settings import CropSettings
from wellframed.stages import isolated, split
from wellframed.stages.base import WorkItem
from wellframed.stages.needs import needs_of
from wellframed.stages.split import SplitStages

SETTINGS = CropSettings(renditions=SIZES, limits={"max_memory_mb": 512})  # groups of 16 MB


def items_of(*files):
    items = [WorkItem(str(number), data=data) for number, data in enumerate(files)]
    for item in items:
        item.needs = needs_of(item, SETTINGS)
    return items


@pytest.fixture
def events(monkeypatch):
    """Each decode, and the size of each group that the model is given, with no child process."""
    seen, decode, decide = [], Jpeg.decode, CentreSpec.decide
    monkeypatch.setattr(isolated, "Isolated", NotIsolated)
    monkeypatch.setattr(Jpeg, "decode", lambda *x: seen.append("decode") or decode(*x))
    monkeypatch.setattr(CentreSpec, "decide", lambda *x: seen.append(len(x[1])) or decide(*x))
    return seen


def test_each_photo_is_decoded_once_and_groups_are_bounded_by_count_and_bytes(events):
    small, large = [jpeg()] * (split.GROUP_PHOTOS + 1), [jpeg(1600, 1200)] * 3
    SplitStages(CentreSpec(), SETTINGS, None)(items := items_of(*small, *large, *large[:2]))
    assert events.count("decode") == len(items)
    assert [one for one in events if one != "decode"] == [split.GROUP_PHOTOS, 4, 2]
    assert all(set(item.thumbnails) == set(SIZES) and item.data is None for item in items)


def test_a_photo_too_large_to_hold_is_decoded_again(events):
    SplitStages(CentreSpec(), SETTINGS, None)(items := items_of(jpeg(4000, 1800)))
    assert events == ["decode", 1, "decode"] and set(items[0].thumbnails) == set(SIZES)


def test_the_child_lets_go_of_a_photo_on_which_the_model_failed(events):
    stages = SplitStages(CentreSpec(), SETTINGS, None)
    stages(items := items_of(jpeg(centre_model.HITS_A_BUG), jpeg()))
    assert [item.failure is None for item in items] == [False, True]
    assert not stages._pixels._child._worker._stages[0]._photos


def test_a_death_of_the_child_costs_none_of_the_photos_that_it_held(monkeypatch):
    def kill_child_then_decide(*arguments):
        stages._pixels._child._child.kill()
        return decide(*arguments)

    decide = CentreSpec.decide
    monkeypatch.setattr(CentreSpec, "decide", kill_child_then_decide)
    with closing(SplitStages(CentreSpec(), SETTINGS, None)) as stages:
        stages(items := items_of(jpeg(), jpeg(centre_model.ABORTS), jpeg()))
    assert [len(item.thumbnails) for item in items] == [2, 0, 2]
    assert "crashed" in items[1].failure.message
