"""The `wellframed` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from wellframed.errors import WellframedError

COMMANDS = {
    "crop": "crop a folder or bucket of photos",
    "review": "write a page on which to judge, compare and adjust a catalogue's crops",
    "overrides": "import, remove or export editors' overrides",
    "manifests": "list a catalogue's manifests, or roll back to one",
    "train": "train a model",
    "evaluate": "measure a model on labelled photos",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise WellframedError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = _Parser(prog="wellframed", description="Crop a whole photo catalogue well.")
    subcommands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        subcommand = subcommands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:  # the others' imports would only slow the start
            module = import_module(f"{__name__}.{name}")
            module.add_arguments(subcommand)
            subcommand.set_defaults(run=module.run)
    try:
        arguments = parser.parse_args(words)
        status: int = arguments.run(arguments)
    except WellframedError as error:
        print(f"wellframed: {error}", file=sys.stderr)
        return 2
    return status
