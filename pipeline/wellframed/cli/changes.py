"""`wellframed changes`: the rows added, changed and removed since a manifest."""

import argparse
import logging

from wellframed.cli.output import FORMATS, write_output
from wellframed.config import load_settings
from wellframed.manifest.changes import read_changes
from wellframed.settings import CropSettings

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The column `manifest` holds the id to give as --since next time."
    add = parser.add_argument
    add("dest", metavar="DEST", help="what `wellframed crop` wrote to")
    add("--since", metavar="ID", help="a manifest's id (default: the one before the current one)")
    add("--format", choices=FORMATS, help="default: by the ending of --out, or else csv")
    add("--out", metavar="FILE", help="a path or a URL in a bucket (default: stdout)")
    add("--config", metavar="FILE", help="the run's settings, for its [dest] table")


def run(arguments: argparse.Namespace) -> int:
    access = load_settings(CropSettings, arguments.config).dest
    changes = read_changes(arguments.dest, arguments.since, access=access)
    write_output(changes, arguments.format, arguments.out, access)
    manifest = changes.schema.metadata[b"manifest"].decode()
    logger.info("%s changes up to manifest %s.", f"{len(changes):,}", manifest)
    return 0
