"""Run pixel work in a child process, so that a photo that kills a decoder costs only itself.

The parent knows which photo the child held. If the parent dies too, as when its node is lost,
nothing is recorded, and Ray gives the block to another worker.
"""

import os
import resource
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from wellframed.errors import PhotoError, WellframedError
from wellframed.settings import Limits

Worker = TypeVar("Worker")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

TRIES = 2
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)
# glibc otherwise hands every large array back to the kernel, and faults the next one in afresh.
_REUSE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


class PassingError(Exception):
    """The work failed, but not provably because of the photo."""


class Isolated(Generic[Worker]):
    """A worker object that lives in a child process. Threads take turns at it."""

    def __init__(self, make: Callable[[], Worker], limits: Limits) -> None:
        self._make, self._limits = make, limits
        self._turn = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Wait until the worker is ready. Calls do so themselves."""
        if self._child is None:
            with self._turn:
                self._revive()

    def call(
        self,
        method: Callable[Concatenate[Worker, Arguments], Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        """Raises PhotoError if the child dies or hangs on each try."""
        with self._turn:
            for _ in range(TRIES):
                self._revive()
                try:
                    answer: Result = self._ask((method, arguments, keywords))
                except TimeoutError:
                    self.close()
                    cause = f"took over {self._limits.max_seconds:g} s (limits.max_seconds)"
                except MemoryError:
                    self.close()
                    cause = f"needed over {self._limits.max_memory_mb} MB (limits.max_memory_mb)"
                except (EOFError, OSError):
                    cause = _cause_of_death(self.close())
                else:
                    return answer
        raise PhotoError(f"the decoder {cause}, on each of {TRIES} tries")

    def close(self) -> int:
        """End the child, and return its exit status."""
        child, self._child = self._child, None
        if child is None:
            return 0
        child.kill()
        self._pipe.close()
        return child.wait()

    def _ask(self, request: object) -> Any:
        self._pipe.send(request)
        if not self._pipe.poll(self._limits.max_seconds):
            raise TimeoutError
        return _unwrap(self._pipe.recv())

    def _revive(self) -> None:
        if self._child is not None and self._child.poll() is None:
            return
        for _ in range(TRIES):
            self.close()
            self._spawn()
            try:
                self._pipe.send((self._make, self._limits))
                _unwrap(self._pipe.recv())
            except (EOFError, OSError):
                failure = f"it ended with status {self.close()}"
            except (PassingError, MemoryError) as error:
                failure = str(error) or "it ran out of memory (limits.max_memory_mb)"
            else:
                return
        self.close()
        raise WellframedError(f"a worker could not start: {failure}")

    def _spawn(self) -> None:
        # Not multiprocessing's own start methods: they would import Ray's main module again.
        self._pipe, theirs = Pipe()
        path = {"PYTHONPATH": os.pathsep.join(sys.path)}
        with theirs:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve({theirs.fileno()})"],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**_REUSE_MEMORY, **os.environ, **_ONE_THREAD, **path},
            )


def _cause_of_death(status: int) -> str:
    if -status in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        raise PassingError("the worker was told to stop")
    if -status == signal.SIGKILL:
        return "was killed, most likely for lack of memory"
    return f"crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})"


def _unwrap(answer: Any) -> Any:
    if isinstance(answer, Exception):
        raise answer
    return answer


def serve(descriptor: int) -> None:
    """The child's whole life. It ends when the parent's end of the pipe closes."""
    pipe = Connection(descriptor)
    make, limits = pipe.recv()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        cap = limits.max_memory_mb * 2**20
        if ceiling == resource.RLIM_INFINITY or cap < ceiling:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, ceiling))
    worker = _attempt(make)
    pipe.send(worker if isinstance(worker, Exception) else None)
    while True:
        try:
            method, arguments, keywords = pipe.recv()
            signal.alarm(int(limits.max_seconds) + 10)  # ends a hung child whose parent is gone
            answer = _attempt(method, worker, *arguments, **keywords)
            signal.alarm(0)
            pipe.send(answer)
        except (EOFError, ConnectionError):
            return


def _attempt(function: Callable[..., object], *arguments: object, **keywords: object) -> object:
    try:
        return function(*arguments, **keywords)
    except PhotoError as error:
        return PhotoError(str(error))
    except WellframedError as error:  # bad input beside the photo, which may be mended
        return PassingError(str(error))
    except MemoryError:
        return MemoryError()
    except Exception as error:  # a fault of ours, which a later version may not have
        traceback.print_exc()
        return PassingError(f"{type(error).__name__}: {error}")
