"""Join a Ray cluster, or start a private Ray on this machine."""

import atexit
import logging
import os
import secrets
import signal
import site
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

from wellframed.errors import WellframedError
from wellframed.storage import Store

# Despite its name, "0" binds Ray to 127.0.0.1 on Linux too. Ray reads it when it is imported.
_LOOPBACK = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
_PRIVATE_DEFAULTS = {
    # Ray's monitor would kill a whole worker; the kernel picks the one process that is too large.
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would upload the current folder
    # There is no dashboard to show these.
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
}
_USERS_HOME = "WELLFRAMED_USERS_HOME"
_PRIVATE_TOKEN = secrets.token_hex(32)


def cluster_address() -> str | None:
    """The cluster to join. `ray job submit` sets RAY_ADDRESS, and so may the user."""
    address = os.environ.get("RAY_ADDRESS")
    return address if address and address != "local" else None


def ray_is_asked_for() -> bool:
    """By RAY_ADDRESS, which may be `local`, or by a caller who has started Ray."""
    return bool(os.environ.get("RAY_ADDRESS")) or _is_initialised()


def _is_initialised() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def refuse_temporary_folder(output: Store, name: str) -> None:
    if output.is_local and "working_dir_files" in Path(output.address).parts:
        raise WellframedError(
            f"{name} lies in Ray's temporary copy of the working folder, and would be lost: "
            "give an absolute path or a bucket"
        )


@contextmanager
def ray_session(
    cpus: int | None = None, gpus: int | None = None, *, workers_restore_home: bool = False
) -> Iterator[None]:
    """Ray for the length of the block. Enter it before importing anything that imports Ray.

    `cpus` and `gpus` are a private Ray's logical resources, by default the machine's own.
    A Ray that the caller has already initialised is used, and left running.
    If all tasks and actors call `restore_home`, say so: Ray then starts each process only once.
    """
    if _is_initialised():
        _silence_ray()
        yield
        return
    address = cluster_address()
    if address is None:
        if "ray" in sys.modules and os.environ.get(_LOOPBACK) != "0":
            raise RuntimeError(f"Ray was imported too early to keep it private: set {_LOOPBACK}=0")
        os.environ.update({**_PRIVATE_DEFAULTS, **os.environ})
        os.environ.update({_LOOPBACK: "0", "RAY_USAGE_STATS_ENABLED": "0"})

    import ray

    with native_stderr_hidden(), ExitStack() as stack:
        try:
            if address is None:
                home = stack.enter_context(tempfile.TemporaryDirectory(prefix="wellframed-ray-"))
                _start_private(Path(home), cpus, gpus, workers_restore_home)
            else:
                _join(address)
            _silence_ray()
            yield
        finally:
            ray.shutdown()


def _start_private(
    home: Path, cpus: int | None, gpus: int | None, workers_restore_home: bool
) -> None:
    """Start Ray's own processes in an empty `home`, and its workers in the user's.

    Even with usage statistics off, Ray asks three clouds' metadata addresses where it is running,
    unless it finds ~/ray_bootstrap_config.yaml. Workers need the real home for ~/.aws and caches.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    users_home = os.path.expanduser("~")  # noqa: PTH111 (Path.home() may raise)
    for_ray = {
        "HOME": str(home),
        _USERS_HOME: users_home,
        "PYTHONUSERBASE": site.getuserbase(),  # where `pip install --user` put Ray
        # Under RAY_AUTH_MODE=token, Ray would keep the token in a home that workers do not have.
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _PRIVATE_TOKEN),
    }
    with _environment(for_ray):
        _init(
            "local",
            num_cpus=cpus,
            num_gpus=gpus,
            include_dashboard=False,
            runtime_env=None if workers_restore_home else {"env_vars": {"HOME": users_home}},
        )


def limit_exit_time(seconds: int = 10) -> None:
    """Ray 2.61's worker can deadlock in its C++ exit handler, and would then outlive its Ray."""
    atexit.register(signal.alarm, seconds)


def restore_home() -> None:
    """In a worker of a private Ray."""
    if _USERS_HOME in os.environ:
        os.environ["HOME"] = os.environ[_USERS_HOME]


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


def _join(address: str) -> None:
    """Workers get this very package, weights included, whether or not they have one installed."""
    try:
        _init(address, runtime_env={"py_modules": [str(Path(__file__).parents[1])]})
    except ValueError:  # the submitted job has py_modules of its own, and Ray merges no two lists
        _init(address)
    except ConnectionError as error:
        raise WellframedError(f"no Ray cluster answers at RAY_ADDRESS={address}") from error


def _init(address: str, **options: Any) -> None:
    import ray

    ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)


@contextmanager
def native_stderr_hidden() -> Iterator[None]:
    """Ray's C++ core and child processes write to descriptor 2. Python keeps its stderr."""
    if sys.stderr is not sys.__stderr__:  # a notebook or a test runner has taken it over
        yield
        return
    with (
        os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace") as real,
        Path(os.devnull).open("w") as nowhere,
        redirect_stderr(real),
    ):
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(real.fileno(), 2)


def _silence_ray() -> None:
    """Ray Data's lines still reach its log files in the session folder."""
    import ray.data

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    for handler in logging.getLogger("ray.data").handlers:
        if handler.name == "console":
            handler.setLevel(logging.CRITICAL)
