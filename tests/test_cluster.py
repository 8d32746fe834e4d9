"""How Ray is started, and that neither it nor ONNX Runtime calls out."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import MagicMock, patch

import pytest

from support import REPOSITORY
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


# Python runs this at the start of every process. It refuses, and notes, all but loopback.
GUARD = """
import sys

def guard(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in (None, "127.0.0.1", "::1", "localhost", {hostname!r}):
        with open({refused!r}, "a") as log:
            print(host, file=log)
        raise ConnectionRefusedError(host)

sys.addaudithook(guard)
"""
JOB = """
import json, os, sys, time
from pathlib import Path
from wellframed.executors.cluster import ray_session, restore_home

by_themselves = sys.argv[1] == "True"

def credentials():
    import boto3
    if by_themselves:
        restore_home()
    return boto3.Session().get_credentials().access_key

with ray_session(1, workers_restore_home=by_themselves):
    import ray
    in_worker = ray.get(ray.remote(credentials).remote())
    # Ray logs this line right after the point where it would ask.
    log = Path(os.environ["RAY_TMPDIR"], "ray/session_latest/logs/dashboard.log")
    while "Usage reporting is disabled" not in log.read_text():
        time.sleep(0.2)
    print(json.dumps([credentials(), in_worker]))
"""


@pytest.mark.parametrize("restoring", [False, True])
def test_own_ray_asks_no_metadata_address_and_workers_find_the_users_files(tmp_path, restoring):
    refused, home = tmp_path / "refused", tmp_path / "home"
    guard = GUARD.format(hostname=socket.gethostname(), refused=str(refused))
    (tmp_path / "sitecustomize.py").write_text(guard)
    (home / ".aws").mkdir(parents=True)
    keys = "[default]\naws_access_key_id=from-home\naws_secret_access_key=x\n"
    (home / ".aws/credentials").write_text(keys)
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.lower().endswith("_proxy") and "ACCESS_KEY" not in name
    }
    paths = os.pathsep.join([str(tmp_path), str(REPOSITORY / "pipeline")])
    with tempfile.TemporaryDirectory() as short:  # a socket's path may have about 100 bytes
        environment |= {"HOME": str(home), "PYTHONPATH": paths, "RAY_TMPDIR": short}
        command = [sys.executable, "-c", JOB, str(restoring)]
        output = subprocess.check_output(command, env=environment, timeout=240)
    assert not refused.exists(), refused.read_text()
    assert json.loads(output) == ["from-home", "from-home"]
    assert [path.name for path in home.iterdir()] == [".aws"]


def test_telemetry_is_off_before_onnx_runtime_loads():
    """The import is stopped as it begins, so the library itself never loads."""
    script = """
import os, sys
def stop(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(stop)
from wellframed import Cropper
Cropper()
"""
    environment = {name: os.environ[name] for name in os.environ if not name.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"1\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs glibc's on_exit")
def test_a_worker_that_hangs_as_it_exits_is_ended():
    code = (
        "import ctypes; from wellframed.executors.cluster import limit_exit_time;"
        "libc = ctypes.CDLL(None); libc.on_exit(libc.pause, None); limit_exit_time(1)"
    )
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == -signal.SIGALRM
