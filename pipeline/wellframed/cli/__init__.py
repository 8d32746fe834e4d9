"""The `wellframed` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import NoReturn

from wellframed import __version__
from wellframed.cli import logs
from wellframed.errors import WellframedError

COMMANDS = {
    "crop": "crop a folder or bucket of photos",
    "add": "crop photos that were uploaded just now, without a run",
    "takedown": "delete photos' thumbnails now, without a run",
    "changes": "list the rows added, changed and removed since a manifest",
    "review": "write a page on which to judge, compare and adjust a catalogue's crops",
    "overrides": "import, undo, remove or export editors' overrides",
    "manifests": "list a catalogue's manifests, or roll back to one",
    "verify": "check a catalogue's files against its manifest, and repair it",
    "train": "train a model",
    "evaluate": "measure a model on labelled photos",
}
REFUSED, CRASHED = 2, 3  # exit statuses; 1 means done, but with errors or findings
_BY_SIGNAL = 128  # shells add the signal's number to this


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise WellframedError(f"{message} (see `{self.prog} --help`)")


def run_and_exit(argv: Sequence[str] | None = None) -> NoReturn:
    """The entry point of a process."""
    # Arrow's default allocator keeps about as much freed memory as a run has in use.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    status = main(argv)
    if status >= REFUSED and "ray" in sys.modules:
        # Work that was cut short leaves threads in Ray, which can abort Python as it finalises.
        with suppress(BrokenPipeError):
            sys.stdout.flush()
        os._exit(status)
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    status = _BY_SIGNAL + signal.SIGPIPE
    with logs.to_stderr() as handler:
        try:
            with _exiting_on_sigterm():
                arguments = _parser(words).parse_args(words)
                logs.configure(handler, arguments)
                status = arguments.run(arguments)
                sys.stdout.flush()
        except BrokenPipeError:  # as after `| head -1`; Python would complain again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except WellframedError as error:
            return _failed(str(error), REFUSED)
        except KeyboardInterrupt:
            return _stopped(signal.SIGINT, words)
        except SystemExit as error:
            if error.code != signal.SIGTERM:
                raise
            return _stopped(signal.SIGTERM, words)
        except Exception:
            return _failed(f"stopped by an unexpected error\n{traceback.format_exc()}", CRASHED)
    return int(status)


def _parser(words: list[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="wellframed", description="Crop a whole photo catalogue well.")
    parser.add_argument("--version", action="version", version=f"wellframed {__version__}")
    subcommands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        subcommand = subcommands.add_parser(
            name,
            help=summary,
            description=summary,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if words[:1] == [name]:  # the others' imports would only slow the start
            module = import_module(f"{__name__}.{name}")
            module.add_arguments(subcommand)
            logs.add_arguments(subcommand)
            subcommand.set_defaults(run=module.run)
    return parser


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """So that finished work is saved. Ray puts in a handler of its own that does the same."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _stopped(cause: signal.Signals, words: list[str]) -> int:
    resumes = "; the same command goes on from here" if words[0] in ("crop", "train") else ""
    return _failed(f"stopped by {cause.name}{resumes}", _BY_SIGNAL + cause)


def _failed(message: str, status: int) -> int:
    fields = {"event": "end", "exit_status": int(status)}
    logs.logger.error("wellframed: %s", message.rstrip(), extra={"fields": fields})
    return int(status)
