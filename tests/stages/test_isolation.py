import operator
import os
import signal
import sys
import time
from functools import partial

import pytest

from support import centre_model
from support.centre_model import CentreSpec
from wellframed.errors import PhotoError, TransientError, WellframedError
from wellframed.settings import Limits
from wellframed.stages.base import Needs, WorkItem
from wellframed.stages.isolated import IsolatedStages
from wellframed.stages.isolation import Isolated


@pytest.fixture
def isolated():
    made = []

    def make(worker, **limits):
        made.append(Isolated(worker, Limits(**limits)))
        return made[-1]

    yield make
    for child in made:
        child.close()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_photo_past_the_memory_limit_is_named(isolated):
    child = isolated(CentreSpec, max_memory_mb=1024)
    with pytest.raises(PhotoError, match=r"over 1024 MB"):
        child.call(CentreSpec.view_size, (centre_model.IS_GREEDY, 1))
    assert child.call(CentreSpec.view_size, (1, 1)) == (16, 16)


def test_one_death_is_forgiven(tmp_path):
    stages = IsolatedStages(partial(list, [centre_model.DiesOnce(tmp_path / "died")]), Limits())
    stages([item := WorkItem("a.jpg", needs=Needs(render=["a"]))])
    stages.close()
    assert item.any_failure is None and (tmp_path / "died").exists()


def test_shutdown_and_our_own_faults_are_not_the_photos(isolated):
    child = isolated(os.getpid)
    with pytest.raises(TransientError, match="told to stop"):
        child.call(os.kill, signal.SIGTERM)
    with pytest.raises(TransientError, match="TypeError"):
        child.call(len)


def test_worker_that_cannot_start_blames_no_photo(isolated):
    with pytest.raises(WellframedError, match="could not start") as caught:
        isolated(os.abort).call(len)
    assert not isinstance(caught.value, PhotoError)


def test_a_message_larger_than_the_pipe_goes_both_ways(isolated):
    data = os.urandom(5_000_000)
    assert isolated(bytes).call(operator.add, data) == data


def test_a_hang_is_ended_and_a_closed_worker_stays_closed(isolated):
    child = isolated(partial(int, 3600), max_seconds=0.1)
    with pytest.raises(PhotoError, match=r"took over 0\.1 s"):
        child.call(time.sleep)
    child.close()
    with pytest.raises(TransientError, match="told to stop"):
        child.call(str)
