"""`wellframed takedown`: delete photos' thumbnails now, without waiting for a run."""

import argparse

from wellframed.catalog.api import Catalog
from wellframed.catalog.take_down import UnknownKey


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It prints the deleted files' paths below DEST, for you to purge from a CDN."
    add = parser.add_argument
    add("dest", metavar="DEST", help="what `wellframed crop` wrote to")
    add("keys", nargs="+", metavar="KEY", help="a photo's key in the manifest")
    add("--config", metavar="FILE", help="the run's settings, for [source] and [dest]")


def run(arguments: argparse.Namespace) -> int:
    catalog = Catalog(arguments.dest, config=arguments.config)
    try:
        _print(catalog.take_down(*arguments.keys))
    except UnknownKey as error:
        _print(error.deleted)
        raise
    return 0


def _print(paths: list[str]) -> None:
    for path in paths:
        print(path)
