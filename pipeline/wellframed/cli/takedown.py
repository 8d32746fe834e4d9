"""`wellframed takedown`: delete photos' thumbnails now, without waiting for a run."""

import argparse

from wellframed.catalog.api import Catalog


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It prints the deleted files' paths below DEST, for you to purge from a CDN."
    add = parser.add_argument
    add("dest", metavar="DEST", help="what `wellframed crop` wrote to")
    add("keys", nargs="+", metavar="KEY", help="a photo's key in the manifest")
    add("--config", metavar="FILE", help="the run's settings, for [source] and [dest]")


def run(arguments: argparse.Namespace) -> int:
    for path in Catalog(arguments.dest, config=arguments.config).take_down(*arguments.keys):
        print(path)
    return 0
