"""The commands' log on stderr: plain on a terminal, and otherwise timestamped or as JSON."""

import argparse
import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

logger = logging.getLogger("wellframed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("logging, to stderr").add_argument
    add(
        "--log-level",
        type=str.lower,
        choices=["debug", "info", "warning", "error"],
        help="default: warning on a terminal, and otherwise info",
    )
    add("--log-format", choices=["text", "json"], default="text", help="json: an object a line")


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds")
        message = super().format(record)
        if self._as_json:
            line = {"time": time, "level": record.levelname.lower(), "message": message}
            return json.dumps(line | getattr(record, "fields", {}))
        return message if sys.stderr.isatty() else f"{time} {record.levelname} {message}"


class _Handler(logging.Handler):
    """It looks `sys.stderr` up each time, since that is replaced while Ray's output is hidden."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


@contextmanager
def to_stderr() -> Iterator[logging.Handler]:
    handler, level = _Handler(), logger.level
    handler.setFormatter(_Formatter(as_json=False))
    logger.addHandler(handler)
    try:
        yield handler
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def configure(handler: logging.Handler, arguments: argparse.Namespace) -> None:
    as_json = arguments.log_format == "json"
    default = "warning" if sys.stderr.isatty() and not as_json else "info"
    logger.setLevel((arguments.log_level or default).upper())
    handler.setFormatter(_Formatter(as_json))
