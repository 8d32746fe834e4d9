"""`ray_session`'s choices, seen from a stand-in for Ray, so that no socket is opened."""

import os
import sys
from pathlib import Path
from unittest.mock import MagicMock, patch

import pytest

from wellframed.executors.cluster import ray_session

LOOPBACK = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"


@pytest.fixture
def ray():
    stand_in = MagicMock(**{"is_initialized.return_value": False})
    with patch.dict(os.environ), patch.dict(sys.modules, {"ray": stand_in, "ray.data": stand_in}):
        yield stand_in


def test_own_ray_has_no_dashboard_and_sends_no_reports(ray):
    os.environ["RAY_USAGE_STATS_ENABLED"] = "1"
    with ray_session(3):
        assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    assert ray.init.call_args.args == ("local",)
    assert {"num_cpus": 3, "include_dashboard": False}.items() <= ray.init.call_args.kwargs.items()
    ray.shutdown.assert_called_once()


def test_ray_that_could_no_longer_be_kept_private_is_not_started(ray):
    del os.environ[LOOPBACK]
    with pytest.raises(RuntimeError, match="too early"), ray_session():
        pass
    ray.init.assert_not_called()


def test_cluster_gets_the_package_and_keeps_its_network_and_roles(ray):
    del os.environ[LOOPBACK], os.environ["AWS_EC2_METADATA_DISABLED"]
    os.environ["RAY_ADDRESS"] = "127.0.0.1:1"
    with ray_session(3):
        assert not {LOOPBACK, "AWS_EC2_METADATA_DISABLED"} & set(os.environ)
    [package] = ray.init.call_args.kwargs["runtime_env"]["py_modules"]
    assert Path(package, "cropper.py").exists() and "num_cpus" not in ray.init.call_args.kwargs
