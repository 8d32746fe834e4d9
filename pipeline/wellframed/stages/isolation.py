"""Run an object in a child process, so that a photo that kills a decoder costs only itself.

The parent knows which photo the child held. If the parent dies too, as when its node is lost,
nothing is recorded, and Ray gives the block to another worker.
"""

import os
import pickle
import resource
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from wellframed.errors import PhotoError, TransientError, WellframedError
from wellframed.settings import Limits

Worker = TypeVar("Worker")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

_STARTS = 2
_STOPPED = "the worker was told to stop"
_PROGRAM = f"import sys, {__name__} as m; m.serve(int(sys.argv[1]))"
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)
# glibc otherwise hands every large array back to the kernel, and faults the next one in afresh.
REUSE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


class ChildDied(PhotoError):
    """The child crashed, hung or ran out of memory while it held the photo."""


class StartFailed(WellframedError):
    """The child cannot even start, so no photo is to blame."""


class _Pipe:
    """Pickles straight into and out of a socket, so that a photo's bytes are never copied here."""

    def __init__(self, end: socket.socket) -> None:
        self._end, self._file = end, end.makefile("rwb")

    def send(self, message: object) -> None:
        pickle.dump(message, self._file, pickle.HIGHEST_PROTOCOL)
        self._file.flush()

    def receive(self) -> Any:
        try:
            return pickle.load(self._file)
        except pickle.UnpicklingError as error:  # the sender died in mid-message
            raise EOFError from error

    def wait_at_most(self, seconds: float) -> None:
        """From now on, a longer silence raises TimeoutError."""
        self._end.settimeout(seconds)

    def close(self) -> None:
        with suppress(OSError):  # it may hold bytes for a child that is gone
            self._file.close()
        self._end.close()


class Isolated(Generic[Worker]):
    """A worker object that lives in a child process. Threads take turns at it."""

    def __init__(self, make: Callable[[], Worker], limits: Limits) -> None:
        self._make, self._limits = make, limits
        self._turn = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._started = self._closed = False

    def start(self) -> None:
        """Wait until the worker is ready. Calls do so themselves."""
        if not self._started:
            with self._turn:
                self._revive()
            self._started = True

    def call(
        self,
        method: Callable[Concatenate[Worker, Arguments], Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        """Raises ChildDied if the child dies or hangs. The next call starts a new one."""
        with self._turn:
            self._revive()
            try:
                answer: Result = self._ask((method, arguments, keywords))
            except TimeoutError:
                self._end_child()
                cause = f"took over {self._limits.max_seconds:g} s (limits.max_seconds)"
            except MemoryError:
                self._end_child()
                cause = f"needed over {self._limits.max_memory_mb} MB (limits.max_memory_mb)"
            except (EOFError, OSError):
                cause = self._cause_of_death(self._end_child())
            else:
                return answer
        raise ChildDied(f"the decoder {cause}")

    def close(self) -> None:
        """End the child for good. Calls under way, and later ones, raise TransientError."""
        self._closed = True
        if child := self._child:
            child.kill()
        with self._turn:
            self._end_child()

    def _end_child(self) -> int:
        """Returns its exit status."""
        child, self._child = self._child, None
        if child is None:
            return 0
        child.kill()
        self._pipe.close()
        return child.wait()

    def _ask(self, request: object) -> Any:
        self._pipe.send(request)
        return _unwrap(self._pipe.receive())

    def _revive(self) -> None:
        if self._child is not None and self._child.poll() is None:
            return
        for _ in range(_STARTS):
            self._end_child()
            if self._closed:
                raise TransientError(_STOPPED)
            self._spawn()
            try:
                self._ask((self._make, self._limits))
            except (EOFError, OSError):
                failure = f"it ended with status {self._end_child()}"
            except (TransientError, MemoryError) as error:
                failure = str(error) or "it ran out of memory (limits.max_memory_mb)"
            else:
                self._pipe.wait_at_most(self._limits.max_seconds)
                return
        self._end_child()
        raise StartFailed(f"a worker could not start: {failure}")

    def _spawn(self) -> None:
        # Not multiprocessing's own start methods: they would import Ray's main module again.
        ours, theirs = socket.socketpair()
        self._pipe = _Pipe(ours)
        path = {"PYTHONPATH": os.pathsep.join(sys.path)}
        with theirs:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**REUSE_MEMORY, **os.environ, **ONE_THREAD, **path},
            )

    def _cause_of_death(self, status: int) -> str:
        if self._closed or -status in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            raise TransientError(_STOPPED)
        if -status == signal.SIGKILL:
            return "was killed, most likely for lack of memory"
        return f"crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})"


def _unwrap(answer: Any) -> Any:
    if isinstance(answer, Exception):
        raise answer
    return answer


def serve(descriptor: int) -> None:
    """The child's whole life. It ends when the parent's end of the pipe closes."""
    pipe = _Pipe(socket.socket(fileno=descriptor))
    make, limits = pipe.receive()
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
            method, arguments, keywords = pipe.receive()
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
        return TransientError(str(error))
    except MemoryError:
        return MemoryError()
    except Exception as error:  # a fault of ours, which a later version may not have
        return TransientError("".join(traceback.format_exception(error)))
